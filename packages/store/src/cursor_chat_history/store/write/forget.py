"""Forgetting conversations and projects, keeping them out, and cleaning up after them.

Removed text can linger in other conversations' output, in a backup and in free pages. So a removal schedules
a clean-up, and that note outlives an interruption.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.message_ids import (
    NUMBER_BITS,
    conversation_of,
    message_id,
    message_range,
    messages_of,
)
from cursor_chat_history.store.migrations.from_typescript import forget_in_copy
from cursor_chat_history.store.paths import after_moves
from cursor_chat_history.store.read.conversations import key_of
from cursor_chat_history.store.read.exclusions import (
    ExclusionEntry,
    ExclusionKind,
    excluded,
    exclusion_named,
    folders_containing,
    paths_of,
    paths_of_message,
    pending_exclusions,
    read_exclusion_list,
    stored_exclusions,
    write_exclusion_list,
)
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read, under
from cursor_chat_history.store.transcript import Transcript
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.links import suspend_choices
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.messages import (
    delete_conversation,
    delete_messages,
    observations_of,
    rewrite_summaries,
    update_file_list,
)
from cursor_chat_history.store.write.observations import detach_edits, retire
from cursor_chat_history.store.write.prepare import OutputFilter, PreparedTranscript
from cursor_chat_history.store.write.repositories import save_former_locations
from cursor_chat_history.store.write.sources import read_again
from cursor_chat_history.store.write.summary import count_columns, count_inherited, describe, relatives
from cursor_chat_history.store.write.transaction import WriteTransaction, compact, write


class Forgotten(NamedTuple):
    """What `forget` removed."""

    conversation_ids: list[str]
    forks: list[str]
    """These remain, with their own copy of what they shared."""
    published: list[str]
    """Those of the conversations whose reasons had been pushed to a remote."""


class _Worktree(NamedTuple):
    repository_key: int
    checkout: str


class _ToolCall(NamedTuple):
    id: int
    text: str
    output: str


class Admission:
    """Decides whether a conversation may be recorded, or is excluded. It lasts one transaction."""

    def __init__(self, transaction: WriteTransaction) -> None:
        self._transaction = transaction
        self._folders = transaction.column(str, "SELECT name FROM exclusions WHERE kind = 'project'")

    def admits(self, conversation_id: str, paths: Iterable[str | None]) -> bool:
        """Tell whether a conversation that used these paths may be recorded.

        A refusal is remembered: the conversation may go on to talk of what it saw from anywhere.
        """
        for project in folders_containing(self._folders, paths):
            self._keep_out(conversation_id, project)
        return not self._transaction.exists(
            """SELECT 1 FROM exclusions WHERE kind = 'conversation' AND name = :id
            UNION ALL
            SELECT 1 FROM kept_out WHERE conversation_id = :id""",
            id=conversation_id,
        )

    def admits_transcript(self, transcript: Transcript) -> bool:
        paths = (after_moves(path, transcript.moved_folders) for path in paths_of(transcript))
        return self.admits(transcript.conversation_id, paths)

    def _keep_out(self, conversation_id: str, project: str) -> None:
        row = {"conversation_id": conversation_id, "project": project}
        self._transaction.add_all("kept_out", [row], "IGNORE")
        # Its earlier turns stay. A hook may already have brought us its last reply.
        clearing = """UPDATE conversations SET closing_words = NULL
            WHERE conversation_id = :id AND closing_words NOT NULL"""
        if self._transaction.run(clearing, id=conversation_id):
            schedule_cleanup(self._transaction, [conversation_id])


def conversations_under(store: Database, folder: str) -> list[str]:
    """List the conversations that were opened in a folder or its worktrees, used its files or went there."""
    with read(store) as transaction:
        return _conversations_under(transaction, folder)


def forget(store: Database, kind: ExclusionKind, name: str) -> Forgotten:
    """Remove a conversation or a project. If that is interrupted, `apply_exclusion_list` finishes it."""
    entry = ExclusionEntry(kind, name)
    with write(store) as transaction:
        write_exclusion_list(
            store.path, {*stored_exclusions(transaction), *(read_exclusion_list(store.path) or ()), entry}
        )
        return _forget(transaction, [entry])


def apply_exclusion_list(store: Database) -> None:
    """Bring the store and the list of exclusions beside it into step."""
    with write(store) as transaction:
        missing = pending_exclusions(store, transaction)
        if missing:
            _forget(transaction, missing)
        write_exclusion_list(store.path, stored_exclusions(transaction))


def remove_exclusion(store: Database, kind: ExclusionKind, name: str) -> str:
    """End an exclusion, and return its whole name. What the agents still have comes with the next sync."""
    apply_exclusion_list(store)
    name = exclusion_named(store, kind, name)
    with write(store) as transaction:
        transaction.delete("exclusions", kind=kind, name=name)
        transaction.delete("kept_out", project=name)
        transaction.add_all("lifted_exclusions", [{"kind": kind, "name": name}], "IGNORE")
        transaction.run("UPDATE shared_notes SET blob = ''")  # so the next pull reads them all again
        if kind == "conversation":
            query = (
                "SELECT conversation_id FROM source_entries EXCEPT SELECT conversation_id FROM conversations"
            )
            read_again(transaction, transaction.column(str, query))
        else:
            read_again(transaction)
        write_exclusion_list(store.path, stored_exclusions(transaction))
    return name


def remove_excluded_turns(store: Database, batch: Sequence[PreparedTranscript]) -> None:
    """For each transcript that goes into an excluded project, remove what is stored of the turn that does.

    A sync in mid-turn may have stored the prompt that led there.
    """
    projects = excluded(store, "project")
    for prepared in batch if projects else ():
        index = _first_message_in(prepared.transcript, projects)
        if index is not None:
            with write(store) as transaction:
                _remove_turn_of(transaction, prepared, index)


def filter_outputs(store: Database, output_filter: OutputFilter) -> None:
    """Pass every stored output through the filter, and schedule a clean-up where that changes one."""
    changed = {}
    with read(store) as reading:
        for call in reading.each(_ToolCall, "SELECT id, text, output FROM messages WHERE output NOT NULL"):
            kept = output_filter(call.text, call.output)
            if kept != call.output:
                changed[call.id] = {"output": kept}
    with write(store) as writing:
        writing.change_all("messages", changed)
        query = "SELECT conversation_id FROM conversations WHERE key IN :keys"
        schedule_cleanup(writing, writing.column(str, query, keys=set(map(conversation_of, changed))))


def schedule_cleanup(transaction: WriteTransaction, conversation_ids: Iterable[str]) -> None:
    """Note that text was taken out of these conversations, and may linger elsewhere."""
    rows = [{"conversation_id": name, "in_free_pages": True} for name in conversation_ids]
    transaction.add_all("leftovers", rows, "REPLACE")


def run_cleanups(store: Database, conversation_ids: Collection[str]) -> None:
    """Clear removed text from the store's own files. The caller has seen to its copies of it."""
    with read(store) as reading:
        excluded_names = [entry.name for entry in stored_exclusions(reading)]
    forget_in_copy(store.path, excluded_names)
    clear_free_pages(store)
    with write(store) as transaction:
        transaction.run(
            "DELETE FROM leftovers WHERE NOT in_free_pages AND conversation_id IN :ids",
            ids=list(conversation_ids),
        )


def clear_free_pages(store: Database) -> None:
    """Compact the store, if removed text may still be in its free pages."""
    with read(store) as reading:
        lingering = reading.column(str, "SELECT conversation_id FROM leftovers WHERE in_free_pages")
    if not lingering:
        return
    compact(store)
    with write(store) as writing:
        writing.run(
            "UPDATE leftovers SET in_free_pages = 0 WHERE conversation_id IN :ids", ids=list(lingering)
        )


def _conversations_under(transaction: ReadTransaction, folder: str) -> list[str]:
    return transaction.column(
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


def _forget(transaction: WriteTransaction, entries: Collection[ExclusionEntry]) -> Forgotten:
    requested = [entry for entry in entries if not entry.because_of]
    ids = [entry.name for entry in requested if entry.kind == "conversation"]
    projects = [entry.name for entry in requested if entry.kind == "project"]
    kept_out = [
        {"conversation_id": entry.name, "project": entry.because_of} for entry in entries if entry.because_of
    ]
    for project in projects:
        within = _conversations_under(transaction, project)
        ids += within
        kept_out += [{"conversation_id": name, "project": project} for name in within]
        _remember_worktrees(transaction, project)
    transaction.add_all(
        "exclusions", [{"kind": entry.kind, "name": entry.name} for entry in requested], "IGNORE"
    )
    transaction.add_all("kept_out", kept_out, "IGNORE")
    published = transaction.column(
        str,
        """SELECT DISTINCT conversation_id FROM conversations JOIN shared_parts USING (conversation_id)
        WHERE conversation_id IN :ids""",
        ids=ids,
    )
    transaction.delete_among("shared_parts", "conversation_id", ids)
    suspend_choices(transaction, ids, projects)
    forks = _delete_conversations(transaction, ids)
    for project in projects:
        _delete_commits(transaction, project)
    schedule_cleanup(transaction, {*ids, *(entry.name for entry in entries)})
    return Forgotten(ids, forks, published)


def _remember_worktrees(transaction: WriteTransaction, project: str) -> None:
    """Before an excluded project's files are forgotten, note the worktrees that they were in."""
    worktrees = transaction.rows(
        _Worktree,
        """SELECT DISTINCT repository_key, checkout
        FROM files
        CROSS JOIN repositories ON repositories.key = repository_key
        WHERE :is_inside AND checkout != top""",
        is_inside=under("top", project),
    )
    for worktree in worktrees:
        save_former_locations(transaction, worktree.repository_key, [worktree.checkout])


def _delete_conversations(transaction: WriteTransaction, conversation_ids: list[str]) -> list[str]:
    """Delete conversations and the files that only they named. Returns the forks that remain."""
    keys = transaction.column(
        int, "SELECT key FROM conversations WHERE conversation_id IN :ids", ids=conversation_ids
    )
    forks = sorted({relative for key in keys for relative in relatives(transaction, key)}.difference(keys))
    query = "SELECT key FROM observations WHERE conversation_key IN :keys"
    retire(transaction, transaction.column(int, query, keys=keys))
    for key in keys:
        delete_conversation(transaction, key)
    count_inherited(transaction, forks)
    unnamed = transaction.column(
        int,
        """SELECT key FROM files
        EXCEPT SELECT file_key FROM conversation_files
        EXCEPT SELECT file_key FROM observation_files
        EXCEPT SELECT file_key FROM edits
        EXCEPT SELECT file_key FROM message_folders
        EXCEPT SELECT folder_key FROM commit_claims""",
    )
    transaction.delete_among("files", "key", unnamed)
    return transaction.column(str, "SELECT conversation_id FROM conversations WHERE key IN :keys", keys=forks)


def _delete_commits(transaction: WriteTransaction, folder: str) -> None:
    """Delete the commits, links and settings of the repositories under a folder.

    A repository's own row stays. It is how the repository is recognised if it moves.
    """
    query = "SELECT key FROM repositories WHERE :is_inside"
    for key in transaction.column(int, query, is_inside=under("top", folder)):
        for table in (
            "links",
            "nearby",
            "chosen_reasons",
            "repository_commits",
            "publishing_settings",
            "recall_answers",
            "recall_settings",
            "consumers",
            "shared_notes",
        ):
            transaction.delete(table, repository_key=key)
        transaction.change("repositories", key, followed=False, recorded_since=None)
    transaction.run(
        "DELETE FROM commits WHERE :is_inside AND key NOT IN (SELECT commit_key FROM repository_commits)",
        is_inside=under("repo_path", folder),
    )


def _first_message_in(transcript: Transcript, projects: list[str]) -> int | None:
    for index, message in enumerate(transcript.messages):
        paths = [*paths_of_message(message), *message.other_folders, *message.named_paths, message.cwd]
        if folders_containing(
            projects, (after_moves(path, transcript.moved_folders) for path in paths if path)
        ):
            return index
    return None


def _remove_turn_of(transaction: WriteTransaction, prepared: PreparedTranscript, index: int) -> None:
    """Remove what is stored of the turn that has this message. The turns before it stay."""
    conversation_id = prepared.transcript.conversation_id
    key = key_of(transaction, conversation_id)
    start = _position_of_prompt(transaction, key, prepared, index) if key else None
    if key is None or start is None:
        return
    first, last = message_range(key)
    query = "SELECT id FROM messages WHERE position BETWEEN :start AND :last"
    ids = transaction.column(int, query, start=start, last=last)
    _remove_derived_rows(transaction, key, ids)
    schedule_cleanup(transaction, [conversation_id])
    if start == first:
        delete_conversation(transaction, key)
        return
    for id_ in ids:
        delete_messages(transaction, id_, id_)
    for table in ("edits", "commit_claims"):
        transaction.run(
            f"DELETE FROM {table} WHERE conversation_key = :key AND message_id IN :ids",
            key=key,
            ids=list(ids),
        )
    _describe_again(transaction, key)
    log_changes(transaction, [Change(CONVERSATION, key)])


def _position_of_prompt(
    transaction: WriteTransaction, key: int, prepared: PreparedTranscript, index: int
) -> int | None:
    """Find the prompt of a message's turn. Only the last stored one can have been cut off there."""
    outlines = prepared.outlines
    prompts = [at for at in range(index + 1) if outlines[at].role == "user" and not outlines[at].subagent]
    if not prompts:
        return None
    text = prepared.text(prompts[-1])
    return transaction.value(
        int,
        f"""SELECT position
        FROM (
            SELECT position, time, time_inferred, digest, text FROM messages
            WHERE {messages_of("position", ":key")} AND role = 'user' AND tool IS NULL AND subagent IS NULL
            ORDER BY position DESC
            LIMIT 1)
        WHERE digest = :digest AND (NOT time_inferred OR :is_unique)
        OR text = :text AND :is_unique""",
        key=key,
        text=text,
        # With no clock, or another source's, an earlier "go on" cannot be told from this one.
        is_unique=all(prepared.text(at) != text for at in prompts[:-1]),
        digest=outlines[prompts[-1]].digest,
    )


def _remove_derived_rows(transaction: WriteTransaction, key: int, ids: list[int]) -> None:
    observations = observations_of(transaction, key, ids)
    retire(transaction, observations)
    detach_edits(transaction, observations)
    transaction.delete_among("observations", "key", observations)
    title_id = message_id(key, 0)
    transaction.delete_among("meanings", "message_id", [title_id, *ids])
    transaction.delete("recall_answers", conversation_key=key)


def _describe_again(transaction: WriteTransaction, key: int) -> None:
    """Summarise what remains. The agent's title and summary may mention the turn too, so both go."""
    whole = MessageRange.whole(key)
    columns = {**describe(transaction, key, None, None), **count_columns(transaction, whole)}
    rewrite_summaries(transaction, key, {**columns, "work_title": None})
    update_file_list(transaction, whole, [])
