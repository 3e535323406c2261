"""The rows of one conversation's messages: adding them, reading one back, and rewriting or deleting them."""

# MERGED store.conversations.recording.messages: The rows of one conversation's messages: adding them, reading one back, and rewriting or deleting them.
# MERGED store.conversations.recording.files: The files that conversations name, and which conversation names which.
# MERGED store.conversations.recording.rows: A conversation's own row: adding it, rewording it and deleting it.
# MERGED store.conversations.recording.token_counts: What the model's calls used. An agent may write that later than the message itself.

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from sqlmodel import col, delete, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.change_log import CONVERSATION, OBSERVATION, Change
from cursor_chat_history.store.code_lines import StoredLines
from cursor_chat_history.store.message_ids import conversation_of, message_range, number_of
from cursor_chat_history.store.read.conversations import WORKED_KINDS
from cursor_chat_history.store.sqlite import ReadTransaction
from cursor_chat_history.store.transcript import Tokens
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.prepare import (
    Content,
    Derived,
    PreparedTranscript,
    StoredClaim,
    StoredEdit,
    StoredTouch,
    derived_from,
    redacted_name,
)
from cursor_chat_history.store.write.transaction import (
    Values,
    WriteTransaction,
    among,
    index_conversations,
    index_messages,
    unindex_conversation,
    unindex_messages,
)

Mentions: TypeAlias = Counter[tuple[int, str]]
"""By a file's key and the kind of mention."""

_MOST_TOKENS = 2**32


class MessagePosition(NamedTuple):
    """Where and when a message is."""

    id: int
    position: int
    time: int
    undated: bool
    """The source gave only the time when the conversation ended."""


class _Said(NamedTuple):
    text: str
    output: str | None
    failed: bool
    saw_private: bool


class _EditRow(NamedTuple):
    location: str
    action: str
    added: str
    added_checksums: tuple[str, ...]
    removed: str
    removed_checksums: tuple[str, ...]


class FileKeys(dict[str, int]):
    """Each location's key, added to the table when it is first asked for. Lasts one transaction."""

    def __init__(self, transaction: WriteTransaction) -> None:
        self._transaction = transaction

    def __missing__(self, location: str) -> int:
        key = self._transaction.value(
            int, "SELECT key FROM files WHERE location = :location", location=location
        )
        self[location] = key or self._transaction.add(
            schema.File, location=location, name=posixpath.basename(location)
        )
        return self[location]


class NewRows:
    """Gathers rows to insert together. They are not put in the search index, which is filled in one go."""

    def __init__(self, transaction: WriteTransaction, files: FileKeys) -> None:
        self._transaction = transaction
        self._files = files
        self._rows: dict[type[schema.Table], list[Values]] = defaultdict(list)

    def add_message(self, slot: MessagePosition, prepared: PreparedTranscript, index: int) -> None:
        message = prepared.transcript.messages[index]
        outline = prepared.outlines[index]
        derived = prepared.derived(index)
        content = prepared.content(index, slot.time)
        row = {
            "id": slot.id,
            "position": slot.position,
            "digest": outline.digest,
            "role": message.role,
            "time": slot.time,
            "time_inferred": message.time is None,
            "tool": message.tool and redacted_name(message.tool),
            "tool_kind": message.tool_kind,
            "subagent": outline.subagent,
            "undone": message.undone,
            "failed": content.failed,
            "text": content.text,
            "extra_terms": derived.extra_terms,
            "output": content.output,
            "saw_private": content.saw_private,
        }
        self._rows[schema.Message].append(row)
        if derived.code_blocks:
            self._rows[schema.CodeBlock] += _code_block_rows(slot.id, derived)
        if content.touches or content.edits or content.claims or content.other_folders:
            self.add_actions(slot, content, {})

    def add_actions(self, slot: MessagePosition, content: Content, observations: Mapping[int, int]) -> None:
        """Add what a message did. `observations` has, for each file, the one that already tells of it."""
        owner = {"conversation_key": conversation_of(slot.id), "message_id": slot.id}
        for touch in content.touches:
            row = {"message_id": slot.id, "file_key": self._files[touch.location], "kind": touch.kind}
            self._rows[schema.Touch].append(row)
        for folder in content.other_folders:
            self._rows[schema.MessageFolder].append({"message_id": slot.id, "file_key": self._files[folder]})
        for edit in content.edits:
            columns = edit_columns(edit, self._files)
            observation = observations.get(self._files[edit.location])
            columns.update(owner, time=slot.time, undated=slot.undated, observation_key=observation)
            self._rows[schema.Edit].append(columns)
        for claim in content.claims:
            columns = {
                "folder_key": self._files[claim.folder] if claim.folder else None,
                "started_at": claim.started_at,
                "ended_at": claim.ended_at,
                "hash": claim.hash,
                "subject": claim.subject,
            }
            self._rows[schema.CommitClaim].append(owner | columns)

    def insert(self) -> None:
        for table, rows in self._rows.items():
            # Two spellings of a path may be one file, which is then touched twice.
            self._transaction.add_all(
                table, rows, "IGNORE" if table in (schema.Touch, schema.MessageFolder) else "ABORT"
            )
        self._rows.clear()


def edit_columns(edit: StoredEdit, files: FileKeys) -> dict[str, object]:
    return {
        "file_key": files[edit.location],
        "action": edit.action,
        "added": edit.added.text,
        "added_checksums": edit.added.checksums,
        "removed": edit.removed.text,
        "removed_checksums": edit.removed.checksums,
    }


def held_content(transaction: ReadTransaction, id_: int) -> Content:
    query = "SELECT text, output, failed, saw_private FROM messages WHERE id = :id"
    said = transaction.only(_Said, query, id=id_)
    edit_rows = transaction.rows(
        _EditRow,
        """SELECT location, action, added, added_checksums, removed, removed_checksums
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :conversation AND message_id = :id
        ORDER BY edits.key""",
        conversation=conversation_of(id_),
        id=id_,
    )
    touches = transaction.rows(
        StoredTouch,
        "SELECT location, kind FROM touches CROSS JOIN files ON files.key = file_key WHERE message_id = :id",
        id=id_,
    )
    folders = transaction.column(
        str,
        "SELECT location FROM message_folders JOIN files ON files.key = file_key WHERE message_id = :id",
        id=id_,
    )
    claims = transaction.rows(
        StoredClaim,
        """SELECT location AS folder, started_at, ended_at, hash, subject
        FROM commit_claims
        LEFT JOIN files ON files.key = folder_key
        WHERE conversation_key = :conversation AND message_id = :id
        ORDER BY commit_claims.key""",
        conversation=conversation_of(id_),
        id=id_,
    )
    edits = [
        StoredEdit(
            row.location,
            row.action,
            StoredLines(row.added, row.added_checksums),
            StoredLines(row.removed, row.removed_checksums),
        )
        for row in edit_rows
    ]
    return Content(said.text, said.output, said.failed, edits, touches, claims, folders, said.saw_private)


def rewrite_message(
    transaction: WriteTransaction, files: FileKeys, slot: MessagePosition, content: Content
) -> None:
    rewrite_text(transaction, slot.id, content.text)
    transaction.change(schema.Message, slot.id, output=content.output, failed=content.failed)
    owner = {"conversation_key": conversation_of(slot.id), "message_id": slot.id}
    observations = transaction.mapping(
        int,
        int,
        """SELECT file_key, observation_key
        FROM edits
        WHERE conversation_key = :conversation_key AND message_id = :message_id""",
        **owner,
    )
    transaction.run(delete(schema.Edit).filter_by(**owner))
    transaction.run(delete(schema.CommitClaim).filter_by(**owner))
    transaction.run(delete(schema.Touch).filter_by(message_id=slot.id))
    transaction.run(delete(schema.MessageFolder).filter_by(message_id=slot.id))
    rows = NewRows(transaction, files)
    rows.add_actions(slot, content, observations)
    rows.insert()


def rewrite_text(transaction: WriteTransaction, id_: int, text: str) -> None:
    role = transaction.value(
        str, "SELECT role FROM messages WHERE id = :id AND text != :text", id=id_, text=text
    )
    if role is None:
        return
    derived = derived_from(role, text)
    unindex_messages(transaction, id_, id_)
    transaction.change(schema.Message, id_, text=text, extra_terms=derived.extra_terms)
    index_messages(transaction, [(id_, id_)])
    transaction.run(delete(schema.CodeBlock).filter_by(message_id=id_))
    transaction.add_all(schema.CodeBlock, _code_block_rows(id_, derived))


def set_undone(transaction: WriteTransaction, ids: Collection[int], undone: bool) -> None:
    if not ids:
        return
    transaction.run(
        update(schema.Message).where(col(schema.Message.id).in_(among(ids))).values(undone=undone)
    )
    observations = transaction.column(
        int,
        "SELECT key FROM observations WHERE conversation_key = :conversation AND message_id IN :ids",
        conversation=conversation_of(min(ids)),
        ids=ids,
    )
    log_changes(transaction, (Change(OBSERVATION, key) for key in observations))
    # The hook must not quote these until the next sync has prepared them again.
    answers = delete(schema.RecallAnswer).filter_by(conversation_key=conversation_of(min(ids)))
    transaction.run(
        answers.where(col(schema.RecallAnswer.message_number).in_(among(list(map(number_of, ids)))))
    )
    since = transaction.count("SELECT min(time) FROM messages WHERE id IN :ids", ids=ids)
    log_changes(transaction, [Change(CONVERSATION, conversation_of(min(ids)), since=since)])


def delete_messages(transaction: WriteTransaction, first: int, last: int) -> None:
    """Delete the messages between two ids. Their edits and claims belong to the conversation, and stay."""
    unindex_messages(transaction, first, last)
    transaction.run(delete(schema.Message).where(col(schema.Message.id).between(first, last)))
    for table in (schema.CodeBlock, schema.Touch, schema.MessageFolder, schema.TokenCount):
        transaction.run(delete(table).where(col(table.message_id).between(first, last)))


def _code_block_rows(id_: int, derived: Derived) -> list[Values]:
    return [
        {"message_id": id_, "position": position, "language": language, "size": size}
        for position, (language, size) in enumerate(derived.code_blocks)
    ]


class _Listing(NamedTuple):
    file_key: int
    kind: str
    mentions: int


class _Counts(NamedTuple):
    edit_count: int
    file_count: int
    repository_key: int | None


def mentions_before(transaction: ReadTransaction, extent: MessageRange) -> Mentions:
    """Count the edits and touches that come before the extent. Ask before anything in it changes."""
    if extent.is_whole:
        return Mentions()
    query = "SELECT file_key, kind, mentions FROM conversation_files WHERE conversation_key = :key"
    held = _counted(transaction.rows(_Listing, query, key=extent.key))
    return held - _mentions_in(transaction, extent)


def list_files(
    transaction: WriteTransaction,
    extent: MessageRange,
    named: Iterable[tuple[int, str]],
    earlier: Mentions | None = None,
) -> None:
    """Bring a conversation's list of files into step with its edits and touches, and add the `named` ones."""
    key = extent.key
    earlier = earlier or Mentions()
    in_extent = _mentions_in(transaction, extent)
    rows = []
    for file_key, kind in {*in_extent, *named}:
        mentions = earlier[file_key, kind] + in_extent[file_key, kind]
        rows.append({"conversation_key": key, "file_key": file_key, "kind": kind, "mentions": mentions or 1})
    transaction.add_all(schema.ConversationFile, rows, "REPLACE")

    counts = transaction.only(
        _Counts,
        """SELECT
            (SELECT count(*) FROM edits WHERE conversation_key = :key) AS edit_count,
            (SELECT count(DISTINCT file_key) FROM conversation_files
                WHERE conversation_key = :key AND +kind IN :worked) AS file_count,
            (SELECT files.repository_key FROM files WHERE location = workspace_root) AS repository_key
        FROM conversations
        WHERE key = :key""",
        key=key,
        worked=WORKED_KINDS,
    )
    transaction.change(schema.Conversation, key, **counts._asdict())


def _mentions_in(transaction: ReadTransaction, extent: MessageRange) -> Mentions:
    """The edits that only a hook told of belong to every extent."""
    listings = transaction.rows(
        _Listing,
        """SELECT file_key, 'edited' AS kind, count(*) AS mentions
        FROM (
            SELECT file_key FROM edits WHERE conversation_key = :key AND message_id >= :first
            UNION ALL
            SELECT file_key FROM edits WHERE conversation_key = :key AND message_id IS NULL)
        GROUP BY file_key
        UNION ALL
        SELECT file_key, kind, count(*)
        FROM touches WHERE message_id BETWEEN :first AND :last GROUP BY file_key, kind""",
        key=extent.key,
        first=extent.first_id,
        last=extent.last_id,
    )
    return _counted(listings)


def _counted(listings: Iterable[_Listing]) -> Mentions:
    return Mentions({(listing.file_key, listing.kind): listing.mentions for listing in listings})


def add_conversation(transaction: WriteTransaction, conversation_id: str, agent: str, time: int) -> int:
    return transaction.add(
        schema.Conversation,
        conversation_id=conversation_id,
        bare_id=conversation_id.split(":", 1)[-1],
        agent=agent,
        created_at=time,
        updated_at=time,
    )


def rewrite_summaries(transaction: WriteTransaction, key: int, columns: Values) -> None:
    unindex_conversation(transaction, key)
    transaction.change(schema.Conversation, key, **columns)
    index_conversations(transaction, [key])


def delete_conversation(transaction: WriteTransaction, key: int) -> None:
    delete_messages(transaction, *message_range(key))
    unindex_conversation(transaction, key)
    transaction.run(delete(schema.Conversation).filter_by(key=key))


class _Row(NamedTuple):
    message_id: int
    input: int
    output: int
    cached: int


def save_tokens(transaction: WriteTransaction, by_message: Mapping[int, Tokens | None]) -> None:
    """Save the counts of these messages. A half-finished call may have been counted at an earlier one."""
    rows = {
        _Row(id_, _sane(tokens.input), _sane(tokens.output), _sane(tokens.cached))
        for id_, tokens in by_message.items()
        if tokens
    }
    if not rows:
        return
    held = transaction.rows(
        _Row,
        """SELECT message_id, input, output, cached
        FROM token_counts
        WHERE message_id BETWEEN :first AND :last""",
        first=min(by_message),
        last=max(by_message),
    )
    moved = [
        row.message_id for row in held if row.message_id in by_message and not by_message[row.message_id]
    ]
    if moved:
        transaction.run(delete(schema.TokenCount).where(col(schema.TokenCount.message_id).in_(among(moved))))
    transaction.add_all(schema.TokenCount, [row._asdict() for row in rows.difference(held)], "REPLACE")


def _sane(count: int) -> int:
    """A damaged count must not overflow a sum."""
    return count if 0 <= count < _MOST_TOKENS else 0
