"""Taking from a commit's body what a pull request has room for, in whole paragraphs and lists."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise, takewhile

from cursor_chat_history.linker.reasons.passages import passages_of_commit
from cursor_chat_history.linker.reasons.quotes import sentences_of, sentences_with
from cursor_chat_history.linker.why.branch_commits import BREAKS_OR_CLOSES
from cursor_chat_history.linker.why.results import BodyPart

_LONGEST_LABEL = 50
_LONGEST_OPENING = 800
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+•]|\d+[.)]) ", re.MULTILINE)
_CODE_OR_TABLE = re.compile(
    r"^[ \t]*(?:```|\|)|(?:\n|(?<=:))\n(?: {2,}|\t)(?![-*+•] |\d+[.)] )\S", re.MULTILINE
)
_UNDERLINED = re.compile(r"^(\w.*)\n(?:-{3,}|={3,})$", re.MULTILINE)
_BOOKKEEPING = re.compile(
    r"\W*(?:generated with|made with|cherry picked from|https?://\S+$|[\w ]*tests (?:now |still )?pass\W*$)",
    re.IGNORECASE,
)
_NARROWEST_WRAP = 60
_WIDEST_WRAP = 80
_RAGGEDNESS = 10
_LABEL = re.compile(r"[A-Z][\w -]{1,30}: ")
_OPENING_WORD = re.compile(r"[A-Z][a-z]+(?=[ :])")
_BREAKS_OFF = re.compile(r"(?:[.,;:!?—-]|\b(?:an?|the|and|or|of|to|in|on|by|for|with|from|as|is|that|when))$")


def parts_of(body: str, room: float, is_outdated: Callable[[str], bool]) -> list[BodyPart]:
    """Give a body's first sections that fit in `room` characters, without their outdated sentences.

    An opening paragraph is given whatever the room. A list is given whole or not at all, and one that
    opens the body may take twice the room.
    A breaking change, and the issues that it closes, are told wherever they stand.
    """
    parts: list[BodyPart] = []
    left = room
    for number, section in enumerate(_with_labelled_together(_sections(body, is_outdated))):
        left -= _length_of(section)
        if left >= 0 or _is_always_told(section) or (number == 0 and _length_of(section) <= 2 * room):
            parts += section
        elif number == 0 and isinstance(opening := section[-1], str):
            parts.append(opening if len(opening) <= _LONGEST_OPENING else _first_sentences(opening))
    return parts


def opening_of(body: str) -> str:
    """Give the first sentences of a commit's body. Empty if it opens with a list, whose items stand apart."""
    paragraph = _LIST_ITEM.split(body.strip().partition("\n\n")[0])[0]
    if all(passage.is_heading for passage in passages_of_commit(paragraph)):  # or it is only trailers
        return ""
    return _without_lead_in(_first_sentences(" ".join(paragraph.split())))


def _is_always_told(section: list[BodyPart]) -> bool:
    return bool(BREAKS_OR_CLOSES.match("".join(section[0])))


def _length_of(section: list[BodyPart]) -> int:
    return sum(len("".join(part)) for part in section)


def _what_holds(text: str, is_outdated: Callable[[str], bool]) -> str:
    """Cut a paragraph off at its first sentence that no longer holds, since the rest may lean on that."""
    return " ".join(takewhile(lambda sentence: not is_outdated(sentence), sentences_of(text)))


def _sections(body: str, is_outdated: Callable[[str], bool]) -> Iterator[list[BodyPart]]:
    """Cut a body into paragraphs and lists. A list comes with the paragraph that leads in to it."""
    passages = [
        replace(one, text=text)
        for one in passages_of_commit(_prose_of(body))
        if not (one.is_heading or _BOOKKEEPING.match(one.text))
        and (text := _what_holds(one.text, is_outdated))
    ]
    lead_in: list[BodyPart] = []
    for is_listed, run in groupby(passages, key=lambda passage: passage.is_listed):
        texts = [passage.text for passage in run]
        if is_listed:
            yield [*lead_in, texts]
            continue
        leads_in = texts[-1].endswith(":") and texts[-1] != passages[-1].text
        lead_in = [texts.pop()] if leads_in else []
        for text in filter(None, map(_without_lead_in, texts)):
            yield [text]


def _prose_of(body: str) -> str:
    """Give a body up to its first code or table, since the rest may lean on that, and what is always told."""
    body = _UNDERLINED.sub(r"# \1\n", body)
    prose, *rest = _CODE_OR_TABLE.split(_with_lines_apart(_with_flat_lists(body)), maxsplit=1)
    if rest and prose.endswith(":") and len(sentences_of(prose)) == 1:
        prose += " …"  # or it would go as a mere lead-in, and leave nothing
    always = filter(BREAKS_OR_CLOSES.match, "".join(rest).split("\n\n"))
    return "\n\n".join([prose, *always])


def _with_labelled_together(sections: Iterable[list[BodyPart]]) -> list[list[BodyPart]]:
    """Make one section of neighbouring lists that each have a label. One alone would pass for the whole."""
    joined: list[list[BodyPart]] = []
    for is_labelled, run in groupby(sections, key=lambda one: len(one) > 1 and len(one[0]) <= _LONGEST_LABEL):
        neighbours = list(run)
        joined += [list(chain.from_iterable(neighbours))] if is_labelled else neighbours
    return joined


def _with_flat_lists(body: str) -> str:
    """Put each item of a list on one line, together with the items that stand under it."""
    lines: list[str] = []
    item_indent = None
    for line in body.splitlines():
        indent = len(line) - len(line.lstrip())
        is_item = _LIST_ITEM.match(line)
        if item_indent is not None and line.strip() and indent > item_indent:
            is_next = is_item and not lines[-1].endswith((":", ".", ",", ";"))
            lines[-1] += ("; " if is_next else " ") + _LIST_ITEM.sub("", line).strip()
        else:
            item_indent = indent if is_item else None
            lines.append(line.rstrip())
    return "\n".join(lines)


def _with_lines_apart(body: str) -> str:
    """Put a blank line after each line that its author ended, and that would run on into the next."""
    lines = body.splitlines()
    width = min(max([_NARROWEST_WRAP, *map(len, lines)]), _WIDEST_WRAP)
    for number, (line, following) in enumerate(pairwise(tuple(lines))):
        word = _OPENING_WORD.match(following)
        if not (line and word) or _BREAKS_OFF.search(line):
            continue
        is_wrapped = width - _RAGGEDNESS < len(line) + len(word[0]) and len(line) <= _WIDEST_WRAP
        if (
            not is_wrapped
            or _LABEL.match(following)
            or (_LABEL.match(line) and len(following) > _WIDEST_WRAP)
        ):
            lines[number] += "\n"
    return "\n".join(lines)


def _first_sentences(paragraph: str) -> str:
    return sentences_with(paragraph, lambda run: 0)


def _without_lead_in(paragraph: str) -> str:
    return " ".join(sentences_of(paragraph)[:-1]) if paragraph.endswith(":") else paragraph
