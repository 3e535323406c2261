"""Finding the edits behind lines that have no commit to look up, by weighing them as a commit's would be.

They are not committed yet, or are older than the commit at which a shallow or partial clone ends.
"""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.git.blame import committed_lines, read_lines
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import in_history
from cursor_chat_history.linker.linking.evidence import (
    CLOCK_SLACK_MS,
    SURE_LINES,
    EarlierChange,
    FileCase,
    carried_into,
    is_import,
    writers,
)
from cursor_chat_history.linker.linking.moved_lines import MovedLines, with_restored_lines
from cursor_chat_history.linker.linking.queries import LinkedLines, last_deletion, lines_of_files
from cursor_chat_history.linker.tracing.moves import ON_DISK, MoveTracer
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.dates import END_OF_TIME_MS
from cursor_chat_history.store.read.edits import IS_OWN, FileAction, edits_where
from cursor_chat_history.store.read.files import FileMatch
from cursor_chat_history.store.sqlite import Database, Sql

_EDITS_TRIED = 200
_EDITS_TRIED_BEFORE_A_CUT = 2000


class Writer(NamedTuple):
    """The edit behind a line."""

    edit: FileAction
    wrote_as: str | None = None
    """The line as the edit has it, if it was adjusted before the commit."""


WritersByLine: TypeAlias = dict[str, Writer]
"""By the line without its layout."""


def uncommitted_writers(
    store: Database,
    git: Git | None,
    match: FileMatch,
    path: str,
    on_disk: Sequence[str],
    moves: MoveTracer | None,
) -> WritersByLine:
    """Give the edit behind each distinctive line that the last commit lacks."""
    committed = committed_lines(git, "HEAD", path) if git else []
    new = Counter(on_disk) - Counter(committed)
    if not new:
        return {}
    added = "\n".join(line for line in on_disk if line in new)
    removed = "\n".join(Counter(committed) - Counter(on_disk))
    diff = Lines.in_file(path, added, removed)
    own_files = [key for key, is_direct in match.files.items() if is_direct]
    edits = latest_edits(store, own_files, limit=_EDITS_TRIED)
    if match.repository_key and not committed:
        unexplained = diff.added.distinctive.difference(*(edit.lines.added.all for edit in edits))
        others = _uncommitted_edits(store, match.repository_key, own_files) if unexplained else []
        edits += _moved_here(path, unexplained, others)
    linked = lines_of_files(store, match.repository_key, [path]) if match.repository_key else []
    earlier = [
        EarlierChange(lines.committed_at, Lines.in_file(path, "\n".join(committed), ""))
        for lines in linked[-1:]
    ]
    file = FileCase(path, False, diff, edits, earlier, is_new=not committed)
    if git and match.repository_key and edits:
        moves = moves or MoveTracer(git)
        moves.note_on_disk(path, on_disk)
        texts_at = partial(moves.texts_of, path=path)
        elsewhere = partial(moves.changes_on_disk, other_than=path)
        edits, moved = MovedLines(store, match.repository_key).completed(diff, edits, elsewhere)
        lost = []
        for time, revision in _versions_with(store, git, match.repository_key, file, linked):
            text = "\n".join(texts_at(revision))
            earlier.append(EarlierChange(time, Lines.in_file(path, text, "")))
            lost.append(EarlierChange(time, Lines.in_file(path, "\n".join(committed), text), revision))
        file = replace(file, actions=edits, earlier=earlier, moved=moved)
        file = with_restored_lines(file, lost, ON_DISK, texts_at)
    seen = [edit.seen_against(added, removed) for edit in edits]
    return _weigh(replace(file, actions=seen), END_OF_TIME_MS)


def writers_before_cut(
    store: Database, match: FileMatch, commit_hash: str, committed_at: int, path: str, texts: Sequence[str]
) -> WritersByLine:
    """Give the edit behind each distinctive line of a file, as the commit at which a clone ends has it.

    The edit may have been made in any clone that has that commit.
    """
    condition = Sql(
        f"""{IS_OWN} AND path IN :paths AND (undated OR time <= :until) AND +files.repository_key IN (
            SELECT :repository
            UNION
            SELECT repository_key FROM commits CROSS JOIN repository_commits ON commit_key = commits.key
            WHERE commit_hash = :hash)""",
        paths=[path, *match.paths],
        until=committed_at + CLOCK_SLACK_MS,
        repository=match.repository_key,
        hash=commit_hash,
    )
    text = "\n".join(texts)
    edits = edits_where(store, condition, newest_first=True, limit=_EDITS_TRIED_BEFORE_A_CUT)
    file = FileCase(path, False, Lines.in_file(path, text, ""), [edit.seen_against(text) for edit in edits])
    # Nothing tells a line that was adjusted before its commit from one that a later commit changed.
    return {line: writer for line, writer in _weigh(file, committed_at).items() if not writer.wrote_as}


def latest_edits(
    store: Database, file_keys: Collection[int], conversation_key: int | None = None, limit: int = -1
) -> list[FileAction]:
    """List the edits of these files by one conversation, or by any, newest first."""
    condition = Sql(
        f"{IS_OWN} AND files.key IN :files AND coalesce(conversation_key = :conversation, 1)",
        files=list(file_keys),
        conversation=conversation_key,
    )
    return edits_where(store, condition, newest_first=True, limit=limit)


def _weigh(file: FileCase, authored_at: int) -> WritersByLine:
    found: WritersByLine = {}
    for edit, share in writers(file, authored_at).items():
        found |= dict.fromkeys(share.added, Writer(edit))
        found |= {now: Writer(edit, edit.lines.added.as_written[was]) for now, was in share.adjusted.items()}
    return found


def _versions_with(
    store: Database, git: Git, repository_key: int, file: FileCase, linked: Sequence[LinkedLines]
) -> list[tuple[int, str]]:
    """Give the time and revision of the versions in HEAD's history from which a file's new lines may be.

    One is the last that the store knows to have had a block of them. The other is what a commit deleted.
    """
    checksums = set(map(checksum_of, file.lines.added.distinctive)) if file.lines else set()
    needed = min(SURE_LINES, len(checksums)) or 1
    holders = [lines for lines in linked if len(checksums.intersection(lines.checksums)) >= needed]
    deletions = last_deletion(store, repository_key, file.path, END_OF_TIME_MS) if file.is_new else []
    here = in_history(
        git, [*(lines.commit_hash for lines in holders), *(commit.hash for commit in deletions)]
    )
    revisions = [(lines.committed_at, lines.commit_hash) for lines in holders if lines.commit_hash in here][
        -1:
    ]
    revisions += [(commit.committed_at, f"{commit.hash}^") for commit in deletions if commit.hash in here]
    return revisions


def _uncommitted_edits(store: Database, repository_key: int, other_than: Collection[int]) -> list[FileAction]:
    """List a repository's latest edits whose files no commit has changed since, unless to delete them."""
    condition = Sql(
        f"""{IS_OWN} AND files.repository_key = :repository AND files.key NOT IN :files AND NOT EXISTS (
            SELECT 1 FROM commit_files CROSS JOIN repository_commits AS member USING (commit_key)
            WHERE commit_files.path = files.path AND member.repository_key = :repository
            AND status != 'D' AND committed_at >= time - {CLOCK_SLACK_MS})""",
        repository=repository_key,
        files=list(other_than),
    )
    return edits_where(store, condition, newest_first=True, limit=_EDITS_TRIED)


def _moved_here(path: str, lines: frozenset[str], edits: Sequence[FileAction]) -> list[FileAction]:
    """Pick the edits whose work is among these lines, and has left its own file. A copy is not theirs."""
    carried = carried_into(path, lines, edits)
    left_behind = {
        location
        for location in {edit.location for edit in carried}
        if os.path.isfile(location)
        and len(lines.intersection(without_layout("\n".join(read_lines(location))))) * 2 > len(lines)
    }
    found = {edit.edit_key for edit in carried}
    # An edit that is too small to prove a move went along, if its file has gone and all its lines are here.
    carried += [
        replace(edit, path=path)
        for edit in edits
        if edit.edit_key not in found
        and edit.lines.added.distinctive <= lines
        and not all(map(is_import, edit.lines.added.distinctive))
        and not os.path.lexists(edit.location)
    ]
    return [edit for edit in carried if edit.location not in left_behind]
