"""Finding the whole lines of a replacement that gives only what differs, such as `30` and `95`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from cursor_chat_history.store.code_lines import lines_of

_MOST_PLACES = 5000
_LONGEST_LINE = 2000


def as_whole_lines(
    old: str, new: str, text: str, earlier_texts: Iterable[str], *, is_latest: bool
) -> tuple[str, str]:
    """Widen a replacement to the lines that it changed. It stays as it is if those cannot be told.

    `text` is the file now, and `earlier_texts` are its versions that may be from before the replacement.
    `is_latest` says that nothing has changed the file since.
    """
    places = set(_surroundings(new, text))
    if not (old or new) or places == {("", "")} or _are_whole_lines(old, new, text):
        return old, new
    if is_latest and len(places) == 1:
        return _widened(old, new, places)
    present = set(lines_of(text))
    for earlier in earlier_texts:
        former = set(lines_of(earlier))
        changed = {place for place in places if not _is_among(new, place, former)}
        fitting = {
            place
            for place in changed or _surroundings(old, earlier)
            if _is_among(old, place, former) and _is_among(new, place, present)
            if not _is_among(new, place, former)
        }
        if fitting:
            return _widened(old, new, fitting)
        if is_latest and changed:  # the line was itself written since that version
            return _widened(old, new, changed)
    return old, new


def _are_whole_lines(old: str, new: str, text: str) -> bool:
    return new.endswith("\n") and old[-1:] in ("", "\n") and f"\n{new}" in f"\n{text}"


def _surroundings(part: str, text: str) -> Iterator[tuple[str, str]]:
    """Give the rest of the line, before and after, at each place where a text has this part."""
    if not part:
        return
    for found in islice(re.finditer(f"(?={re.escape(part)})", text), _MOST_PLACES):
        start = found.start()
        end = start + len(part)
        before = text[max(start - _LONGEST_LINE, 0) : start].rpartition("\n")[2]
        after = text[end : end + _LONGEST_LINE].partition("\n")[0]
        if len(before) + len(after) < _LONGEST_LINE:
            yield before, after


def _is_among(part: str, place: tuple[str, str], lines: set[str]) -> bool:
    before, after = place
    return lines.issuperset(lines_of(before + part + after))


def _widened(old: str, new: str, places: set[tuple[str, str]]) -> tuple[str, str]:
    """Give the replacement with the rest of its lines, unless those differ from place to place."""
    results = {(f"{before}{old}{after}\n", f"{before}{new}{after}\n") for before, after in places}
    return results.pop() if len(results) == 1 else (old, new)
