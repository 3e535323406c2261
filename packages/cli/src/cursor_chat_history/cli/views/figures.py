"""`stats`, with its activity chart."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.conversations import token_use
from cursor_chat_history.cli.views.terminal import Line, line, local_time
from cursor_chat_history.store.text import counted

if TYPE_CHECKING:
    from cursor_chat_history.store.answers import Analytics

_BAR_WIDTH = 30
_LABEL_WIDTH = 38


def figures(found: Analytics) -> Iterator[Line]:
    overview = found.overview
    breakdowns = found.breakdowns
    totals = [(overview.total_conversations, "conversation"), (overview.total_messages, "message")]
    totals += [(overview.total_edits, "edit"), (overview.total_files, "file")]
    yield line((", ".join(counted(*total) for total in totals), "bold"))
    if overview.first_activity and overview.last_activity:
        yield line(f"From {local_time(overview.first_activity)} to {local_time(overview.last_activity)}")
    if overview.total_commits:
        commits = f"{counted(overview.total_commits, 'commit')} ({overview.linked_commit_share:.0%})"
        yield line(f"{overview.linked_commits:,} of {commits} have a conversation")
    if overview.tokens:
        counting = counted(overview.conversations_with_tokens or 0, "conversation")
        yield line(f"{token_use(overview.tokens)}, in the {counting} whose history has them")
    yield from _chart(
        "Conversations begun", [(p.period, p.conversation_count) for p in breakdowns.temporal or ()]
    )
    yield from _chart("Agents", list(overview.agents.items()))
    yield from _chart("Files, by reads and edits", [(f.file, f.mentions) for f in breakdowns.files or ()])
    languages = [(use.language, use.edits + use.code_blocks) for use in breakdowns.languages or ()]
    yield from _chart("Languages, by edits and code blocks", languages)


def _chart(title: str, rows: Sequence[tuple[str, int]]) -> Iterator[Line]:
    if not rows:
        return
    yield from (line(), line((title, "bold")))
    most = max(count for _, count in rows)
    width = min(_LABEL_WIDTH, max(len(label) for label, _ in rows))
    count_width = len(f"{most:,}")
    for label, count in rows:
        label = " ".join(label.split())
        name = label if len(label) <= width else "…" + label[1 - width :]
        bar = "█" * math.ceil(count * _BAR_WIDTH / max(1, most))
        yield line(f"{name:<{width}} {count:>{count_width},} ", (bar, "blue"), indent=2, clipped=True)
