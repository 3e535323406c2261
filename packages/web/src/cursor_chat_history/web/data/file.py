"""Who wrote a shown file's lines, in runs.

The writers and their reasons come from `why`'s own code.
"""

import os
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import NEIGHBOURS
from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.log import existing_commits
from cursor_chat_history.linker.teammates import SharedPart
from cursor_chat_history.linker.tracing.checkout_files import FileVersion
from cursor_chat_history.linker.tracing.line_writers import Attribution
from cursor_chat_history.linker.why.file import FileQuestion
from cursor_chat_history.linker.why.results import FileContext
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.read.files import FileName
from cursor_chat_history.store.words import storable
from cursor_chat_history.web.data.overview import Label, labels_of
from cursor_chat_history.web.data.projects import FileListing, Project, ShownFile


class LineRun(NamedTuple):
    """Neighbouring lines that one conversation wrote."""

    start: int
    end: int
    writer: Label | None
    """None if no writer was found on this machine."""


def attribute_lines(
    store: Store, file: ShownFile, texts: list[str], start: int, end: int, *, follows_moves: bool = True
) -> dict[int, Attribution]:
    """Find who wrote each line from `start` to `end`, by its number."""
    _check_lines(file, texts, start, end)
    version = FileVersion(texts, file.revision)
    # Look only as far as a question about one line alone would, so that the two agree.
    return _question(store, file).attribute(
        version, start, end, follows_moves=follows_moves, neighbours=NEIGHBOURS
    )


def explain_older_lines(store: Store, file: ShownFile, texts: list[str], start: int, end: int) -> FileContext:
    """Give `why`'s answer for lines of the file as a commit has it."""
    _check_lines(file, texts, start, end)
    version = FileVersion(texts, file.revision)
    question = _question(store, file)
    return question.explain(version, question.attribute(version, start, end, neighbours=NEIGHBOURS))


def runs_of(
    store: Store, file: ShownFile, texts: list[str], start: int, end: int, *, follows_moves: bool
) -> list[LineRun]:
    """Group lines into runs by their writer. It is much quicker without following those that moved."""
    attributions = attribute_lines(store, file, texts, start, end, follows_moves=follows_moves)
    labels = labels_of(
        store, {attribution.edit.conversation_id for attribution in attributions.values() if attribution.edit}
    )
    for attribution in attributions.values():
        if attribution.shared:
            labels.setdefault(attribution.shared.conversation_id, shared_label(attribution.shared))

    def writer_of(number: int) -> Label | None:
        work = attributions[number].edit or attributions[number].shared
        return labels.get(work.conversation_id) if work else None

    runs = []
    for writer, group in groupby(sorted(attributions), key=writer_of):
        numbers = list(group)
        runs.append(LineRun(numbers[0], numbers[-1], writer))
    return runs


def shared_label(part: SharedPart) -> Label:
    """Label a teammate's conversation by one of its parts."""
    return Label(part.conversation_id, None, part.agent, from_ms(part.time), part.shared_by)


def file_or_last_version(store: Store, project: Project, path: str) -> ShownFile:
    """Give the file on disk or, if it has been deleted, the last version that was committed."""
    listing = FileListing(store, project)
    if listing.has(path) and os.path.lexists(f"{project.top}/{path}"):
        return ShownFile(project, path, None)
    return FileListing(store, project, _last_version(project, path)).file(path)


def _last_version(project: Project, path: str) -> str | None:
    """Give the last commit in HEAD's history that still had a file which is gone."""
    is_plain = path == storable(path) and not {"", ".", ".."}.intersection(path.split("/"))
    if project.git_dir is None or not is_plain:
        return None
    git = project.git
    for head in existing_commits(git, ["HEAD"]):
        deletion_and_parents = git.text("rev-list", "-1", "--parents", head, "--", path).split()
        for revision in (head, *deletion_and_parents[1:]):
            if git.text("ls-tree", revision, "--", path):
                return revision
    return None


def _check_lines(file: ShownFile, texts: list[str], start: int, end: int) -> None:
    if not 1 <= start <= end <= len(texts):
        raise InvalidInputError(f"{file.path} has no lines {start}-{end}: it has {len(texts):,}.")


def _question(store: Store, file: ShownFile) -> FileQuestion:
    """Ask about a file as its project has it, whatever is at that path on disk now."""
    git_dir = file.project.git_dir
    if git_dir is None:
        return FileQuestion(store, FileName(file.location, file.location, exists=True))
    name = FileName(file.location, file.location, git_dir, file.path, exists=True)
    return FileQuestion(store, name, located=Located(file.project.checkout, file.path))
