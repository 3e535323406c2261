"""A program in a terminal, seen as its user would see it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect
import pyte

_ROWS = 60
_COLUMNS = 120
_PATIENCE_SECONDS = 90
_PAUSE_SECONDS = 1


class _Screen(pyte.Screen):
    def __init__(self, process: "pexpect.spawn[bytes]") -> None:
        super().__init__(_COLUMNS, _ROWS)
        self._process = process

    def write_process_input(self, data: str) -> None:
        """Programs ask where the cursor is, and wait for the answer."""
        self._process.send(data)

    def report_device_status(self, mode: int = 0, **_: bool) -> None:
        super().report_device_status(mode)

    def select_graphic_rendition(self, *attributes: int, **_: bool) -> None:
        """Colours do not matter, and pyte fails on some of the newer ones."""


class Terminal:
    def __init__(self, process: "pexpect.spawn[bytes]") -> None:
        self._process = process
        self._screen = _Screen(process)
        self._stream = pyte.ByteStream(self._screen)

    @property
    def text(self) -> str:
        rows = (self._screen.buffer[row] for row in range(_ROWS))
        return "\n".join("".join(row[column].data for column in range(_COLUMNS)).rstrip() for row in rows)

    def wait_for(self, text: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while text not in self.text:
            is_hopeless = time.monotonic() > deadline or not self._process.isalive()
            assert not is_hopeless, f"{text!r} never showed:\n{self.text.strip()}"
            self._watch(0.2)

    def press(self, keys: str) -> None:
        self._watch(_PAUSE_SECONDS)  # keys that come at once are taken for a paste
        self._process.send(keys)
        self._watch(_PAUSE_SECONDS)

    def _watch(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(pexpect.TIMEOUT, pexpect.EOF):
                self._stream.feed(self._process.read_nonblocking(2**16, timeout=0.1))


@contextmanager
def in_terminal(command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Iterator[Terminal]:
    process = pexpect.spawn(
        command[0],
        list(command[1:]),
        cwd=str(folder),
        env={**variables, "TERM": "xterm-256color"},
        dimensions=(_ROWS, _COLUMNS),
    )
    process.delayafterterminate = _PAUSE_SECONDS
    try:
        yield Terminal(process)
    finally:
        process.close(force=True)
