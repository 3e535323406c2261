"""Running git, shielded from the user's configuration and from a hook's environment.

`Git` runs any command. `WorkTree` gives the facts about one checkout that installers and timelines need.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, BinaryIO, Self, cast

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of, working_folder
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.paths import with_root
from cursor_chat_history.store.read.repositories import Repository

_MAX_DIFFED_FILE = "2m"
_OLDEST_GIT = (2, 28)

# Inside a hook these point at the commit in progress, and override the folder that git is run in.
_HOOK_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF"),
)
_IN_ENGLISH = {"LC_ALL": "C", "LANGUAGE": "C"}  # we tell its failures apart by their words
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",  # a partial clone would download what it lacks
    "GIT_ALLOW_PROTOCOL": "none",  # the same, for versions that do not know that variable
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    **_IN_ENGLISH,
}
# With these, and its own directory for a work tree, git finds no `.gitattributes`.
_NO_ATTRIBUTES = {
    "GIT_DIR": ".",
    "GIT_WORK_TREE": ".",
    "GIT_INDEX_FILE": "no-index",
    "GIT_ATTR_NOSYSTEM": "1",
}
_LACKS_OBJECT = re.compile(r"could not fetch|unable to read|[Cc]annot read|bad file|(bad|not a) tree object")
_PARTIAL_CLONE_SETTINGS = r"^(remote\..*\.promisor|extensions\.partialclone)$"
_NO_GIT = "git is not installed, or not on PATH."
_SETTINGS = (
    "core.quotePath=false",
    "core.fsmonitor=false",
    f"core.bigFileThreshold={_MAX_DIFFED_FILE}",
    "core.deltaBaseCacheLimit=16m",  # by default git would hold as much memory as we do
    f"diff.orderFile={os.devnull}",  # the user's may be missing, and GitPython refuses the option `-O`
)
# A long run would otherwise end with much of the repository in its memory.
_LESS_MEMORY = ("core.packedGitWindowSize=2m", "core.packedGitLimit=16m")

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick",
    "BISECT_LOG": "a bisect",
}
# Exit statuses of `check-ignore` and of `config`.
_NOTHING_IGNORED = 1
_NOT_SET = 1

_started: dict[tuple[str, ...], "subprocess.Popen[bytes]"] = {}
"""The commands that were started ahead of time."""


class GitError(HistoryError):
    """Git is missing, or refused."""

    def __init__(self, message: str, status: object = None, said: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.said = said or message
        """Git's own words, without its hints."""


class MissingObjectError(GitError):
    """A partial clone lacks something that the command needs, and we never let git fetch it."""

    output = b""
    """What git had printed by then."""


class Git:
    """Runs git in one folder. A command that fails raises `GitError`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._variables = _ENVIRONMENT
        self._settings: Sequence[str] = _SETTINGS

    @classmethod
    def of(cls, source: Checkout | Repository) -> "Git":
        """Make one that runs in a checkout of this repository."""
        return cls(working_folder(source.git_dir, source.top))

    @cached_property
    def own_directory(self) -> str:
        """The git directory of this very checkout, where a worktree keeps its HEAD."""
        usual = f"{self.folder}/.git"
        if os.path.isfile(f"{usual}/HEAD") and not os.path.islink(usual):
            return usual
        return os.fsdecode(self.output("rev-parse", "--absolute-git-dir").removesuffix(b"\n"))

    @cached_property
    def without_attributes(self) -> "Git":
        """A git for comparing commits, which tells text from binary by the content alone.

        `-diff` and `binary` keep a text file out of reviews, but somebody still wrote its lines.
        """
        git = Git(self.own_directory)
        git._variables = _ENVIRONMENT | _NO_ATTRIBUTES
        git._settings = (*_SETTINGS, f"core.attributesFile={os.devnull}")
        return git

    def text(self, *arguments: str, given: Iterable[str] = ()) -> str:
        """Run a command and give its output. `given` are the lines of its input."""
        return self.output(*arguments, given=given).decode(errors="replace").removesuffix("\n")

    def output(self, *arguments: str, given: Iterable[str] = ()) -> bytes:
        """Run a command and give its output as bytes."""
        return self._run(arguments, _as_lines(given), self._variables)

    def start(self, *arguments: str) -> None:
        """Start a command that takes no input, so that it runs while the caller does something else.

        The next `output` of the same command takes its result, so this is only for a short-lived process.
        """
        command = self._command(arguments)
        with suppress(OSError):
            _started[tuple(command)] = _spawn(command, self._variables)

    def names(self, *arguments: str, given: Iterable[str] = ()) -> list[str]:
        """Run a command that takes patterns, and whose input and output are names that end in NUL."""
        names = b"".join(os.fsencode(name) + b"\0" for name in given)
        output = self._run(arguments, names, self._variables | {"GIT_LITERAL_PATHSPECS": "0"})
        return [os.fsdecode(name) for name in output.split(b"\0") if name]

    def fed(self, *arguments: str, content: bytes) -> bytes:
        """Run a command whose input is not lines of text."""
        return self._run(arguments, content, self._variables)

    def over_network(self, *arguments: str) -> str:
        """Run a command that may reach a remote, and may ask the user for a password."""
        return self._run(arguments, b"", _IN_ENGLISH).decode(errors="replace")

    @contextmanager
    def stream(self, *arguments: str, given: Iterable[str] = (), pipe_bytes: int = -1) -> Iterator[IO[bytes]]:
        """Give a long output as it comes. GitPython ends the process if we stop reading."""
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # or the import fails where git is not installed
        import tempfile

        import git

        with tempfile.TemporaryFile() as file:  # a pipe could fill while git waits for us to read
            file.write(_as_lines(given))
            file.seek(0)
            try:
                process = git.Git().execute(
                    self._command(arguments, _LESS_MEMORY),
                    as_process=True,
                    istream=cast(BinaryIO, file),
                    env=self._variables,
                    pipesize=pipe_bytes,
                )
                yield process.stdout
                process.wait()
            except git.GitCommandNotFound as error:
                raise GitError(_NO_GIT) from error
            except git.GitCommandError as error:
                cause = str(error.stderr).strip().removeprefix("stderr: ").strip("' ")
                raise self._failure(arguments, cause, error.status) from error

    def _run(self, arguments: Sequence[str], given: bytes, variables: dict[str, str]) -> bytes:
        """Run a command to its end, without GitPython: importing it would take as long as a question does."""
        command = self._command(arguments)
        try:
            process = _started.pop(tuple(command), None) or _spawn(command, variables)
        except FileNotFoundError as error:
            raise GitError(_NO_GIT) from error
        with process:
            output, said = process.communicate(given)
        if process.returncode:
            failure = self._failure(arguments, said.decode(errors="replace"), process.returncode)
            if isinstance(failure, MissingObjectError):
                failure.output = output
            raise failure
        return output

    def _command(self, arguments: Sequence[str], more_settings: Sequence[str] = ()) -> list[str]:
        for name in _HOOK_VARIABLES:
            os.environ.pop(name, None)
        settings = [word for setting in (*self._settings, *more_settings) for word in ("-c", setting)]
        return ["git", "-C", with_root(self.folder), *settings, *arguments]

    @cached_property
    def _is_partial_clone(self) -> bool:
        with suppress(GitError):  # which is also how it says that there are none
            return bool(self.text("config", "--get-regexp", _PARTIAL_CLONE_SETTINGS))
        return False

    def _failure(self, arguments: Sequence[str], cause: str, status: object) -> GitError:
        said = " ".join(line.strip() for line in cause.splitlines() if not line.startswith("hint:")).strip()
        if arguments[0] != "config" and _LACKS_OBJECT.search(said) and self._is_partial_clone:
            lack = (
                f"{self.folder} is a partial clone, and has not downloaded that. `git show` would fetch it."
            )
            return MissingObjectError(lack, status, said[:1000])
        return GitError(f"git {arguments[0]} failed in {self.folder}: {said[:300]}", status, said[:1000])


class WorkTree:
    """The facts about one checkout that installers and timelines need."""

    def __init__(self, checkout: Checkout) -> None:
        self.top = checkout.top
        self.git_dir = checkout.git_dir
        self._git = Git.of(checkout)

    @classmethod
    def at(cls, folder: str) -> Self | None:
        """Find the work tree that holds a folder."""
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
        """Tell whether git tracks the file, or any file in the folder."""
        return bool(self._git.text("ls-files", "--", path))

    def ignored_paths(self, paths: Iterable[str]) -> set[str]:
        """Pick the files that git ignores, and the folders whose contents it ignores."""
        # A name inside it is asked about, since `build/*` ignores everything in a folder but not the folder.
        # That serves for a file too: a pattern that matches one matches a folder of that name.
        probes = {f"./{path}/any-file": path for path in paths}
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
        own_dir = Path(self._git.own_directory)
        return next((name for sign, name in _OPERATIONS.items() if (own_dir / sign).exists()), None)

    def is_in_history(self, commit_hash: str) -> bool:
        """Tell whether HEAD leads to the commit."""
        try:
            self._git.text("merge-base", "--is-ancestor", commit_hash, "HEAD")
        except GitError:  # also for a commit that git has thrown away, and before the first commit
            return False
        return True

    def uncommitted_files(self) -> set[str]:
        """Give the paths that are changed or untracked."""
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


def git_version() -> tuple[int, int]:
    """Give the major and minor version. One that cannot be read counts as the oldest that we support."""
    named = re.search(r"(\d+)\.(\d+)", Git(os.sep).text("version"))
    return (int(named[1]), int(named[2])) if named else _OLDEST_GIT


def refuse_old_git() -> None:
    """Raise `GitError` for a git that lacks options which we give it."""
    found = git_version()
    if found < _OLDEST_GIT:
        raise GitError("git {}.{} is too old. Install git {}.{} or later.".format(*found, *_OLDEST_GIT))


def _spawn(command: list[str], variables: dict[str, str]) -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | variables)


def _as_lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
