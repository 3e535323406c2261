"""Running git through GitPython, shielded from the user's configuration and from a hook's environment."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast

from cursor_chat_history.hooks.git.checkouts import Checkout
from cursor_chat_history.store.errors import HistoryError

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


class Git:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    @classmethod
    def of(cls, checkout: Checkout) -> "Git":
        return cls(checkout.top)

    def text(self, *arguments: str, given: Iterable[str] = ()) -> str:
        with self.stream(*arguments, given=given) as output:
            return output.read().decode(errors="replace").removesuffix("\n")

    @contextmanager
    def stream(self, *arguments: str, given: Iterable[str] = ()) -> Iterator[IO[bytes]]:
        """The command's output as it comes. `given` are the lines of its input."""
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # or the import fails where git is not installed
        for name in _HOOK_VARIABLES:
            os.environ.pop(name, None)
        import git  # slow, and most refreshes never need it

        command = ["git", "-C", self.folder, *(word for s in _SETTINGS for word in ("-c", s)), *arguments]
        with tempfile.TemporaryFile() as lines:  # a pipe could fill while git waits for us to read
            lines.writelines(f"{line}\n".encode() for line in given)
            lines.seek(0)
            try:
                given_file = cast(BinaryIO, lines)  # on Windows it is a wrapper
                process = git.Git().execute(command, as_process=True, istream=given_file, env=_ENVIRONMENT)
                yield process.stdout
                process.wait()
            except git.GitCommandNotFound as error:
                raise GitError("git is not installed, or not on PATH.") from error
            except git.GitCommandError as error:
                cause = " ".join(str(error.stderr).split()).removeprefix("stderr: ").strip("' ")
                raise GitError(f"git {arguments[0]} failed in {self.folder}: {cause[:300]}") from error
