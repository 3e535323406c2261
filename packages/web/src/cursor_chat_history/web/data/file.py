"""Where a shown file's lines come from. It is `why`'s own code, fitted to many lines and older versions."""

# MERGED linker.viewing.origins: Where a shown file's lines come from. It is `why`'s own code, fitted to many lines and older versions.
# MERGED linker.viewing.older_versions: A file as it was: the way back to it, and the reasons for its lines.
# MERGED linker.viewing.runs: A file's lines, in runs that one conversation wrote.

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import (
    NEIGHBOURS,
    BlamedLine,
    BlameLocation,
    blame,
    blame_in,
    with_neighbours,
)
from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import replacing_hunks
from cursor_chat_history.linker.git.log import describe, existing_commits
from cursor_chat_history.linker.teammates import SharedPart, shared_row
from cursor_chat_history.linker.why.lines import file_conversation, line_origins
from cursor_chat_history.linker.why.origins import LineWriters, Origin
from cursor_chat_history.linker.why.results import FileContext, FileConversation
from cursor_chat_history.linker.why.target import described_commits
from cursor_chat_history.linker.why.teammates import SharedWriters
from cursor_chat_history.store import InvalidInputError, Store
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.read.files import FileName, Involvement, match_file
from cursor_chat_history.store.words import storable
from cursor_chat_history.web.data.overview import Label, labels_of
from cursor_chat_history.web.data.projects import Project, ShownFile


def origins_of(
    store: Store, file: ShownFile, texts: list[str], start: int, end: int, *, follows_moves: bool = True
) -> dict[int, Origin]:
    """Give the origin of each line from `start` to `end`, by its number."""
    if not 1 <= start <= end <= len(texts):
        raise InvalidInputError(f"{file.path} has no lines {start}-{end}: it has {len(texts):,}.")
    writers = _ShownWriters(store, file, texts, follows_moves)
    return writers.origins(_blamed(file, texts, start, end), range(start, end + 1))


def _blamed(file: ShownFile, texts: list[str], start: int, end: int) -> list[BlamedLine]:
    if file.revision is None:
        located = Located(file.project.checkout, file.path) if file.project.git_dir else None
        return blame(file.location, located, texts, start, end)
    numbers = with_neighbours(start, end, len(texts))
    places = blame_in(file.project.git, file.revision, file.path, numbers)
    return [BlamedLine(number, texts[number - 1], places.get(number)) for number in numbers]


class _ShownWriters(LineWriters):
    """Following moved lines runs git a few times for each commit, so a first look goes without it."""

    def __init__(self, store: Store, file: ShownFile, texts: list[str], follows_moves: bool) -> None:
        git_dir = file.project.git_dir
        path = file.path if git_dir else None
        match = match_file(store, FileName(file.location, file.location, git_dir, path, exists=True))
        git = file.project.git if git_dir else None
        shared = SharedWriters.of(store, git, match.repository_key)
        super().__init__(store, git, match, path or file.location, texts, shared)
        self._follows_moves = follows_moves
        self._is_on_disk = file.revision is None

    def _guides_of_plain_lines(self, blamed: Sequence[BlamedLine]) -> dict[int, list[int]]:
        """Look only as far as a question about that line alone would, so that the two agree."""
        return {
            number: [guide for guide in guides if abs(guide - number) <= NEIGHBOURS]
            for number, guides in super()._guides_of_plain_lines(blamed).items()
        }

    def _trace(self, git: Git, origins: dict[int, Origin]) -> None:
        if self._follows_moves:
            super()._trace(git, origins)

    def _credit_rewriting(self, git: Git, blamed: list[BlamedLine], origins: dict[int, Origin]) -> None:
        if self._follows_moves and self._is_on_disk:  # it blames the file on disk
            super()._credit_rewriting(git, blamed, origins)


def explain_older_lines(store: Store, file: ShownFile, texts: list[str], start: int, end: int) -> FileContext:
    """Answer as `why` does for lines on disk."""
    origins = origins_of(store, file, texts, start, end)
    explained = line_origins(store, origins, texts)
    named = [name for origin in explained for name in (origin.commit_hash, *(origin.carried_by or ()))]
    commits = described_commits(store, file.project.checkout, list(dict.fromkeys(filter(None, named))))
    ids = [origin.conversation_id for origin in explained if origin.conversation_id and not origin.shared_by]
    ids += [name for commit in commits.values() for name in commit.conversation_ids]
    conversations = [file_conversation(store, Involvement(name)) for name in dict.fromkeys(ids)]
    shared = {origin.shared.conversation_id: origin.shared for origin in origins.values() if origin.shared}
    for part in shared.values():
        conversations.append(
            FileConversation(conversation=shared_row([part]), relevance="direct", edited=True)
        )
    return FileContext(
        file_path=file.path,
        lines=explained,
        conversations=conversations,
        commits=list(commits.values()),
        total_conversations=len(conversations),
    )


def place_before(project: Project, place: BlameLocation) -> BlameLocation | None:
    """Find where a line went in, in the version before its commit. None if the commit added the file."""
    (commit,) = describe(project.git, [place.commit_hash])
    changed = next((file for file in commit.files if file.path == place.path), None)
    if not commit.parents or (changed and changed.status == "A"):
        return None
    old_path = changed.old_path if changed else None
    return BlameLocation(commit.parents[0], old_path or place.path, _number_before(project, place))


def _number_before(project: Project, place: BlameLocation) -> int:
    """Give the line that it replaced, or else the one that it was put after."""
    growth = 0
    for hunk in replacing_hunks(project.git, place.commit_hash):
        if hunk.path != place.path:
            continue
        first_added = min(hunk.added) if hunk.added else min(hunk.removed) + growth
        if place.number in hunk.added:
            replaced = sorted(hunk.removed) or [first_added - growth - 1]
            return max(1, replaced[min(place.number - first_added, len(replaced) - 1)])
        if first_added > place.number:
            break
        growth += len(hunk.added) - len(hunk.removed)
    return max(1, place.number - growth)


def last_version(project: Project, path: str) -> str | None:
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


class Run(NamedTuple):
    start: int
    end: int
    writer: Label | None
    """None if none was found on this machine."""


def runs_of(store: Store, origins: Mapping[int, Origin]) -> list[Run]:
    labels = labels_of(store, {origin.edit.conversation_id for origin in origins.values() if origin.edit})
    for origin in origins.values():
        if origin.shared:
            labels.setdefault(origin.shared.conversation_id, shared_label(origin.shared))

    def writer_of(number: int) -> Label | None:
        work = origins[number].edit or origins[number].shared
        return labels.get(work.conversation_id) if work else None

    runs = []
    for writer, group in groupby(sorted(origins), key=writer_of):
        numbers = list(group)
        runs.append(Run(numbers[0], numbers[-1], writer))
    return runs


def shared_label(part: SharedPart) -> Label:
    return Label(part.conversation_id, None, part.agent, from_ms(part.time), part.shared_by)
