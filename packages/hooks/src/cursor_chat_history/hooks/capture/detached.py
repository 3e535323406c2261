"""Starting a process that outlives the hook and holds none of its host's pipes open."""

import os
import sys


def start_detached(command: list[str]) -> int:
    if sys.platform == "win32":
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        nothing = subprocess.DEVNULL
        return subprocess.Popen(
            command, stdin=nothing, stdout=nothing, stderr=nothing, creationflags=flags
        ).pid
    # Importing subprocess would take longer than the rest of the hook. A group of its own keeps the host's
    # signals away; `setsid` would too, but Pythons built for old C libraries, such as conda's, lack it.
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    return os.posix_spawn(command[0], command, os.environ, file_actions=streams, setpgroup=0)
