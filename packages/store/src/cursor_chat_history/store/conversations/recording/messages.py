"""The rows of one conversation's messages: adding them, reading one back, and rewriting or deleting them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlmodel import col, delete, update

from cursor_chat_history.store.changes.log import CONVERSATION, OBSERVATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.recording import contents
from cursor_chat_history.store.conversations.recording.contents import (
    Content,
    Derived,
    StoredClaim,
    StoredEdit,
    StoredTouch,
)
from cursor_chat_history.store.conversations.recording.files import FileKeys
from cursor_chat_history.store.conversations.recording.preparing import PreparedTranscript
from cursor_chat_history.store.database.message_ids import conversation_of, number_of
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.search_index import index_messages, unindex_messages
from cursor_chat_history.store.database.tables.base import Table
from cursor_chat_history.store.database.tables.conversations import (
    CodeBlock,
    CommitClaim,
    Edit,
    Message,
    MessageFolder,
    TokenCount,
    Touch,
)
from cursor_chat_history.store.database.tables.recall import RecallAnswer
from cursor_chat_history.store.database.writing import Values, Writing, among
from cursor_chat_history.store.text.hidden_lines import StoredLines


class Slot(NamedTuple):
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


class NewRows:
    """Gathers rows to insert together. They are not put in the search index, which is filled in one go."""

    def __init__(self, writing: Writing, files: FileKeys) -> None:
        self._writing = writing
        self._files = files
        self._rows: dict[type[Table], list[Values]] = defaultdict(list)

    def add_message(self, slot: Slot, prepared: PreparedTranscript, index: int) -> None:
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
            "tool": message.tool and contents.redacted_name(message.tool),
            "tool_kind": message.tool_kind,
            "subagent": outline.subagent,
            "undone": message.undone,
            "failed": content.failed,
            "text": content.text,
            "extra_terms": derived.extra_terms,
            "output": content.output,
            "saw_private": content.saw_private,
        }
        self._rows[Message].append(row)
        if derived.code_blocks:
            self._rows[CodeBlock] += _code_block_rows(slot.id, derived)
        if content.touches or content.edits or content.claims or content.other_folders:
            self.add_actions(slot, content, {})

    def add_actions(self, slot: Slot, content: Content, observations: Mapping[int, int]) -> None:
        """Add what a message did. `observations` has, for each file, the one that already tells of it."""
        owner = {"conversation_key": conversation_of(slot.id), "message_id": slot.id}
        for touch in content.touches:
            row = {"message_id": slot.id, "file_key": self._files[touch.location], "kind": touch.kind}
            self._rows[Touch].append(row)
        for folder in content.other_folders:
            self._rows[MessageFolder].append({"message_id": slot.id, "file_key": self._files[folder]})
        for edit in content.edits:
            columns = edit_columns(edit, self._files)
            observation = observations.get(self._files[edit.location])
            columns.update(owner, time=slot.time, undated=slot.undated, observation_key=observation)
            self._rows[Edit].append(columns)
        for claim in content.claims:
            columns = {
                "folder_key": self._files[claim.folder] if claim.folder else None,
                "started_at": claim.started_at,
                "ended_at": claim.ended_at,
                "hash": claim.hash,
                "subject": claim.subject,
            }
            self._rows[CommitClaim].append(owner | columns)

    def insert(self) -> None:
        for table, rows in self._rows.items():
            # Two spellings of a path may be one file, which is then touched twice.
            self._writing.add_all(table, rows, "IGNORE" if table in (Touch, MessageFolder) else "ABORT")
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


def held_content(reading: Reading, id_: int) -> Content:
    query = "SELECT text, output, failed, saw_private FROM messages WHERE id = :id"
    said = reading.only(_Said, query, id=id_)
    edit_rows = reading.rows(
        _EditRow,
        """SELECT location, action, added, added_checksums, removed, removed_checksums
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :conversation AND message_id = :id
        ORDER BY edits.key""",
        conversation=conversation_of(id_),
        id=id_,
    )
    touches = reading.rows(
        StoredTouch,
        "SELECT location, kind FROM touches CROSS JOIN files ON files.key = file_key WHERE message_id = :id",
        id=id_,
    )
    folders = reading.column(
        str,
        "SELECT location FROM message_folders JOIN files ON files.key = file_key WHERE message_id = :id",
        id=id_,
    )
    claims = reading.rows(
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


def rewrite_message(writing: Writing, files: FileKeys, slot: Slot, content: Content) -> None:
    rewrite_text(writing, slot.id, content.text)
    writing.change(Message, slot.id, output=content.output, failed=content.failed)
    owner = {"conversation_key": conversation_of(slot.id), "message_id": slot.id}
    observations = writing.mapping(
        int,
        int,
        """SELECT file_key, observation_key
        FROM edits
        WHERE conversation_key = :conversation_key AND message_id = :message_id""",
        **owner,
    )
    writing.run(delete(Edit).filter_by(**owner))
    writing.run(delete(CommitClaim).filter_by(**owner))
    writing.run(delete(Touch).filter_by(message_id=slot.id))
    writing.run(delete(MessageFolder).filter_by(message_id=slot.id))
    rows = NewRows(writing, files)
    rows.add_actions(slot, content, observations)
    rows.insert()


def rewrite_text(writing: Writing, id_: int, text: str) -> None:
    role = writing.value(str, "SELECT role FROM messages WHERE id = :id AND text != :text", id=id_, text=text)
    if role is None:
        return
    derived = contents.derived_from(role, text)
    unindex_messages(writing, id_, id_)
    writing.change(Message, id_, text=text, extra_terms=derived.extra_terms)
    index_messages(writing, [(id_, id_)])
    writing.run(delete(CodeBlock).filter_by(message_id=id_))
    writing.add_all(CodeBlock, _code_block_rows(id_, derived))


def set_undone(writing: Writing, ids: Collection[int], undone: bool) -> None:
    if not ids:
        return
    writing.run(update(Message).where(col(Message.id).in_(among(ids))).values(undone=undone))
    observations = writing.column(
        int,
        "SELECT key FROM observations WHERE conversation_key = :conversation AND message_id IN :ids",
        conversation=conversation_of(min(ids)),
        ids=ids,
    )
    log_changes(writing, (Change(OBSERVATION, key) for key in observations))
    # The hook must not quote these until the next sync has prepared them again.
    answers = delete(RecallAnswer).filter_by(conversation_key=conversation_of(min(ids)))
    writing.run(answers.where(col(RecallAnswer.message_number).in_(among(list(map(number_of, ids))))))
    since = writing.count("SELECT min(time) FROM messages WHERE id IN :ids", ids=ids)
    log_changes(writing, [Change(CONVERSATION, conversation_of(min(ids)), since=since)])


def delete_messages(writing: Writing, first: int, last: int) -> None:
    """Delete the messages between two ids. Their edits and claims belong to the conversation, and stay."""
    unindex_messages(writing, first, last)
    writing.run(delete(Message).where(col(Message.id).between(first, last)))
    for table in (CodeBlock, Touch, MessageFolder, TokenCount):
        writing.run(delete(table).where(col(table.message_id).between(first, last)))


def _code_block_rows(id_: int, derived: Derived) -> list[Values]:
    return [
        {"message_id": id_, "position": position, "language": language, "size": size}
        for position, (language, size) in enumerate(derived.code_blocks)
    ]
