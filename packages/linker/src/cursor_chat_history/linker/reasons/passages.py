"""Cutting a conversation into passages: paragraphs, items of lists and rows of tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

from cursor_chat_history.store.conversations import Said
from cursor_chat_history.store.text import prose_of

Speaker: TypeAlias = Literal["user", "assistant", "plan", "thinking"]

_HEADING = re.compile(r"#{1,6} .*|(?:\d+[.)] )?\*\*[^*]+\*\*:?")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) ")
_NUMBERED = re.compile(
    r"[#*|\s-]*(?:(?:option|issue|item|step|approach)\s+)?#?(\d{1,2}|[A-F])\b\W", re.IGNORECASE
)
_RULE = re.compile(r"[-=*_|:\s]+")
_ENDS_A_THOUGHT = (".", "?", "!", ":", "。", "`", ")", "*", "|")
_HAS_HEADING = re.compile(r"^#{1,3} \S", re.MULTILINE)
_SHORTEST_WRAPPED_LINE = 55
_MOST_PASSAGES_A_MESSAGE = 400


@dataclass(slots=True)
class Passage:
    text: str
    """As it was written, with its Markdown but without the mark of a list."""
    speaker: Speaker
    message: Said
    turn: int
    """Counted from the start of the conversation."""
    place: int
    """Its place in its message, from 0."""
    heading: str
    """That of its section, if it has one."""
    item: str
    """The number, letter or label of the item that it is, or is a part of."""
    is_heading: bool


def passages_of(messages: Sequence[Said]) -> list[Passage]:
    passages: list[Passage] = []
    turn = 0
    for message in messages:
        speaker = _speaker(message)
        if speaker == "user" or (speaker == "plan" and message.role == "notice"):
            turn += 1
        if speaker and message.text:
            passages += _passages_in(message, speaker, turn)
    return passages


def _speaker(message: Said) -> Speaker | None:
    """A notice is nobody's reason, unless it hands over a plan or briefs a subagent."""
    if message.is_plan:
        return "plan"
    if message.role == "notice" and message.subagent:
        return "assistant"
    if message.role == "notice":
        return "plan" if "plan" in message.text[:100].lower() and _HAS_HEADING.search(message.text) else None
    if message.role == "user":
        return "user" if message.tool or not message.subagent else None
    if message.role == "thinking":
        return "thinking"
    return "assistant" if message.role == "assistant" else None


@lru_cache(maxsize=2048)  # one conversation is ranked again for each of its edits
def _passages_in(message: Said, speaker: Speaker, turn: int) -> list[Passage]:
    return list(_split(message, speaker, turn))


def _split(message: Said, speaker: Speaker, turn: int) -> Iterator[Passage]:
    heading = ""
    item = ""
    is_item_a_section = False
    for place, paragraph in enumerate(_paragraphs(prose_of(message.text))[:_MOST_PASSAGES_A_MESSAGE]):
        text = paragraph.strip()
        is_heading = bool(_HEADING.fullmatch(text))
        is_indented = paragraph[0].isspace()
        numbered = _NUMBERED.match(text)
        if is_heading:
            heading = text
            item = numbered[1] if numbered else ""
            is_item_a_section = bool(numbered)
        elif not (is_item_a_section or is_indented):
            item = numbered[1] if numbered else ""
        marker = _ITEM.match(text)
        if marker:
            text = text[marker.end() :]
        if marker and message.tool and speaker == "assistant":  # an option of a question goes by its label
            item = text.partition(": ")[0]
        yield Passage(text, speaker, message, turn, place, heading, item.lower(), is_heading)


def _paragraphs(prose: str) -> list[str]:
    """A line begins a paragraph, unless the one before it was broken off in the middle of a sentence."""
    paragraphs: list[str] = []
    was_broken_off = False
    for line in prose.splitlines():
        text = line.strip()
        if not text or _RULE.fullmatch(text):
            was_broken_off = False
            continue
        if was_broken_off and not (_ITEM.match(text) or text.startswith(("#", "|", "**"))):
            paragraphs[-1] += f" {text}"
        else:
            paragraphs.append(line.rstrip())
        was_broken_off = len(text) >= _SHORTEST_WRAPPED_LINE and not text.endswith(_ENDS_A_THOUGHT)
    return paragraphs
