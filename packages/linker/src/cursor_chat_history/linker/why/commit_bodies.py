"""Taking from a commit's body what a pull request needs: how it opens, in whole paragraphs and lists."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise, takewhile

from cursor_chat_history.linker.reasons.model import fitted_model
from cursor_chat_history.linker.reasons.passages import passages_of_commit
from cursor_chat_history.linker.reasons.quotes import sentences_of, sentences_with
from cursor_chat_history.linker.why.branch_commits import ANSWERS_A_REVIEW, BREAKS_OR_CLOSES
from cursor_chat_history.linker.why.results import BodyPart

_ROOM = 1000
_ROOM_FOR_A_GIST = 400
_MOST_ITEMS = 10
_LONGEST_LABEL = 50
_LIKELY = 0.5
_LONGEST_PARAGRAPH = 800
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+•]|\d+[.)]) ", re.MULTILINE)
_CODE_OR_TABLE = re.compile(
    r"^[ \t]*(?:```|\|)|(?:\n|(?<=:))\n(?: {2,}|\t)(?![-*+•] |\d+[.)] )\S", re.MULTILINE
)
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
_REVIEW_LABEL = re.compile(r"^[^:.]*:\s*")


def parts_of(body: str, holds: Callable[[str], bool]) -> list[BodyPart]:
    """Give a body's first section and the next that fit, in the sentences of which `holds` is true.

    A fault comes with the section after it, which tells how it was mended.
    A breaking change, and the issues that it closes, are told wherever they stand.
    """
    sections = _with_labelled_together(_sections(body, holds))
    if not sections:
        return []
    opening = sections[0][-1]
    is_fault = isinstance(opening, str) and fitted_model().wording(opening).states_fault >= _LIKELY
    parts: list[BodyPart] = []
    room = _ROOM
    for number, section in enumerate(sections):
        room -= _length_of(section)
        if room >= 0 or number < (2 if is_fault else 1) or _is_always_told(section):
            parts += section
    return parts


def gist_of(body: str, holds: Callable[[str], bool]) -> list[BodyPart]:
    """Give how a body opens, short enough for an item of a list, and what is told wherever it stands."""
    sections = list(_sections(body, holds))
    if not sections:
        return []
    first, *others = sections
    *lead_in, last = first
    gist = _first_sentences(last) if isinstance(last, str) else _first_items(last)
    return [*lead_in, gist, *(part for section in others if _is_always_told(section) for part in section)]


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


def _what_holds(text: str, holds: Callable[[str], bool]) -> str:
    """Cut a paragraph off at its first sentence that no longer holds, since the rest may lean on that."""
    sentences = sentences_of(_REVIEW_LABEL.sub("", text) if ANSWERS_A_REVIEW.match(text) else text)
    return " ".join(one for one in takewhile(holds, sentences) if not ANSWERS_A_REVIEW.search(one))


def _sections(body: str, holds: Callable[[str], bool]) -> Iterator[list[BodyPart]]:
    """Cut a body into paragraphs and lists. A list comes with the paragraph that leads in to it."""
    passages = [
        replace(one, text=text)
        for one in passages_of_commit(_CODE_OR_TABLE.split(_with_lines_apart(_with_flat_lists(body)))[0])
        if not (one.is_heading or _BOOKKEEPING.match(one.text)) and (text := _what_holds(one.text, holds))
    ]
    lead_in: list[BodyPart] = []
    for is_listed, run in groupby(passages, key=lambda passage: passage.is_listed):
        texts = [passage.text for passage in run]
        if is_listed:
            left = len(texts) - _MOST_ITEMS
            yield [*lead_in, [*texts[:_MOST_ITEMS], f"and {left} more"] if left > 1 else texts]
            continue
        leads_in = texts[-1].endswith(":") and texts[-1] != passages[-1].text
        lead_in = [texts.pop()] if leads_in else []
        for text in filter(None, map(_without_lead_in, texts)):
            yield [text if len(text) <= _LONGEST_PARAGRAPH else _first_sentences(text)]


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


def _first_items(items: list[str]) -> list[str]:
    fitting = sum(total <= _ROOM_FOR_A_GIST for total in accumulate(map(len, items)))
    return items[:fitting] or [_first_sentences(items[0])]


def _first_sentences(paragraph: str) -> str:
    return sentences_with(paragraph, lambda run: 0)


def _without_lead_in(paragraph: str) -> str:
    return " ".join(sentences_of(paragraph)[:-1]) if paragraph.endswith(":") else paragraph
