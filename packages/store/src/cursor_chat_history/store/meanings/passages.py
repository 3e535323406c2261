"""What stands for a conversation in the index: its title, and the openings of prompts, plans and replies."""

import re
from typing import NamedTuple
from zlib import crc32

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_id, message_range
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.text.code_blocks import prose_of

_CHARACTERS_READ = 6000
_STRIDE = 380
_OVERLAP = 40
_SHORTEST_SEQUEL = 100
_SHORTEST = {"title": 1, "user": 25, "assistant": 100, "plan": 25}
_MOST_PASSAGES = {"title": 1, "user": 2, "assistant": 2, "plan": 3}
_MARKUP = re.compile(r"[*#`|]+")


class Passages(NamedTuple):
    """Those of one message."""

    conversation_key: int
    conversation_id: str
    message_id: int
    texts: list[str]

    @property
    def checksum(self) -> int:
        return crc32("\n".join(self.texts).encode(errors="replace"))


class _Conversation(NamedTuple):
    conversation_id: str
    title: str | None
    inherited_count: int


class _Said(NamedTuple):
    id: int
    kind: str
    text: str


def unindexed_passages(store: Database, conversation_key: int, since: int | None) -> list[Passages]:
    """List those from this time on that are new to the index, or changed. A fork's copy is left out."""
    with read(store) as reading:
        conversation = reading.row(
            _Conversation,
            """SELECT conversation_id, coalesce(title, work_title) AS title, inherited_count
            FROM conversations WHERE key = :key""",
            key=conversation_key,
        )
        if conversation is None:
            return []
        first, last = message_range(conversation_key, conversation.inherited_count + 1)
        said = reading.rows(
            _Said,
            """SELECT id, iif(role IN ('user', 'assistant'), role, 'plan') AS kind,
                substr(text, 1, :most) AS text
            FROM messages
            WHERE id BETWEEN :first AND :last AND time >= :since AND subagent IS NULL
            AND (role IN ('user', 'assistant', 'notice') OR tool_kind = 'plan')""",
            most=_CHARACTERS_READ,
            first=first,
            last=last,
            since=since or 0,
        )
        said.insert(0, _Said(message_id(conversation_key, 0), "title", conversation.title or ""))
        query = "SELECT message_id, checksum FROM meanings WHERE message_id IN :ids"
        indexed = reading.mapping(int, int, query, ids=[message.id for message in said])
    found = (
        Passages(conversation_key, conversation.conversation_id, message.id, _cut(message))
        for message in said
    )
    return [
        passages
        for passages in found
        if passages.texts and passages.checksum != indexed.get(passages.message_id)
    ]


def _cut(message: _Said) -> list[str]:
    prose = " ".join(_MARKUP.sub(" ", prose_of(message.text)).split())
    # A character of a script without spaces says as much as several letters, and takes as many bytes.
    if len(prose.encode(errors="replace")) < _SHORTEST[message.kind]:
        return []
    starts = range(0, _MOST_PASSAGES[message.kind] * _STRIDE, _STRIDE)
    pieces = [prose[start : start + _STRIDE + _OVERLAP] for start in starts]
    return [pieces[0], *(piece for piece in pieces[1:] if len(piece) > _SHORTEST_SEQUEL)]
