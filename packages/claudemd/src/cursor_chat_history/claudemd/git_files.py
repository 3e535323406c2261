"""The little that timelines need from git."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from cursor_chat_history.store.atomic_files import replace_file
from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.timeline_marks import TIMELINE_FILES


def ignored_folders(checkout: Path, folders: Iterable[str]) -> set[str]:
    # A name inside it is asked about, since `build/*` ignores everything in a folder but not the folder.
    probes = {f"./{folder}/any-file": folder for folder in folders}
    return {
        probes[probe] for probe in _git(checkout, "check-ignore", "--no-index", "--stdin", "-z", given=probes)
    }


def instruction_files(checkout: Path) -> list[Path]:
    patterns = [f":(glob)**/{name}" for name in TIMELINE_FILES]
    return [
        checkout / name for name in _git(checkout, "ls-files", "-zco", "--exclude-standard", "--", *patterns)
    ]


def keep_out_of_git(git_dir: Path, name: str) -> None:
    exclude = git_dir / "info" / "exclude"
    content = exclude.read_bytes() if exclude.exists() else b""
    if name.encode() not in content.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        replace_file(exclude, content + b"\n" * (content[-1:] not in (b"", b"\n")) + f"{name}\n".encode())


def _git(checkout: Path, *arguments: str, given: Iterable[str] = ()) -> list[str]:
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # from a git hook
    done = subprocess.run(
        ["git", "-C", checkout, "-c", "core.fsmonitor=false", *arguments],
        input=b"".join(os.fsencode(name) + b"\0" for name in given),
        env={name: value for name, value in os.environ.items() if name not in inherited},
        capture_output=True,
    )
    if done.returncode > 1:
        raise HistoryError(
            f"git {arguments[0]} failed in {checkout}: {done.stderr.decode(errors='replace').strip()}"
        )
    return [os.fsdecode(name) for name in done.stdout.split(b"\0") if name]
