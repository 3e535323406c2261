"""Running a program once, in a new folder, with a prompt on its standard input and a limit on its time."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from cursor_chat_history.readers.asked import FOLDER_PREFIX
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.words import counted, shortened

_MOST_OUTPUT_BYTES = 2**22
_POLL_SECONDS = 0.2
_LONGEST_COMPLAINT = 200


class AskError(HistoryError):
    """A model gave no answer. The message says why, and goes on from the model's name."""


class Invocation(NamedTuple):
    """How a program is started."""

    command: Sequence[str] | str
    """Its arguments, or a line for the shell."""
    variables: Mapping[str, str] = {}
    settings: Mapping[str, str] = {}
    """The text of each file that it must find in its folder."""


class Runner(NamedTuple):
    """Runs programs, each in a new folder under `parent`.

    Agents take settings from the folders above their own, so the parent must not be one that others can
    write to, such as `/tmp`.
    """

    parent: Path
    timeout_seconds: int

    def output_of(self, invocation: Invocation, prompt: str = "") -> str:
        """Give what the program prints. Raises `AskError` if it fails or takes too long."""
        try:
            with TemporaryDirectory(
                prefix=FOLDER_PREFIX, dir=self.parent, ignore_cleanup_errors=True
            ) as folder:
                for name, text in invocation.settings.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_text(text, encoding="utf-8")
                return self._run(invocation, prompt, folder)
        except OSError as error:
            raise AskError(f"could not be started: {error.strerror}") from error

    def _run(self, invocation: Invocation, prompt: str, folder: str) -> str:
        with ExitStack() as stack:
            # A pipe would stay open for as long as a server that the program has started.
            given, output, errors = (stack.enter_context(TemporaryFile(dir=self.parent)) for _ in range(3))
            given.write(prompt.encode(errors="replace"))
            given.seek(0)
            process = subprocess.Popen(
                invocation.command,
                shell=isinstance(invocation.command, str),
                cwd=folder,
                env={**os.environ, **invocation.variables, "PWD": folder},
                stdin=given,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            try:
                status = self._wait(process, [output, errors])
            except BaseException:  # Ctrl-C too, which does not reach another session
                _end_group(process)
                raise
            if status:
                said = last_words(_text_of(errors)) or last_words(_text_of(output))
                raise AskError(f"ended with status {status}" + (f": {said}" if said else ""))
            answer = _text_of(output)
            if not answer.strip() and last_words(_text_of(errors)):
                raise AskError(f"printed no answer, only this: {last_words(_text_of(errors))}")
            return answer

    def _wait(self, process: "subprocess.Popen[bytes]", streams: Sequence[IO[bytes]]) -> int:
        deadline = time.monotonic() + self.timeout_seconds
        while time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
            if sum(os.fstat(stream.fileno()).st_size for stream in streams) > _MOST_OUTPUT_BYTES:
                raise AskError("printed far more than an answer, and was stopped")
        waited = counted(self.timeout_seconds, "second")
        raise AskError(f"timed out after {waited}, and was stopped (--ask-timeout gives it longer)")


def last_words(output: str) -> str:
    """Give the last line of a program's output, fit to be shown. An error may quote a key."""
    return shortened(redact(output.strip().rpartition("\n")[2], typed=False), _LONGEST_COMPLAINT)


def _text_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read(_MOST_OUTPUT_BYTES).decode(errors="replace")


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    """End a process and all that it has started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
