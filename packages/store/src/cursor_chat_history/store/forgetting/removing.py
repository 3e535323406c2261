"""Removing conversations, and keeping them out."""

from collections.abc import Collection
from typing import NamedTuple

from sqlmodel import col, delete, select, update

from cursor_chat_history.store.conversations.recording.forks import relatives, settle_family
from cursor_chat_history.store.conversations.recording.rows import delete_conversation
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import NUMBER_BITS
from cursor_chat_history.store.database.reading import Reading, read
from cursor_chat_history.store.database.sql import under
from cursor_chat_history.store.database.tables.bookkeeping import Exclusion, KeptOut, LiftedExclusion
from cursor_chat_history.store.database.tables.commits import (
    Commit,
    Link,
    Nearby,
    Repository,
    RepositoryCommit,
)
from cursor_chat_history.store.database.tables.conversations import File
from cursor_chat_history.store.database.tables.observations import PublishingSettings
from cursor_chat_history.store.database.tables.recall import RecallAnswer, RecallSettings
from cursor_chat_history.store.database.tables.sharing import SharedNote, SharedPart
from cursor_chat_history.store.database.writing import Writing, among, write
from cursor_chat_history.store.exclusions.free_pages import note_leftovers
from cursor_chat_history.store.exclusions.list_file import (
    Entry,
    ExclusionKind,
    entries_in_store,
    read_list,
    write_list,
)
from cursor_chat_history.store.exclusions.standing import exclusion_named, not_carried_out
from cursor_chat_history.store.observations.publishing import retire
from cursor_chat_history.store.repositories.recording import save_former_places
from cursor_chat_history.store.sources.recording import read_again


class Forgotten(NamedTuple):
    conversation_ids: list[str]
    forks: list[str]
    """These remain, with their own copy of what they shared."""
    published: list[str]
    """Those of the conversations whose reasons had been pushed to a remote."""


class _Worktree(NamedTuple):
    repository_key: int
    checkout: str


def conversations_under(store: Database, folder: str) -> list[str]:
    """List those that were opened in the folder or a worktree of it, worked with its files or went there."""
    with read(store) as reading:
        return _conversations_under(reading, folder)


def forget(store: Database, kind: ExclusionKind, name: str) -> Forgotten:
    """Remove a conversation or a project. If that is interrupted, `carry_out_listed` finishes it."""
    entry = Entry(kind, name)
    with write(store) as writing:
        write_list(store.path, {*entries_in_store(writing), *(read_list(store.path) or ()), entry})
        return _forget(writing, [entry])


def carry_out_listed(store: Database) -> None:
    """Bring the store and the list beside it into step."""
    with write(store) as writing:
        missing = not_carried_out(store, writing)
        if missing:
            _forget(writing, missing)
        write_list(store.path, entries_in_store(writing))


def lift(store: Database, kind: ExclusionKind, name: str) -> str:
    """End an exclusion, and return its whole name. What the agents still have comes with the next sync."""
    carry_out_listed(store)
    name = exclusion_named(store, kind, name)
    with write(store) as writing:
        writing.run(delete(Exclusion).filter_by(kind=kind, name=name))
        writing.run(delete(KeptOut).filter_by(project=name))
        writing.add_all(LiftedExclusion, [{"kind": kind, "name": name}], "IGNORE")
        writing.run(update(SharedNote).values(blob=""))  # so the next pull reads them all again
        if kind == "conversation":
            query = (
                "SELECT conversation_id FROM source_entries EXCEPT SELECT conversation_id FROM conversations"
            )
            read_again(writing, writing.column(str, query))
        else:
            read_again(writing)
        write_list(store.path, entries_in_store(writing))
    return name


def _conversations_under(reading: Reading, folder: str) -> list[str]:
    return reading.column(
        str,
        f"""SELECT conversation_id
        FROM conversations
        WHERE key IN (
            SELECT conversation_key
            FROM files
            CROSS JOIN conversation_files ON file_key = files.key
            LEFT JOIN repositories ON repositories.key = files.repository_key
            WHERE :is_inside OR :is_inside_main_checkout
            UNION SELECT conversation_key FROM visits WHERE :is_inside
            UNION SELECT id >> {NUMBER_BITS} FROM messages
                WHERE role = 'tool' AND instr(text, :folder || '/'))""",
        is_inside=under("location", folder),
        is_inside_main_checkout=under("(top || '/' || path)", folder),
        folder=folder,
    )


def _forget(writing: Writing, entries: Collection[Entry]) -> Forgotten:
    wishes = [entry for entry in entries if not entry.because_of]
    ids = [entry.name for entry in wishes if entry.kind == "conversation"]
    projects = [entry.name for entry in wishes if entry.kind == "project"]
    kept_out = [
        {"conversation_id": entry.name, "project": entry.because_of} for entry in entries if entry.because_of
    ]
    for project in projects:
        within = _conversations_under(writing, project)
        ids += within
        kept_out += [{"conversation_id": name, "project": project} for name in within]
        _remember_worktrees(writing, project)
    writing.add_all(Exclusion, [{"kind": entry.kind, "name": entry.name} for entry in wishes], "IGNORE")
    writing.add_all(KeptOut, kept_out, "IGNORE")
    published = writing.column(
        str,
        """SELECT DISTINCT conversation_id FROM conversations JOIN shared_parts USING (conversation_id)
        WHERE conversation_id IN :ids""",
        ids=ids,
    )
    writing.run(delete(SharedPart).where(col(SharedPart.conversation_id).in_(among(ids))))
    forks = _delete_conversations(writing, ids)
    for project in projects:
        _delete_commits(writing, project)
    note_leftovers(writing, {*ids, *(entry.name for entry in entries)})
    return Forgotten(ids, forks, published)


def _remember_worktrees(writing: Writing, project: str) -> None:
    """Before an excluded project's files are forgotten, note the worktrees that they were in."""
    worktrees = writing.rows(
        _Worktree,
        """SELECT DISTINCT repository_key, checkout
        FROM files
        CROSS JOIN repositories ON repositories.key = repository_key
        WHERE :is_inside AND checkout != top""",
        is_inside=under("top", project),
    )
    for worktree in worktrees:
        save_former_places(writing, worktree.repository_key, [worktree.checkout])


def _delete_conversations(writing: Writing, conversation_ids: list[str]) -> list[str]:
    """Returns the forks that remain."""
    keys = writing.column(
        int, "SELECT key FROM conversations WHERE conversation_id IN :ids", ids=conversation_ids
    )
    forks = sorted({relative for key in keys for relative in relatives(writing, key)}.difference(keys))
    retire(
        writing,
        writing.column(int, "SELECT key FROM observations WHERE conversation_key IN :keys", keys=keys),
    )
    for key in keys:
        delete_conversation(writing, key)
    settle_family(writing, forks)
    unnamed = writing.column(
        int,
        """SELECT key FROM files
        EXCEPT SELECT file_key FROM conversation_files
        EXCEPT SELECT file_key FROM observation_files
        EXCEPT SELECT file_key FROM edits
        EXCEPT SELECT file_key FROM message_folders
        EXCEPT SELECT folder_key FROM commit_claims""",
    )
    writing.run(delete(File).where(col(File.key).in_(among(unnamed))))
    return writing.column(str, "SELECT conversation_id FROM conversations WHERE key IN :keys", keys=forks)


def _delete_commits(writing: Writing, folder: str) -> None:
    """The repository's own row stays. It is how the repository is recognised if it moves."""
    for key in writing.column(
        int, "SELECT key FROM repositories WHERE :is_inside", is_inside=under("top", folder)
    ):
        for table in (
            Link,
            Nearby,
            RepositoryCommit,
            PublishingSettings,
            RecallAnswer,
            RecallSettings,
            SharedNote,
        ):
            writing.run(delete(table).filter_by(repository_key=key))
        writing.run(update(Repository).filter_by(key=key).values(followed=False, recorded_since=None))
    made_there = writing.column(
        int, "SELECT key FROM commits WHERE :is_inside", is_inside=under("repo_path", folder)
    )
    key_column = col(Commit.key)
    writing.run(
        delete(Commit).where(
            key_column.in_(among(made_there)), key_column.not_in(select(RepositoryCommit.commit_key))
        )
    )
