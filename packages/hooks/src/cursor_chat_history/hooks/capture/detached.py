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
    # Importing subprocess would take longer than the rest of the hook.
    streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    return os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True)
