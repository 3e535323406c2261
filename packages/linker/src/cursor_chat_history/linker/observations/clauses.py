"""Shortening a sentence to a title, without leaving it cut off."""

from cursor_chat_history.store.patterns import lazy_regex

MAX_LENGTH = 100

_SHORTEST_CUT = 20
_ASIDE = lazy_regex(r" \([^()]*\)")
_LONG_PATH = lazy_regex(r"(?<![\w./\[\]-])(?:[\w.\[\]-]++/){2,}+(?=[\w-]+\.\w)")
_CLAUSE_BREAK = lazy_regex(
    r" [—–-] |[;:] |, (?=and |but |\w+ing )| (?:so|which|because|instead|rather than|while|since) "
    r"| by \w+ing | to (?:avoid|prevent|ensure|match|keep|make|allow) "
)
_LEADS_ON = lazy_regex(
    r" (?:[—–-](?: \w+){1,4}|(?:that|which)(?: \w+){0,3}|to(?: \w+)?"
    r"|(?:with|by|as|for) (?:these|this|the following|follows)(?: \w+)?)\Z"
)
_HANGS = lazy_regex(
    r"\b(?:that|which|to|the|an?|of|with|and|or|by|for|from|into|in|at|as|is|are|now|also"
    r"|ensure|verify|explain|use|include|add)\Z"
    r"|\bthat \w+\Z|^(?:So|And|But|Because|Which)\b|(?:…|\.\.|[→=—–-])\Z"
)
# The first half of a pair, with no second.
_HALF = lazy_regex(
    r"\b(?i:replaced|swapped) (?!.* (?:with|by|for) )|\bbetween (?!.* and )"
    r"|\b[Mm]oved (?!.* (?:to|into|out|from|→) )"
    r"|^(?:Changed|Updated|Renamed|Moved|Switched|Converted)\b.*? from (?!.* (?:to|into|→) )"
)


def whole_clause(text: str, room: int = MAX_LENGTH) -> str | None:
    """Give as much as fits and still reads as a sentence. None if it would have to end in the middle."""
    text = " ".join(text.split())
    if text.endswith(":"):  # it leads into a list or into code
        text = _LEADS_ON.sub("", text[:-1])
    text = text.rstrip(".:!, ✅✓")
    if len(text) > room:
        text = _LONG_PATH.sub("", _ASIDE.sub("", text))
    if len(text) <= room:
        return text if _is_whole(text) else None
    breaks = _CLAUSE_BREAK.finditer(text, _SHORTEST_CUT, room + 20)
    ends = [found.start() for found in breaks if not _ends_list(text, found.start())]
    clauses = (text[:end].rstrip(",") for end in ends if end <= room)
    return next((clause for clause in clauses if _is_whole(clause) and not _HALF.search(clause)), None)


def _ends_list(text: str, index: int) -> bool:
    """Tell whether the last item of "a, b, and c" begins here."""
    return text.startswith(", and ", index) and ", " in text[:index]


def _is_whole(clause: str) -> bool:
    is_balanced = all(clause.count(left) == clause.count(right) for left, right in ("()", "{}", "[]"))
    return is_balanced and clause.count('"') % 2 == 0 and not _HANGS.search(clause)
