"""The passages that show why a conversation was found."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.conversations import Excerpt
from cursor_chat_history.store.conversations.finding import StoredConversation
from cursor_chat_history.store.database.message_ids import number_of
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.search import highlighting
from cursor_chat_history.store.search.highlighting import Span
from cursor_chat_history.store.search.terms import Term
from cursor_chat_history.store.text.words import printable

_LENGTH = 320
_LEAD = 80
_LONGEST_WORD = 25
_SHOWN = 2
_CONSIDERED = 8
_ROLE_WEIGHTS = {"user": 1.2, "assistant": 1.1, "thinking": 0.9, "tool": 0.6}


class _Message(NamedTuple):
    id: int
    role: str
    time: datetime
    text: str
    undone: bool


def excerpts(
    reading: Reading, conversation: StoredConversation, weights: Mapping[int, float], terms: Sequence[Term]
) -> list[Excerpt]:
    """Quote the messages that weigh most, or else the conversation's heading."""
    best = sorted((id_ for id_ in weights if number_of(id_)), key=lambda id_: -weights[id_])
    query = "SELECT id, role, time, text, undone FROM messages WHERE id IN :ids"
    messages = reading.rows(_Message, query, ids=best[:_CONSIDERED])
    messages.sort(key=lambda message: -weights[message.id] * _ROLE_WEIGHTS.get(message.role, 1))
    if messages or not weights:
        return [_of_message(reading, conversation.key, message, terms) for message in messages[:_SHOWN]]
    heading = f"{conversation.searchable_text or ''} {conversation.ai_summary or ''}"
    if not heading.strip():
        return []
    text, marks = _passage(heading, highlighting.in_heading(reading, conversation.key, heading, terms))
    return [
        Excerpt(message_number=1, role="summary", time=conversation.created_at, text=text, highlights=marks)
    ]


def _of_message(reading: Reading, conversation_key: int, message: _Message, terms: Sequence[Term]) -> Excerpt:
    whole = message.text
    spans = highlighting.in_message(reading, message.id, whole, terms)
    if message.role == "tool" and not any(spans):
        edited_lines = reading.value(
            str,
            """SELECT group_concat(added || ' ' || removed, ' ')
            FROM edits
            WHERE conversation_key = :key AND message_id = :id""",
            key=conversation_key,
            id=message.id,
        )
        whole = edited_lines or whole
        spans = [highlighting.in_text(whole, term) for term in terms]
    text, marks = _passage(whole, spans)
    return Excerpt(
        message_number=number_of(message.id),
        role=message.role,
        time=message.time,
        text=text,
        undone=message.undone or None,
        highlights=marks,
    )


def _passage(text: str, spans_by_term: list[list[Span]]) -> tuple[str, list[Span]]:
    """Cut out the part where the most terms lie close together, on one line, and say where they are in it."""
    start, end = _extent(text, spans_by_term)
    opening = "…" if start > 0 else ""
    passage = opening + _on_one_line(text[start:end]).rstrip()
    marks = []
    for first, last in sorted(span for spans in spans_by_term for span in spans):
        if start <= first < end:
            before = len(opening + _on_one_line(text[start:first]))
            through = len(opening + _on_one_line(text[start : min(last, end)]))
            marks.append((before, through))
    if text[end:].strip():
        passage += "…"
    return passage, marks


def _extent(text: str, spans_by_term: list[list[Span]]) -> Span:
    def terms_soon_after(place: int) -> int:
        return sum(any(0 <= start - place < _LENGTH - _LEAD for start, _ in spans) for spans in spans_by_term)

    best = max(
        sorted(start for spans in spans_by_term for start, _ in spans), key=terms_soon_after, default=0
    )
    start = max(0, min(best - _LEAD, len(text) - _LENGTH))
    # Neither end should be in the middle of a word.
    space = text.find(" ", start, best)
    if start > 0 and space >= 0:
        start = space + 1
    end = start + _LENGTH
    space = text.rfind(" ", end - _LONGEST_WORD, end)
    if end < len(text) and space >= 0:
        end = space
    return start, end


def _on_one_line(text: str) -> str:
    return re.sub(r"\s+", " ", printable(text)).lstrip()
