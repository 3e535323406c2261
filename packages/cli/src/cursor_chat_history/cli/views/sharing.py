"""What a push would publish, withdraw and leave out, and why a pull skips a note."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import ShortId
from cursor_chat_history.cli.views.terminal import Line, first_few, line
from cursor_chat_history.store.words import counted

if TYPE_CHECKING:
    from cursor_chat_history.linker.sharing.draft import Draft, ListedQuote

SKIPPED = {
    "damaged": "damaged, or not in our format",
    "oversized": "larger than 1 MiB",
    "newer": "written by a newer release, which you would have to upgrade to",
}
_SPEAKERS = {"user": "You", "assistant": "The agent", "plan": "The plan"}
_WITHDRAWN = {
    "link removed": "you removed the link",
    "dropped": "its quotes with a sentence that you dropped or retracted",
    "thinking": "its quotes of the agent's thinking",
}
_NEVER_OFFERED = {
    "thinking": "of the agent's thinking",
    "rewound": "from turns that you rewound",
    "another project": "from turns that worked in another project",
    "private": "from after a private passage",
    "not committed": "from turns whose edits are in no commit that can be shared",
}
_FILES_NAMED = 3
FOR_GOOD = "It is public for good: whoever can read the repository can keep a copy."


def preview(draft: Draft, short: ShortId) -> Iterator[Line]:
    """Show each quote once, under its commit. Those that are held back come first."""
    if draft.held_back:
        yield line(("Held back. These stay here unless you put them in:", "bold"))
        yield from _by_commit(draft, draft.held_back, short)
    if draft.withdrawals:
        yield line(("To be withdrawn:", "bold"))
        for commit_hash, conversation_id, cause, quotes in draft.withdrawals:
            yield _commit_line(draft, commit_hash)
            yield line(
                ("chat ", "dim"), (short(conversation_id), "yellow"), f"  {_WITHDRAWN[cause]}", indent=2
            )
            if cause != "thinking":  # there may be hundreds, and none can be kept
                yield from (line((text, "dim"), indent=4) for text in quotes)
        yield line()
    if draft.quotes:
        yield line(
            ("To be published, with each chat's id, and its edits' paths, times and checksums:", "bold")
        )
        yield from _by_commit(draft, draft.quotes, short)


def quote_line(quote: ListedQuote) -> Line:
    """Show a quote with its label, its speaker and any cause to hold it back."""
    concern = f"[{quote.concern}] " if quote.concern else ""
    speaker = f"{_SPEAKERS[quote.speaker]}: "
    return line(
        (f"{quote.label} ", "cyan"),
        (concern, "red"),
        (speaker, "green"),
        quote.text,
        indent=4,
        hanging=len(quote.label) + 1,
    )


def what_would_happen(draft: Draft) -> str:
    """Give the count and the destination, as words that begin with a verb."""
    actions = []
    if draft.records:
        actions.append(
            f"publish {counted(len(draft.quotes), 'quote')} for {counted(len(draft.records), 'commit')}"
        )
    if draft.withdrawals:
        actions.append(
            f"withdraw from {counted(len({each.commit_hash for each in draft.withdrawals}), 'note')}"
        )
    return f"{' and '.join(actions)} on {draft.remote} ({draft.address}), signed {draft.writer}"


def left_out(draft: Draft) -> Iterator[str]:
    """Give a remark on each kind of thing that the push leaves out."""
    if draft.held_back:
        yield (
            f"Held back: {counted(len(draft.held_back), 'quote')}. To publish one, give `--include "
            f"{draft.held_back[0].label}`. To hear no more of it, `--drop` it."
        )
    never = [
        f"{counted(draft.left_out[cause], 'quote')} {words}"
        for cause, words in _NEVER_OFFERED.items()
        if cause in draft.left_out
    ]
    if never:
        yield f"Never offered: {'; '.join(never)}."
    counts = ((draft.left_out.get("withheld", 0), "quote"), (draft.withheld_links, "link"))
    withheld = [counted(count, noun) for count, noun in counts if count]
    if withheld:
        yield f"Left out for what you dropped or retracted: {' and '.join(withheld)}. `--again` offers them."
    if draft.waiting:
        commits = counted(draft.waiting, "linked commit")
        yield f"Left out: {commits} that {draft.remote} does not have. Run `git push` first."
    if draft.is_shallow:
        yield "This clone is shallow, so its older commits are left out. `git fetch --unshallow` gets them."


def draft_as_json(draft: Draft) -> dict[str, object]:
    """Describe a draft for `--json`. Its `notes` are as they would be written, with `labels` beside them."""
    from cursor_chat_history.linker.disclosure.withheld import label_of
    from cursor_chat_history.linker.sharing.notes import VERSION, Note

    records = [record for own in draft.records.values() for record in own]
    return {
        "remote": draft.remote,
        "ref": draft.ref,
        "writer": draft.writer,
        "notes": {
            name: json.loads(Note(VERSION, list(own)).encoded()) for name, own in draft.records.items()
        },
        "labels": {
            label_of(record.id, quote.text): quote.text for record in records for quote in record.quotes
        },
        "heldBack": {quote.label: {"text": quote.text, "cause": quote.concern} for quote in draft.held_back},
        "withdrawn": [
            {"commitHash": commit_hash, "conversationId": conversation_id, "cause": cause}
            for commit_hash, conversation_id, cause, _ in draft.withdrawals
        ],
        "leftOut": dict(draft.left_out),
        "waiting": draft.waiting,
    }


def _by_commit(draft: Draft, quotes: Sequence[ListedQuote], short: ShortId) -> Iterator[Line]:
    for commit_hash, of_commit in groupby(quotes, key=lambda quote: quote.commit_hash):
        yield _commit_line(draft, commit_hash)
        for record, of_record in groupby(of_commit, key=lambda quote: quote.record):
            paths = list(dict.fromkeys(part.path for part in record.parts))
            about = f"  {record.agent} · {first_few(paths, _FILES_NAMED)}"
            yield line(("chat ", "dim"), (short(record.id), "yellow"), (about, "dim"), indent=2)
            yield from map(quote_line, of_record)
        yield line()


def _commit_line(draft: Draft, commit_hash: str) -> Line:
    return line(("commit ", "dim"), (commit_hash[:12], "yellow"), "  ", draft.subjects.get(commit_hash, ""))
