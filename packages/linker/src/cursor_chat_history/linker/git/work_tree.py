"""The facts about one checkout that installers and timelines need."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of
from cursor_chat_history.linker.git.commands import Git, GitError

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick",
    "BISECT_LOG": "a bisect",
}
_NOTHING_IGNORED = 1
_NOT_SET = 1


class WorkTree:
    def __init__(self, checkout: Checkout) -> None:
        self.top = checkout.top
        self.git_dir = checkout.git_dir
        self._git = Git.of(checkout)

    @classmethod
    def at(cls, folder: str) -> Self | None:
        """Find the one that holds a folder."""
        checkout = checkout_of(folder)
        return cls(checkout) if checkout else None

    def hooks_path(self) -> Path:
        """Find where git runs hooks. A shell that switches them off, as Gemini CLI's does, has no say."""
        common_dir = self._git.text("rev-parse", "--git-common-dir")
        chosen = os.path.join(common_dir, "hooks")
        for scope, value in self._settings_of("core.hooksPath"):
            is_off = value in ("", "/dev/null", os.devnull)
            if not is_off:
                chosen = value
            elif scope != "command":
                chosen = os.devnull
        return Path(self.top, chosen)

    def tracks(self, path: str) -> bool:
        return bool(self._git.text("ls-files", "--", path))

    def ignored_folders(self, folders: Iterable[str]) -> set[str]:
        # A name inside it is asked about, since `build/*` ignores everything in a folder but not the folder.
        probes = {f"./{folder}/any-file": folder for folder in folders}
        try:
            ignored = self._git.names("check-ignore", "--no-index", "--stdin", "-z", given=probes)
        except GitError as error:
            if error.status == _NOTHING_IGNORED:
                return set()
            raise
        return {probes[probe] for probe in ignored}

    def files_named(self, names: Iterable[str]) -> list[Path]:
        """List the files of these names in any folder, unless git ignores them."""
        patterns = [f":(glob)**/{name}" for name in names]
        paths = self._git.names("ls-files", "-zco", "--exclude-standard", "--", *patterns)
        return [Path(self.top, path) for path in paths]

    def operation_under_way(self) -> str | None:
        """Name what git is in the middle of, such as "a rebase"."""
        own_dir = Path(os.fsdecode(self._git.output("rev-parse", "--absolute-git-dir").removesuffix(b"\n")))
        return next((name for sign, name in _OPERATIONS.items() if (own_dir / sign).exists()), None)

    def is_in_history(self, commit_hash: str) -> bool:
        try:
            self._git.text("merge-base", "--is-ancestor", commit_hash, "HEAD")
        except GitError:  # also for a commit that git has thrown away, and before the first commit
            return False
        return True

    def uncommitted_files(self) -> set[str]:
        entries = self._git.names(
            "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules"
        )
        return {entry[len("XY ") :] for entry in entries}

    def committed_content(self, path: str) -> bytes:
        """Read a file as HEAD has it. Empty if it has none."""
        try:
            return self._git.output("cat-file", "blob", f"HEAD:{path}")
        except GitError:
            return b""

    def _settings_of(self, name: str) -> list[tuple[str, str]]:
        """List the scope and the value of each setting of a path, with the one that counts coming last."""
        try:
            output = self._git.output("config", "-z", "--show-scope", "--type=path", "--get-all", name)
        except GitError as error:
            if error.status == _NOT_SET:
                return []
            raise
        fields = os.fsdecode(output).split("\0")[:-1]
        return list(zip(fields[::2], fields[1::2], strict=True))
