"""Which lines a turn's edits changed in the end."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cursor_chat_history.linker.file_kinds import is_comment
from cursor_chat_history.linker.observations.turns import TurnEdit

READ_CHARACTERS = 30_000
_IMPORT_OR_BRACKET = re.compile(r"""(?:import|from|using) |"[\w./-]+"$|\W*$""")


def cancel_out(edits: Sequence[TurnEdit]) -> bool:
    """Tell whether later edits took back all that earlier ones did, as after a trial."""
    by_file = ([edit for edit in edits if edit.file == file] for file in {edit.file for edit in edits})
    return any(map(lines_gained, edits)) and not any(map(changed_lines, by_file))


def does_something(line: str) -> bool:
    """Tell whether a line is more than a comment, an import or a bracket."""
    return not (is_comment(line) or _IMPORT_OR_BRACKET.match(line))


# Each of a turn's folders asks about the edits of all the others.
@lru_cache(maxsize=512)
def lines_gained(edit: TurnEdit) -> dict[str, int]:
    """Count the lines that an edit changed. Those that it removed count below zero."""
    counts = Counter(map(str.strip, edit.added[:READ_CHARACTERS].split("\n")))
    counts.subtract(map(str.strip, edit.removed[:READ_CHARACTERS].split("\n")))
    return {line: count for line, count in counts.items() if line and count}


def changed_lines(edits: Iterable[TurnEdit]) -> dict[str, int]:
    """Count the lines that edits changed in the end. Those that they removed count below zero."""
    counts: Counter[str] = Counter()
    for edit in edits:
        counts.update(lines_gained(edit))
    return {line: count for line, count in counts.items() if count}
