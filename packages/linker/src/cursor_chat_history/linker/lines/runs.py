"""The lines that a commit adds, with the edit behind each, just as `why` would name it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import BlamedLine, Place
from cursor_chat_history.linker.lines.writers import CommitWriters, LineWriters
from cursor_chat_history.store import Store
from cursor_chat_history.store.links import FileAction, FileMatch
from cursor_chat_history.store.text import is_distinctive


class Written(NamedTuple):
    edit: FileAction
    numbers: list[int]
    """As the commit has the file."""


def written_in(store: Store, commit_hash: str, path: str, added: Mapping[int, str]) -> list[Written]:
    texts = [added.get(number, "") for number in range(1, max(added, default=0) + 1)]
    writers = LineWriters(store, None, FileMatch({}, {}, None), path, texts)
    numbers: dict[FileAction, list[int]] = defaultdict(list)
    for run in consecutive(sorted(added)):
        blamed = [BlamedLine(number, added[number], Place(commit_hash, path, number)) for number in run]
        for number, origin in writers.origins(blamed).items():
            if origin.edit:
                numbers[origin.edit].append(number)
    return [Written(edit, sorted(own)) for edit, own in numbers.items()]


def moved_in(
    store: Store, commit_hash: str, path: str, added: Mapping[int, str], written: Sequence[Written]
) -> list[Written]:
    """Give the edits that only moved or indented some of the other lines."""
    writers = CommitWriters(store, commit_hash, path)
    taken = {number for own in written for number in own.numbers}
    numbers: dict[FileAction, list[int]] = defaultdict(list)
    for number, text in added.items():
        edit = writers.of_rewritten(text) if number not in taken and is_distinctive(text) else None
        if edit:
            numbers[edit].append(number)
    return [Written(edit, own) for edit, own in numbers.items()]


def consecutive(numbers: list[int]) -> list[list[int]]:
    """Split rising numbers where they jump."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in run] for _, run in runs]
