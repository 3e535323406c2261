"""Which lines a turn's edits changed in the end, and how much those of each kind of file count."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cursor_chat_history.linker.observations.turns import TurnEdit

READ_CHARACTERS = 30_000
_COMMENT_OR_IMPORT = re.compile(r"""//|/\*|\* |# |<!--|\{/\*|-- |(?:import|from|using) |"[\w./-]+"$|\W*$""")
_TEST_NAME = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|e2e)(?:[/_.-]|$)|[a-z]Tests?\.")


def cancel_out(edits: Sequence[TurnEdit]) -> bool:
    """Tell whether later edits took back all that earlier ones did, as after a trial."""
    by_file = ([edit for edit in edits if edit.file == file] for file in {edit.file for edit in edits})
    return any(map(lines_gained, edits)) and not any(map(changed_lines, by_file))


def importance(location: str) -> float:
    """Tell how much a line of this file counts. Tests and prose usually follow a change that is elsewhere."""
    return 0.2 if is_test(location) or is_prose(location) else 1


def is_code(line: str) -> bool:
    """Tell whether a line is more than a comment, an import or a bracket."""
    return not _COMMENT_OR_IMPORT.match(line)


def is_test(location: str) -> bool:
    return bool(_TEST_NAME.search("/".join(location.split("/")[-2:])))


def is_prose(location: str) -> bool:
    return location.endswith((".md", ".mdx", ".rst", ".txt"))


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
