"""Taking from a commit's body what a pull request needs: how it opens, in whole paragraphs and lists."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from cursor_chat_history.linker.reasons.model import fitted_model
from cursor_chat_history.linker.reasons.passages import passages_of_commit
from cursor_chat_history.linker.reasons.quotes import sentences_of, sentences_with
from cursor_chat_history.linker.why.results import BodyPart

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
_ALWAYS_TOLD = re.compile(
    r"BREAKING[ -]CHANGE|(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #\d", re.IGNORECASE
)


def parts_of(body: str, room: int) -> list[BodyPart]:
    """Give a body's first section, and those after it that fit in so many characters.

    A fault comes with the section after it, which tells how it was mended.
    A breaking change, and the issues that it closes, are told wherever they stand.
    """
    sections = _with_labelled_together(_sections(_CODE_OR_TABLE.split(_with_flat_lists(body))[0]))
    if not sections:
        return []
    opening = sections[0][-1]
    is_fault = isinstance(opening, str) and fitted_model().wording(opening).states_fault >= _LIKELY
    parts: list[BodyPart] = []
    for number, section in enumerate(sections):
        room -= sum(len("".join(part)) for part in section)
        if room >= 0 or number < (2 if is_fault else 1) or _ALWAYS_TOLD.match("".join(section[0])):
            parts += section
    return parts


def opening_of(body: str) -> str:
    """Give the first sentences of a commit's body. Empty if it opens with a list, whose items stand apart."""
    paragraph = _LIST_ITEM.split(body.strip().partition("\n\n")[0])[0]
    if all(passage.is_heading for passage in passages_of_commit(paragraph)):  # or it is only trailers
        return ""
    return _without_lead_in(_first_sentences(" ".join(paragraph.split())))


def _sections(body: str) -> Iterator[list[BodyPart]]:
    """Cut a body into paragraphs and lists. A list comes with the paragraph that leads in to it."""
    passages = [
        one for one in passages_of_commit(body) if not (one.is_heading or _BOOKKEEPING.match(one.text))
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


def _first_sentences(paragraph: str) -> str:
    return sentences_with(paragraph, lambda run: 0)


def _without_lead_in(paragraph: str) -> str:
    return " ".join(sentences_of(paragraph)[:-1]) if paragraph.endswith(":") else paragraph
