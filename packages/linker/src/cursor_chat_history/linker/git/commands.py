"""Running git through GitPython, shielded from the user's configuration and from a hook's environment."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import IO, BinaryIO, cast

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.store import HistoryError

MAX_DIFFED_FILE = "2m"

# Inside a hook these point at the commit in progress, and override the folder that git is run in.
_HOOK_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF"),
)
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",  # a partial clone would download what it lacks
    "GIT_ALLOW_PROTOCOL": "none",  # the same, for versions that do not know that variable
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
}
_SETTINGS = ("core.quotePath=false", "core.fsmonitor=false", f"core.bigFileThreshold={MAX_DIFFED_FILE}")


class GitError(HistoryError):
    """Git is missing, or refused."""

    def __init__(self, message: str, status: object = None) -> None:
        super().__init__(message)
        self.status = status


class Git:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    @classmethod
    def of(cls, checkout: Checkout) -> "Git":
        return cls(checkout.top)

    def text(self, *arguments: str, given: Iterable[str] = ()) -> str:
        with self.stream(*arguments, given=given) as output:
            return output.read().decode(errors="replace").removesuffix("\n")

    def names(self, *arguments: str, given: Iterable[str] = ()) -> list[str]:
        """Run a command that takes patterns, and whose input and output are names that end in NUL."""
        names = b"".join(os.fsencode(name) + b"\0" for name in given)
        with self._run(arguments, names, _ENVIRONMENT | {"GIT_LITERAL_PATHSPECS": "0"}) as output:
            return [os.fsdecode(name) for name in output.read().split(b"\0") if name]

    def stream(self, *arguments: str, given: Iterable[str] = ()) -> AbstractContextManager[IO[bytes]]:
        """Give the command's output as it comes. `given` are the lines of its input."""
        return self._run(
            arguments, "".join(f"{line}\n" for line in given).encode(errors="replace"), _ENVIRONMENT
        )

    @contextmanager
    def _run(
        self, arguments: Sequence[str], given: bytes, environment: dict[str, str]
    ) -> Iterator[IO[bytes]]:
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # or the import fails where git is not installed
        for name in _HOOK_VARIABLES:
            os.environ.pop(name, None)
        import git  # slow, and most refreshes never need it

        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = ["git", "-C", self.folder, *settings, *arguments]
        with tempfile.TemporaryFile() as file:  # a pipe could fill while git waits for us to read
            file.write(given)
            file.seek(0)
            try:
                stream = cast(BinaryIO, file)  # on Windows it is a wrapper
                process = git.Git().execute(command, as_process=True, istream=stream, env=environment)
                yield process.stdout
                process.wait()
            except git.GitCommandNotFound as error:
                raise GitError("git is not installed, or not on PATH.") from error
            except git.GitCommandError as error:
                cause = " ".join(str(error.stderr).split()).removeprefix("stderr: ").strip("' ")
                message = f"git {arguments[0]} failed in {self.folder}: {cause[:300]}"
                raise GitError(message, error.status) from error
