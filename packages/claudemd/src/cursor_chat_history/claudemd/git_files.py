"""The little that timelines need from git."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from cursor_chat_history.store.atomic_files import replace_file
from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.timeline_marks import TIMELINE_FILES

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick",
    "BISECT_LOG": "a bisect",
}
_FROM_A_GIT_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# No lock is taken, and a partial clone downloads nothing.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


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


def operation_under_way(checkout: Path) -> str | None:
    """A file that changes in the middle of one of these stops git from going on."""
    git_dir = Path(os.fsdecode(_run(checkout, "rev-parse", "--absolute-git-dir").stdout.removesuffix(b"\n")))
    return next((name for sign, name in _OPERATIONS.items() if (git_dir / sign).exists()), None)


def is_in_history(checkout: Path, commit_hash: str) -> bool:
    # It fails for a commit that git has thrown away, and before the first commit.
    return _run(checkout, "merge-base", "--is-ancestor", commit_hash, "HEAD", may_fail=True).returncode == 0


def uncommitted_files(checkout: Path) -> set[str]:
    entries = _git(checkout, "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    return {entry[3:] for entry in entries}


def committed_content(checkout: Path, path: str) -> bytes:
    return _run(checkout, "cat-file", "blob", f"HEAD:{path}", may_fail=True).stdout


def keep_out_of_git(git_dir: Path, name: str) -> None:
    exclude = git_dir / "info" / "exclude"
    content = exclude.read_bytes() if exclude.exists() else b""
    if name.encode() not in content.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        replace_file(exclude, content + b"\n" * (content[-1:] not in (b"", b"\n")) + f"{name}\n".encode())


def _git(checkout: Path, *arguments: str, given: Iterable[str] = ()) -> list[str]:
    output = _run(checkout, *arguments, given=given).stdout
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _run(
    checkout: Path, *arguments: str, given: Iterable[str] = (), may_fail: bool = False
) -> subprocess.CompletedProcess[bytes]:
    inherited = {name: value for name, value in os.environ.items() if name not in _FROM_A_GIT_HOOK}
    done = subprocess.run(
        ["git", "-C", checkout, "-c", "core.fsmonitor=false", *arguments],
        input=b"".join(os.fsencode(name) + b"\0" for name in given),
        env=inherited | _ENVIRONMENT,
        capture_output=True,
    )
    if done.returncode > 1 and not may_fail:
        cause = done.stderr.decode(errors="replace").strip()
        raise HistoryError(f"git {arguments[0]} failed in {checkout}: {cause}")
    return done
