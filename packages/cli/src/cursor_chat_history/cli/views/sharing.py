"""What a push would publish."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import UTC
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.terminal import Line, line
from cursor_chat_history.store.text import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker.sharing import Draft, Record

SKIPPED = {
    "damaged": "damaged, or not in our format",
    "oversized": "larger than 1 MiB",
    "newer": "written by a newer release, which you would have to upgrade to",
}


def preview(draft: Draft) -> Iterator[Line]:
    """Show every word that would leave. A quote that has been shown is only named again."""
    shown: set[str] = set()
    for commit_hash, records in draft.records.items():
        yield line(("commit ", "dim"), (commit_hash[:12], "yellow"), "  ", draft.subjects[commit_hash])
        for record in records:
            yield line(("chat ", "dim"), (record.id, "yellow"), (f"  {record.agent}", "dim"), indent=2)
            yield from _parts(record, shown)
        yield line()
    yield line(
        f"That is {counted(len(shown), 'quote')} for {counted(len(draft.records), 'commit')}, "
        f"and all that would leave. It goes to {draft.remote}, in {draft.ref}, signed {draft.writer}."
    )
    yield line(("It is public for good: whoever can read the repository can keep a copy.", "bold"))


def _parts(record: Record, shown: set[str]) -> Iterator[Line]:
    from cursor_chat_history.linker.sharing import label_of

    for part in record.parts:
        count = len(part.lines.split())
        digests = (
            f"digests of {counted(count, 'moved line' if part.moved else 'line')}" if count else "no lines"
        )
        yield line(
            part.path, (f"  {digests} · {part.time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC", "dim"), indent=4
        )
        for quote in (record.quotes[index] for index in part.quotes):
            label = label_of(record.id, quote)
            text = ("as above", "dim") if label in shown else quote.text
            yield line(
                (f"{label} ", "cyan"), (f"{quote.speaker} #{quote.message}: ", "green"), text, indent=6
            )
            shown.add(label)


def left_out(draft: Draft) -> Iterator[str]:
    if draft.waiting:
        commits = counted(draft.waiting, "linked commit")
        yield f"Left out: {commits} that {draft.remote} does not have. Run `git push` first."
    if draft.is_shallow:
        yield "This clone is shallow, so its older commits are left out. `git fetch --unshallow` gets them."


def draft_as_json(draft: Draft) -> dict[str, object]:
    """Its `notes` are as they would be written, with `labels` for the quotes beside them."""
    from cursor_chat_history.linker.sharing import VERSION, Note, label_of

    records = [record for own in draft.records.values() for record in own]
    return {
        "remote": draft.remote,
        "ref": draft.ref,
        "writer": draft.writer,
        "notes": {
            name: json.loads(Note(VERSION, list(own)).encoded()) for name, own in draft.records.items()
        },
        "labels": {label_of(record.id, quote): quote.text for record in records for quote in record.quotes},
        "waiting": draft.waiting,
    }
