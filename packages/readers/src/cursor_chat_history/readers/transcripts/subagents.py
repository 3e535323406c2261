"""A subagent's work counts for its parent, so its messages become part of the parent's transcript."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import itemgetter

from cursor_chat_history.store import Message

_NO_TIME = datetime.min.replace(tzinfo=UTC)


def with_subagents(own: list[Message], subagents: Mapping[str, Sequence[Message]]) -> list[Message]:
    """Interleave subagents' messages with the parent's by time, keeping each thread's order.

    A subagent with no times comes last.
    """
    if not subagents:
        return own
    end = max((message.time for message in own if message.time), default=_NO_TIME)
    threads = [_with_sort_times(own, _NO_TIME)]
    for name, messages in sorted(subagents.items()):
        for message in messages:
            message.subagent = message.subagent or name
            if message.role == "user" and not message.tool:  # the parent agent wrote this, not a person
                message.role = "notice"
        start = next((message.time for message in messages if message.time), end)
        threads.append(_with_sort_times(messages, start))
    return [message for _, message in heapq.merge(*threads, key=itemgetter(0))]


def _with_sort_times(messages: Sequence[Message], start: datetime) -> Iterator[tuple[datetime, Message]]:
    """Pair each message with the latest time so far, since merging needs times that never go back."""
    latest = start
    for message in messages:
        if message.time:
            latest = max(latest, message.time)
        yield latest, message


def descendants(ids: Collection[str], parents: Mapping[str, str]) -> dict[str, list[str]]:
    """Each conversation that has no parent among `ids`, with its subagents at any depth."""
    families: dict[str, list[str]] = {}
    for member in ids:
        root = _root_of(member, ids, parents)
        family = families.setdefault(root, [])
        if member != root:
            family.append(member)
    return families


def _root_of(member: str, ids: Collection[str], parents: Mapping[str, str]) -> str:
    chain = [member]
    while True:
        parent = parents.get(chain[-1], "")
        if parent in chain:  # damaged data can form a ring, whose members must agree on one root
            return min(chain[chain.index(parent) :])
        if parent not in ids:
            return chain[-1]
        chain.append(parent)
