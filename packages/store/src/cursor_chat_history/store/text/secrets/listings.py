"""Secrets that are listed after a heading: the words of a recovery phrase, and a column of passwords."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span, values
from cursor_chat_history.store.text.secrets.randomness import is_random
from cursor_chat_history.store.text.secrets.screening import screen_by

_PHRASE_HEADING = (
    "mnemonic|seed|wallet|metamask|bip-?39|restore|(?:recovery|backup|secret)[ _-]?(?:phrase|words)"
    "|(?:12|24)[ -]words?"
)
# Twelve words of a sentence have one of these, and the lists that phrases are drawn from have none.
_JOINING_WORD = (
    r"(?:the|and|for|with|are|was|not|from|but|has|its|which|should|would|could|does|their|your)\b"
)
_WORD = rf"(?!{_JOINING_WORD})[a-z]{{3,8}}+\b"
_PHRASE = re.compile(rf"""(?:{_PHRASE_HEADING})[^\n]{{0,40}}?[\s"'`:=(]({_WORD}(?:,?[ ]{_WORD}){{11,23}})""")
_APP_PASSWORD = re.compile(r"pass[^\n]{0,30}?[ \"'`:=]((?:[a-z]{4}[ ]){3}[a-z]{4})(?![ ]?\w)")
_JOINED_WORDS = re.compile(
    r"""pass(?:word|phrase) is:? ["'`]?((?:[a-z]{3,12}+-){2,9}+[a-z]{3,12}+)(?![\w(/])"""
)
_may_have_words = screen_by(
    rf"(?:{_PHRASE_HEADING})[^\n]*\n?[^\n]*(?:[a-z]{{3,8}},? ){{11}}|pass[^\n]*(?:[a-z]{{4}} ){{3}}[a-z]{{4}}"
    "|pass(?:word|phrase) is"
)

_HEADING = r"[|,;\t(][ \x22`]*(?:password|passwd|passwort)[ \x22`]*(?:[|,;\t)]|\r?\n)"
_COLUMN = re.compile(_HEADING)
_SQL_VALUES = re.compile(r"[^()\n]{0,200}+\)?\s++values\s*+\(([^;]{0,1000}+)")
_SQL_STRING = re.compile(r"'([^']*+)'")
_ROW = re.compile(r"\n([^\n]{1,300}+)")
_may_have_column = screen_by(_HEADING)
_ON_THE_NEXT_LINE = re.compile(
    r"passwor[dt][^\n:]{0,40}+:[ *]{0,3}+\s{1,9}+(?:```\w{0,9}+\s{1,9}+)?(\S{6,64}+)\r?$", re.MULTILINE
)
_LONGEST_ROW = 300


def listed_spans(text: str, lowered: str) -> Iterator[Span]:
    if _may_have_words(lowered):
        yield from _phrases(text, lowered)
    if _may_have_column(lowered):
        yield from _columns(text, lowered)
    if "passwor" in lowered:
        for found in _ON_THE_NEXT_LINE.finditer(lowered):
            if values.is_password_shaped(text[found.start(1) : found.end(1)]):
                yield found.span(1)


def _phrases(text: str, lowered: str) -> Iterator[Span]:
    for found in _PHRASE.finditer(lowered):
        if text[found.start(1) : found.end(1)].islower():
            yield found.span(1)
    for found in _JOINED_WORDS.finditer(lowered):
        if not re.search(rf"\b{_JOINING_WORD}", found[1]) and not values.is_placeholder(found[1]):
            yield found.span(1)
    for found in _APP_PASSWORD.finditer(lowered):
        if is_random(found[1]):
            yield found.span(1)


def _columns(text: str, lowered: str) -> Iterator[Span]:
    read_up_to = 0
    for heading in _COLUMN.finditer(lowered):
        if heading.start() < read_up_to:
            continue
        inserted = _SQL_VALUES.match(lowered, heading.end() - 1)
        if inserted:
            cells = [found.span(1) for found in _SQL_STRING.finditer(lowered, *inserted.span(1))][1:]
        else:
            cells = _cells_below(text, heading)
        for start, end in cells:
            read_up_to = end
            if values.is_password_shaped(text[start:end]):
                yield start, end


def _cells_below(text: str, heading: re.Match[str]) -> list[Span]:
    """Give the column's cell in each row that has as many cells as the row of headings."""
    delimiter = heading[0][0]
    before = text[max(0, heading.start() - _LONGEST_ROW) : heading.start() + 1].rpartition("\n")[2]
    rest = text[heading.start() + 1 : heading.start() + _LONGEST_ROW].partition("\n")[0]
    column = before.count(delimiter)
    position = heading.start() + 1 + len(rest)
    cells = []
    while row := _ROW.match(text, position):
        parts = row[1].split(delimiter)
        if len(parts) != column + rest.count(delimiter) + 1:
            break
        value = parts[column].strip(" \r\"'`")
        start = row.start(1) + len(delimiter.join(parts[:column])) + 1 + parts[column].index(value)
        cells.append((start, start + len(value)))
        position = row.end()
    return cells
