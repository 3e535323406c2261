"""Cutting a conversation and a commit's message into passages: paragraphs, items of lists and rows of tables.

A passage is compared with code, or with other words, by the terms that they share.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Literal, TypeAlias

from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.words import STOP_WORDS, prose_of, split_names

Speaker: TypeAlias = Literal["user", "assistant", "plan", "thinking", "commit"]

_HEADING = lazy_regex(r"#{1,6} .*|(?:\d+[.)] )?\*\*[^*]+\*\*:?")
_ITEM = lazy_regex(r"(?:[-*+•]|\d{1,3}[.)]) ")
_NUMBERED = lazy_regex(
    r"[#*|\s-]*(?:(?:option|issue|item|step|approach)\s+)?#?(\d{1,2}|[A-F])\b\W", re.IGNORECASE
)
_RULE = lazy_regex(r"[-=*_|:\s]+")
_ENDS_A_THOUGHT = (".", "?", "!", ":", "。", "`", ")", "*", "|")
_HAS_HEADING = lazy_regex(r"^#{1,3} \S", re.MULTILINE)
_TRAILER = lazy_regex(r"^[A-Z][a-z]+(?:-[A-Za-z]+)+: .*$(?!\n[^\n:]+$)", re.MULTILINE)
_COMMIT_LINE_BREAK = lazy_regex(r"(?<=\S)[ \t]*\n[ \t]*(?![-*+•] |\d{1,3}[.)] |[#|`]{3}|[#|])(?=\S)")
_SHORTEST_WRAPPED_LINE = 55
_PASSAGES_AT_THE_START = 380
_PASSAGES_AT_THE_END = 20

_WORD = lazy_regex(r"[^\W\d_]{3,}|[^\W\d_a-zA-Z]")
_NAME = lazy_regex(r"[A-Za-z]\w*?(?:_[A-Za-z]|[a-z][A-Z])\w*")
_CODE_SPAN = lazy_regex(r"`[^`]*`")
_IDENTIFIER = lazy_regex(r"[A-Za-z_]\w{2,}")
_COMPOUND = lazy_regex(r"[a-z][A-Z]|_")
_LONG_WORD = lazy_regex(r"\w{6,60}")
_STEM_LENGTH = 5
_LONGEST_READ = 6000
_TEXTS_REMEMBERED = 8192  # one conversation is ranked again for each of its edits
_TOKENS_REMEMBERED = 2**15


@dataclass(slots=True)
class Passage:
    """A paragraph, an item of a list or a row of a table, and where it stands in its conversation."""

    text: str
    """As it was written, with its Markdown but without the mark of a list."""
    speaker: Speaker
    message: SpokenMessage
    turn: int
    """Counted from the start of the conversation."""
    position: int
    """Which of its message's passages it is, from 0."""
    heading: str
    """That of its section, if it has one."""
    item: str
    """The number, letter or label of the item that it is, or is a part of."""
    is_heading: bool
    is_listed: bool
    """It is an item of a list, or a row of a table."""


def passages_of(messages: Sequence[SpokenMessage]) -> list[Passage]:
    """Cut messages into passages, in order. Those that can be nobody's reason are left out."""
    passages: list[Passage] = []
    turn = 0
    for message in messages:
        speaker = _speaker(message)
        if speaker == "user" or (speaker == "plan" and message.role == "notice"):
            turn += 1
        if speaker and message.text:
            passages += _passages_in(message, speaker, turn)
    return passages


def passages_of_commit(message: str) -> list[Passage]:
    """Cut a commit's message into passages. It is wrapped, so only a blank line or an item begins one."""
    unwrapped = _COMMIT_LINE_BREAK.sub(" ", _TRAILER.sub("", prose_of(message)))
    return _passages_in(SpokenMessage(0, "commit", None, None, False, unwrapped), "commit", 0)


@lru_cache(maxsize=_TEXTS_REMEMBERED)
def terms_of(text: str) -> frozenset[str]:
    """Give the stems of the words and of the parts of names, and each name from code as a whole."""
    return frozenset(chain.from_iterable(map(_terms_of_token, text[:_LONGEST_READ].split())))


@lru_cache(maxsize=_TOKENS_REMEMBERED)
def _terms_of_token(token: str) -> tuple[str, ...]:
    is_plain = token.isascii() and token.islower()
    words = _WORD.findall(token if is_plain else split_names(token).lower())
    stems = [word.removesuffix("s")[:_STEM_LENGTH] for word in words if word not in STOP_WORDS]
    names = [word.lower() for word in _LONG_WORD.findall(token) if _NAME.fullmatch(word)]
    return (*stems, *names)


def names_in(code: str) -> frozenset[str]:
    """Give the names in some code, in lower case."""
    return frozenset(_IDENTIFIER.findall(code.lower()))


@lru_cache(maxsize=_TEXTS_REMEMBERED)
def names_said_in(text: str) -> frozenset[str]:
    """Give the names in a text's code spans, and those that are written as only code is."""
    compounds = (name.lower() for name in _IDENTIFIER.findall(text) if _COMPOUND.search(name))
    return names_in(" ".join(_CODE_SPAN.findall(text))).union(compounds)


def _speaker(message: SpokenMessage) -> Speaker | None:
    """Tell whose words a message has. None if it can be nobody's reason.

    That is so of a notice, unless it hands over a plan or briefs a subagent.
    """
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
def _passages_in(message: SpokenMessage, speaker: Speaker, turn: int) -> list[Passage]:
    return list(_split_message(message, speaker, turn))


def _split_message(message: SpokenMessage, speaker: Speaker, turn: int) -> Iterator[Passage]:
    heading = ""
    item = ""
    is_item_a_section = False
    paragraphs = _paragraphs(prose_of(message.text))
    del paragraphs[_PASSAGES_AT_THE_START:-_PASSAGES_AT_THE_END]  # the point often follows a long paste
    for position, paragraph in enumerate(paragraphs):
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
        is_listed = bool(marker) or text.startswith("|")
        yield Passage(text, speaker, message, turn, position, heading, item.lower(), is_heading, is_listed)


def _paragraphs(prose: str) -> list[str]:
    """Split prose into paragraphs.

    A line begins one, unless the line before it was broken off in the middle of a sentence.
    """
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


def forget_passages() -> None:
    """Let go of the passages that are remembered, for a process that runs all day."""
    _passages_in.cache_clear()
    terms_of.cache_clear()
    names_said_in.cache_clear()
    _terms_of_token.cache_clear()
