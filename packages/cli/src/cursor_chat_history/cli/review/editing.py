"""The list of quotes in the user's editor, as `git rebase -i` gives its own. A deleted line is a drop."""

from __future__ import annotations

import shlex
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cursor_chat_history.cli.views import sharing, terminal
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.text import printable

if TYPE_CHECKING:
    from cursor_chat_history.cli.views.conversations import ShortId
    from cursor_chat_history.linker.sharing import Draft, Listed

_HELP = """\
# Delete a quote's line to drop it, or a commit's or a chat's line to drop all of that. It is remembered.
# Quotes go word for word, so one that you change is dropped too. You are asked again before anything is sent.
"""
_HELD_BACK_HELP = "# Held back. These stay here unless you take the # from the start of their lines."


class Edited(NamedTuple):
    dropped: list[str]
    put_in: list[str]


def edit_list(draft: Draft, store: Path, editor: str, short: ShortId) -> Edited:
    from cursor_chat_history.store.upkeep import scratch_file

    with scratch_file(store, "reviewing") as file:
        file.write_text("\n".join(_list_of(draft, short)), encoding="utf-8")
        try:
            _run(editor, file)
            text = file.read_text(encoding="utf-8-sig")
        except subprocess.CalledProcessError as error:
            raise HistoryError(
                f"`{editor}` ended with status {error.returncode}, so nothing was dropped."
            ) from error
        except (OSError, ValueError) as error:
            raise HistoryError(f"The list could not be edited, so nothing was dropped. {error}") from error
    return _compared(draft, short, [_squeezed(row) for row in text.split("\n")])


def _run(editor: str, file: Path) -> None:
    """Git's setting is a command for the shell, which Windows may lack."""
    if shutil.which("sh"):
        subprocess.run(["sh", "-c", f'{editor} "$@"', editor, file], check=True)
    else:
        subprocess.run([*shlex.split(editor), file], check=True)


def _list_of(draft: Draft, short: ShortId) -> Iterator[str]:
    yield _HELP
    if draft.held_back:
        yield _HELD_BACK_HELP
        yield from (f"# {row}" if row else "" for row in _rows(draft, draft.held_back, short))
    yield from _rows(draft, draft.quotes, short)


def _rows(draft: Draft, quotes: Sequence[Listed], short: ShortId) -> Iterator[str]:
    for commit_hash, of_commit in groupby(quotes, key=lambda quote: quote.commit_hash):
        yield _squeezed(printable(f"{_commit_words(commit_hash)} {draft.subjects[commit_hash]}"))
        for conversation_id, of_chat in groupby(of_commit, key=lambda quote: quote.record.id):
            yield f"  chat {short(conversation_id)}"
            yield from (f"    {_row_of(quote)}" for quote in of_chat)
        yield ""


def _compared(draft: Draft, short: ShortId, rows: list[str]) -> Edited:
    standing = {row for row in rows if not row.startswith("#")}
    commented = {row.lstrip("# ") for row in rows if row.startswith("#")}
    first_words = {row.partition(" ")[0] for row in standing}
    edited = Edited(_headings_deleted(draft, short, rows), [])
    for quote in draft.held_back:
        if _row_of(quote) in standing:
            edited.put_in.append(quote.label)
    for quote in (*draft.held_back, *draft.quotes):
        stays_held_back = quote in draft.held_back and _row_of(quote) in commented
        if _row_of(quote) in standing or stays_held_back:
            continue
        edited.dropped.append(quote.label)
        if quote.label in first_words:
            terminal.warn(f"{quote.label} was changed. Quotes go word for word, so it is dropped.")
    return edited


def _headings_deleted(draft: Draft, short: ShortId, rows: list[str]) -> list[str]:
    """Name the commits and the conversations whose lines have gone."""
    left = Counter(" ".join(row.split()[:2]) for row in rows)
    pairs = dict.fromkeys((quote.commit_hash, quote.record.id) for quote in draft.quotes)
    commits = list(dict.fromkeys(name for name, _ in pairs if not left[_commit_words(name)]))
    # A chat's line that went with its commit's does not drop the chat from other commits.
    expected = Counter(conversation_id for name, conversation_id in pairs if name not in commits)
    return [*commits, *(name for name, count in expected.items() if left[f"chat {short(name)}"] < count)]


def _commit_words(commit_hash: str) -> str:
    return f"commit {commit_hash[:12]}"


def _row_of(quote: Listed) -> str:
    return _squeezed(terminal.plain([sharing.quote_line(quote)]))


def _squeezed(text: str) -> str:
    return " ".join(text.split())
