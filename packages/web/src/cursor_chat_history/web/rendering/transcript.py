"""Messages, grouped so that what was said stands out and the work between is folded."""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store import ShownMessage
from cursor_chat_history.store.words import shortened

BlockKind: TypeAlias = Literal["said", "edits", "refusals", "steps", "subagent"]

_TOOLS_NAMED = 4
_NOTICE_CHARACTERS = 80


class MessageBlock(NamedTuple):
    """Consecutive messages of one kind, which are shown or folded together."""

    kind: BlockKind
    messages: list[ShownMessage]
    inner: "list[MessageBlock]"
    """A subagent's messages, grouped in the same way."""

    @property
    def numbers(self) -> list[int]:
        return [message.number for message in self.messages]

    @property
    def is_undone(self) -> bool:
        return all(message.undone for message in self.messages)


def blocks_of(messages: Sequence[ShownMessage], requests: Container[int]) -> list[MessageBlock]:
    """Group messages by kind, with each subagent's in a block of their own.

    `requests` has the numbers of the notices that set the agent to work, and so count as said.
    """
    blocks = []
    for is_delegated, group in groupby(messages, key=lambda message: message.subagent is not None):
        if is_delegated:
            blocks += _by_subagent(list(group))
        else:
            blocks += _by_kind(list(group), requests)
    return blocks


def tool_summary(messages: Sequence[ShownMessage]) -> str:
    """Say what a fold holds: its commonest tools, each with its count."""
    if len(messages) == 1 and messages[0].role == "notice":
        return f"notice: {shortened(messages[0].text, _NOTICE_CHARACTERS)}"
    counts = Counter(message.tool or message.role for message in messages)
    named = [name if count == 1 else f"{name} ×{count}" for name, count in counts.most_common(_TOOLS_NAMED)]
    if len(counts) > _TOOLS_NAMED:
        named.append("…")
    return ", ".join(named)


def _by_subagent(messages: list[ShownMessage]) -> list[MessageBlock]:
    """Give each subagent a block. Those that ran side by side have their messages mixed."""
    threads: dict[str | None, list[ShownMessage]] = {}
    for message in messages:
        threads.setdefault(message.subagent, []).append(message)
    return [MessageBlock("subagent", thread, _by_kind(thread)) for thread in threads.values()]


def _by_kind(messages: list[ShownMessage], requests: Container[int] = ()) -> list[MessageBlock]:
    groups = groupby(messages, key=lambda message: (_kind_of(message, requests), message.undone))
    return [MessageBlock(kind, list(group), []) for (kind, _), group in groups]


def _kind_of(message: ShownMessage, requests: Container[int]) -> BlockKind:
    if message.edits:
        return "edits"
    if message.refused:
        return "refusals"
    return "said" if message.role in ("user", "assistant") or message.number in requests else "steps"
