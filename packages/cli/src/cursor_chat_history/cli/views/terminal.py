"""Printing. Data goes to stdout and the rest to stderr, and stored text is never taken for markup."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TypeAlias

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from cursor_chat_history.store.text.words import printable

Part: TypeAlias = str | tuple[str, str]
"""Text, alone or with a style."""

_PLAIN_PROGRESS_SECONDS = 2


class Line(Text):
    indent = 0
    is_clipped = False


def line(*parts: Part, indent: int = 0, clipped: bool = False) -> Line:
    """On a terminal it wraps under its indent, or is `clipped` to one row. When piped it stays whole."""
    text = Line()
    for part in parts:
        text.append(
            printable(part if isinstance(part, str) else part[0]), None if isinstance(part, str) else part[1]
        )
    text.indent, text.is_clipped = indent, clipped
    return text


def show(lines: Iterable[Line], *, paged: bool = True) -> None:
    if not sys.stdout.isatty():
        for text in lines:
            print("\n".join(" " * text.indent + row if row else "" for row in text.plain.split("\n")))
        sys.stdout.flush()  # before any hint on stderr
        return
    console = Console()
    with console.capture() as capture:
        for text in lines:
            text.no_wrap, text.overflow = text.is_clipped, "ellipsis" if text.is_clipped else "fold"
            console.print(Padding(text, (0, 0, 0, text.indent), expand=False) if text else "")
    output = capture.get()
    if not (paged and output.count("\n") >= console.height and _page(output)):
        sys.stdout.write(output)


def print_json(data: object) -> None:
    """ASCII only, so that no stored character can act on a terminal."""
    print(json.dumps(data, indent=2))


def say(*parts: Part) -> None:
    show([line(*parts)], paged=False)


def warn(message: str) -> None:
    print(f"Warning: {printable(message)}", file=sys.stderr)


def hint(message: str) -> None:
    print(printable(message), file=sys.stderr)


def local_time(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


@contextmanager
def progress() -> Iterator[Callable[[str, int, int | None], None]]:
    """One line that rewrites itself on a terminal, and a line every few seconds elsewhere."""
    is_terminal, started = sys.stderr.isatty(), time.monotonic()
    pause = 0.1 if is_terminal else _PLAIN_PROGRESS_SECONDS
    shown_at = started

    def report(step: str, done: int, total: int | None) -> None:
        nonlocal shown_at
        if (done, total) == (0, None) or time.monotonic() - shown_at > pause:
            shown_at = time.monotonic()
            text = printable(step) + (f": {done:,}" if done else "") + (f" of {total:,}" if total else "")
            print(
                f"\r\x1b[K{text}" if is_terminal else text,
                end="" if is_terminal else "\n",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield report
    finally:
        if is_terminal and shown_at > started:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _page(output: str) -> bool:
    command = shlex.split(os.environ.get("PAGER", "less"))
    try:
        return bool(
            command and subprocess.run(command, input=output.encode(), env={"LESS": "FRX", **os.environ})
        )
    except OSError:
        return False
