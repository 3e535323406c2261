"""Printing. Data goes to stdout and the rest to stderr, and stored text is never taken for markup.

rich is imported only for a terminal: a pipe needs none of it, and it is slow to load.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple, TypeAlias

from cursor_chat_history.store.words import printable

TextPart: TypeAlias = str | tuple[str, str]
"""Text, alone or with a style."""
ProgressCallback: TypeAlias = Callable[[str, int, int | None], None]
"""Takes a step's name, how much of it is done, and its total if that is known."""

_PLAIN_PROGRESS_SECONDS = 2


class Line(NamedTuple):
    """A line of styled text, which `line` makes."""

    parts: list[tuple[str, str]]
    indent: int
    is_clipped: bool
    hanging: int


def line(*parts: TextPart, indent: int = 0, clipped: bool = False, hanging: int = 0) -> Line:
    """Make a line. A terminal wraps it under its indent plus `hanging`, or shows it `clipped` to one row."""
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    return Line([(printable(text), style) for text, style in styled], indent, clipped, hanging)


def show(lines: Iterable[Line], *, paged: bool = True) -> None:
    """Print lines: styled and perhaps paged on a terminal, and plain elsewhere."""
    if sys.stdout.isatty():
        _show_styled(lines, paged)
        return
    for each in lines:
        print(plain([each]))
    sys.stdout.flush()  # before any hint on stderr


def plain(lines: Iterable[Line]) -> str:
    """Give the lines' text with their indents, and no styles."""
    rows = []
    for parts, indent, *_ in lines:
        rows += [" " * indent + row if row else "" for row in "".join(text for text, _ in parts).split("\n")]
    return "\n".join(rows)


def print_json(data: object) -> None:
    """Print data as JSON, in ASCII only, so that no stored character can act on a terminal."""
    print(json.dumps(data, indent=2))


def say(*parts: TextPart) -> None:
    """Print one line on stdout."""
    show([line(*parts)], paged=False)


def report(text: str, data: object, *, as_json: bool) -> None:
    """Say what a command did: in words, or else as JSON."""
    if as_json:
        print_json(data)
    else:
        say(text)


def warn(message: str) -> None:
    print(f"Warning: {printable(message)}", file=sys.stderr)


def hint(message: str) -> None:
    """Print a remark on stderr."""
    print(printable(message), file=sys.stderr)


def first_few(names: Sequence[str], most: int | None) -> str:
    """List so many names, or with None all, and say how many more there are."""
    shown = names[:most]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return ", ".join(shown) + more


def local_time(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


@contextmanager
def progress() -> Iterator[ProgressCallback]:
    """Show a bar on a terminal, and a line every few seconds elsewhere. Nothing shows until it is called."""
    if not sys.stderr.isatty():
        yield _plain_progress()
        return
    with ExitStack() as showing:
        bar = cache(lambda: showing.enter_context(_progress_bar()))
        yield lambda step, done, total: bar()(step, done, total)


def _plain_progress() -> ProgressCallback:
    shown_at = time.monotonic()

    def show_step(step: str, done: int, total: int | None) -> None:
        nonlocal shown_at
        is_waiting = (done, total) == (0, None)
        if is_waiting or time.monotonic() - shown_at > _PLAIN_PROGRESS_SECONDS:
            shown_at = time.monotonic()
            hint(_progress_text(step, done, total))

    return show_step


@contextmanager
def _progress_bar() -> Iterator[ProgressCallback]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(bar_width=20), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task("", total=None)

        def show_step(step: str, done: int, total: int | None) -> None:
            (task,) = bar.tasks
            task.total = total  # `update` cannot make a total unknown again
            bar.update(task.id, description=_progress_text(step, done, total), completed=done)

        yield show_step


def _progress_text(step: str, done: int, total: int | None) -> str:
    text = printable(step)
    if done:
        text += f": {done:,}"
    if total:
        text += f" of {total:,}"
    return text


def _show_styled(lines: Iterable[Line], paged: bool) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console()
    with console.capture() as capture:
        for parts, indent, is_clipped, hanging in lines:
            text = Text.assemble(*parts, no_wrap=is_clipped, overflow="ellipsis" if is_clipped else "fold")
            if hanging:
                rows = text[hanging:].wrap(console, max(1, console.width - indent - hanging))
                text = text[:hanging] + Text("\n" + " " * hanging).join(rows)
            console.print(Padding(text, (0, 0, 0, indent), expand=False) if text else "")
    output = capture.get()
    is_long = output.count("\n") >= console.height
    if not (paged and is_long and _page(output)):
        sys.stdout.write(output)


def _page(output: str) -> bool:
    """Show output in the user's pager. Returns whether there was one."""
    with suppress(OSError, ValueError):  # it is not installed, or its setting has an open quote
        command = shlex.split(os.environ.get("PAGER", "less"))
        if command:
            subprocess.run(command, input=output.encode(), env={"LESS": "FRX", **os.environ})
            return True
    return False
