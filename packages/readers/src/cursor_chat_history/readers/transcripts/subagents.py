"""A subagent's work counts for its parent, so its messages become part of the parent's transcript."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import itemgetter

from cursor_chat_history.store import Message

_NO_TIME = datetime.min.replace(tzinfo=UTC)


def with_subagents(own: list[Message], subagents: Mapping[str, Sequence[Message]]) -> list[Message]:
    """Interleave by time, keeping each thread's order. A subagent with no times comes last."""
    if not subagents:
        return own
    last = max((message.time for message in own if message.time), default=_NO_TIME)
    threads = [_timed(own, _NO_TIME)]
    for name, messages in sorted(subagents.items()):
        for message in messages:
            message.subagent = message.subagent or name
            if message.role == "user":  # the parent agent wrote these instructions, not a person
                message.role = "assistant"
        threads.append(_timed(messages, next((m.time for m in messages if m.time), last)))
    return [message for _, message in heapq.merge(*threads, key=itemgetter(0))]


def _timed(messages: Sequence[Message], reached: datetime) -> Iterator[tuple[datetime, Message]]:
    for message in messages:
        reached = max(reached, message.time or reached)
        yield reached, message


def descendants(ids: Collection[str], parents: Mapping[str, str]) -> dict[str, list[str]]:
    """Each conversation that has no parent among `ids`, with its subagents at any depth."""
    families: dict[str, list[str]] = {}
    for member in ids:
        line = [member]
        while (parent := parents.get(line[-1], "")) in ids and parent not in line:
            line.append(parent)
        root = min(line[line.index(parent) :]) if parent in line else line[-1]  # damaged data can form a ring
        families.setdefault(root, []).extend([member] if member != root else [])
    return families
