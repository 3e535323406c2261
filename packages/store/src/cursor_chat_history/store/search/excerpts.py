"""The passages that show why a conversation was found."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from cursor_chat_history.store.answers.conversations import Excerpt
from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.schema.instants import from_ms
from cursor_chat_history.store.schema.message_ids import number_of
from cursor_chat_history.store.schema.tables import Conversation
from cursor_chat_history.store.text.words import folded, printable

_LENGTH, _LEAD = 200, 60
_SHOWN, _CONSIDERED = 2, 8
_ROLE_WEIGHTS = {"user": 1.2, "assistant": 1.1, "thinking": 0.9}
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ies|ied|ed|es|ers?|ly|[sye])$")


class Highlighter:
    """Finds roughly what the index found: words from their stem on, whatever their case and accents."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._patterns = [re.compile(pattern) for text in texts if (pattern := self._pattern(folded(text)))]

    @staticmethod
    def _pattern(text: str) -> str:
        if not re.fullmatch(r"[a-z0-9 ]+", text):
            return re.escape(text)
        stems = (re.sub(r"([^aeiouls])\1$", r"\1", _ENDING.sub("", word)) for word in text.split())
        return r"[^a-z0-9]{1,3}".join(f"{stem}[a-z]{{0,6}}+" for stem in stems)

    def spans(self, text: str) -> list[list[tuple[int, int]]]:
        plain = text.lower() if text.isascii() else "".join(folded(c)[:1] or c for c in text)
        spans = []
        for pattern in self._patterns:
            found = [match.span() for match in islice(pattern.finditer(plain), 50)]
            spans.append([span for span in found if _starts_word(text, span[0])] or found[:1])
        return spans

    def passage(self, text: str) -> tuple[str, list[tuple[int, int]]]:
        """Where the most terms lie close together."""
        spans = self.spans(text)
        starts = sorted(start for found in spans for start, _ in found) or [0]
        best = max(
            starts,
            key=lambda at: sum(any(0 <= s - at < _LENGTH - _LEAD for s, _ in found) for found in spans),
        )
        start = max(0, min(best - _LEAD, len(text) - _LENGTH))
        start = text.find(" ", start, best) + 1 or start if start else 0
        end = start + _LENGTH
        end = text.rfind(" ", end - 25, end) if end < len(text) and " " in text[end - 25 : end] else end
        cut = f"{'…' * (start > 0)}{' '.join(printable(text[start:end]).split())}{'…' * (end < len(text))}"
        return cut, sorted(span for found in self.spans(cut) for span in found)


def _starts_word(text: str, at: int) -> bool:
    return not text[at - 1 : at].isalpha() or text[at].isupper() or not text[at].isascii()


def excerpts(
    transaction: Transaction,
    conversation: Conversation,
    weights: Mapping[int, float],
    highlighter: Highlighter,
) -> list[Excerpt]:
    best = sorted((id_ for id_ in weights if number_of(id_)), key=lambda id_: -weights[id_])[:_CONSIDERED]
    rows = transaction.rows(
        f"SELECT id, role, time, text, undone FROM messages WHERE id {AMONG}", (listed(best),)
    )
    rows.sort(key=lambda row: -weights[row[0]] * _ROLE_WEIGHTS.get(row[1], 1))
    found = []
    for id_, role, time, text, undone in rows[:_SHOWN]:
        passage, marks = highlighter.passage(text)
        if not marks and role == "tool":
            query = """SELECT group_concat(added || ' ' || removed, ' ') FROM edits
                WHERE conversation_key = ? AND message_id = ?"""
            passage, marks = highlighter.passage(transaction.value(query, (conversation.key, id_)) or text)
        found.append(
            Excerpt(
                message_number=number_of(id_),
                role=role,
                time=from_ms(time),
                text=passage,
                undone=bool(undone) or None,
                highlights=marks,
            )
        )
    if (
        weights
        and not found
        and (heading := f"{conversation.searchable_text or ''} {conversation.ai_summary or ''}".strip())
    ):
        passage, marks = highlighter.passage(heading)
        found.append(
            Excerpt(
                message_number=1, role="summary", time=conversation.created_at, text=passage, highlights=marks
            )
        )
    return found
