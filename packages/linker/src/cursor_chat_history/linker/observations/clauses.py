"""Shortening a sentence to a title, without leaving it cut off."""

from cursor_chat_history.store.patterns import lazy_regex

MAX_LENGTH = 100

_SHORTEST_CUT = 20
_ASIDE = lazy_regex(r" \([^()]*\)")
_CLAUSE_BREAK = lazy_regex(
    r" [—–-] |[;:] |, (?=but |\w+ing )| (?:so|which|because|instead|rather than|while|since) "
    r"| by \w+ing | to (?:avoid|prevent|ensure|match|keep|make|allow) "
)
_DETAIL = lazy_regex(r" (?:that|with|using|for|in|(?:even )?when) ")
_HANGS = lazy_regex(
    r"\b(?:that|which|to|the|an?|of|with|and|or|by|for|from|into|in|at|as|is|are|now|also"
    r"|ensure|verify|explain|use|include|add)\Z"
    r"|\bthat \w+\Z|^(?:So|And|But|Because|Which)\b|(?:…|\.\.|[→=—–-])\Z"
)


def whole_clause(text: str, room: int = MAX_LENGTH) -> str | None:
    """Give as much as fits and still reads as a sentence. None if it would have to end in the middle."""
    text = " ".join(text.split())
    text = text.rstrip(".:!, ✅✓")
    if len(text) > room:
        text = _ASIDE.sub("", text)
    if len(text) <= room:
        return text if _is_whole(text) else None
    breaks = _CLAUSE_BREAK.finditer(text, _SHORTEST_CUT, room + 20)
    clauses = (text[: found.start()].rstrip(",") for found in breaks if found.start() <= room)
    return next(filter(_is_whole, clauses), None)


def without_details(description: str, room: int) -> str:
    """Cut the phrases that do not fit off a description's end. What is left of it is still true."""
    ends = [found.start() for found in _DETAIL.finditer(description, _SHORTEST_CUT)]
    return description[: max((end for end in ends if end <= room), default=0)]


def _is_whole(clause: str) -> bool:
    is_balanced = all(clause.count(left) == clause.count(right) for left, right in ("()", "{}", "[]"))
    return is_balanced and clause.count('"') % 2 == 0 and not _HANGS.search(clause)
