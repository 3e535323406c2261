"""Reading which items of a list an answer asks for, and which it rules out.

A number can mean anything: "4 is intentional", "add 2 tests". So a clause is read only if every word of it
is known. A word that is missing here costs a hint, and does not make a wrong one.
"""

import re
from typing import NamedTuple

from cursor_chat_history.store.patterns import lazy_regex

_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_ORDINAL = lazy_regex(rf"\b(?:the )?({'|'.join(_ORDINALS)}) (?:one|option)\b")
_FIRST_FEW = lazy_regex(r"\b(?:the )?(?:first|top) (?=\d)")
_ITEM = r"(?<![\w.:/#-])#?(\d\d?)(?: ?(?:-|–|to|through) ?#?(\d\d?))?(?![\w/]|\.\d)|\boption ([a-f])\b"
_ITEMS = rf"(?:{_ITEM})(?:(?:[ ,+&]|and)+(?:{_ITEM}))*"
_THE_REST = r"(?:all|everything|rest|others|remaining|them|last)\b"
_OPENING = (
    r"(?:(?:yes|yeah|yep|ok|okay|sure|please|let'?s|i'd|i think|i prefer|can you|now|just|only|also"
    r"|do|fix|go|ahead|with|for|use|try|take|apply|address|implement|tackle"
    r"|option|item|issue|problem|step|task|phase)s?[ ,.!]+)*"
)
_CLOSING = r"(?: (?:please|thanks|only|too|first|for now|is better|is best|is the (?:right|best) \w+))*\??"
_ALL_BUT = r"(?:all|everything)(?: of \w+)?,? (?:but|except|other than)"
_NOT = rf"(?:not|don'?t|skip|ignore|leave out|except|{_ALL_BUT})"
_BREAK = r"[.;!\n]|,(?! except)|\b(?:and|then|but(?! #?\d| option))\b"
# A number that opens a line, as in "4. That is intended", belongs to what follows it.
_CLAUSE = lazy_regex(rf"{_BREAK}|((?:^\d+\. |{_ITEMS}|(?!{_BREAK}).)+)", re.MULTILINE)
_ASKS = lazy_regex(rf"{_OPENING}{_ITEMS}{_CLOSING}")
_RULES_OUT = lazy_regex(rf"{_OPENING}{_NOT} {_OPENING}(?:{_ITEMS}|(?:the )?{_THE_REST}){_CLOSING}")
_MAY_ASK_FOR_MORE = lazy_regex(rf"\d|\b{_THE_REST}|\bgo ahead\b")
_LONGEST_CHOICE = 200


class Picks(NamedTuple):
    """What an answer says of a list. Each set holds the numbers or letters of items."""

    mentioned: set[str]
    asked_for: set[str]
    ruled_out: set[str]
    is_complete: bool
    """No clause that was left unread seems to speak of the list."""


def picks_in(answer: str) -> Picks:
    """Read the clauses of an answer that are nothing but a choice, such as "fix 1-3" or "skip 2"."""
    words = answer.lower().replace("’", "'") if len(answer) < _LONGEST_CHOICE else ""
    words = _FIRST_FEW.sub("1-", _ORDINAL.sub(lambda found: _ORDINALS[found[1]], words))
    asked_for: set[str] = set()
    ruled_out: set[str] = set()
    is_complete = True
    for found in _CLAUSE.finditer(words):
        clause = (found[1] or "").strip()
        before = words[: found.start()]
        # A bare number may go on from words that were not read.
        is_stray = clause.lstrip("#")[:1].isdigit() and not re.fullmatch(_OPENING, before)
        if _ASKS.fullmatch(clause) and not is_stray:
            asked_for |= _items_in(clause)
        elif _RULES_OUT.fullmatch(clause):
            ruled_out |= _items_in(clause)
        elif _MAY_ASK_FOR_MORE.search(clause):
            is_complete = False
    return Picks(_items_in(words), asked_for - ruled_out, ruled_out, is_complete)


def _items_in(words: str) -> set[str]:
    items: set[str] = set()
    for first, last, letter in re.findall(_ITEM, words):
        items.update([letter] if letter else map(str, range(int(first), int(last or first) + 1)))
    return items
