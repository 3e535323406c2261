"""The rows of one conversation's messages: adding them, reading one back, and rewriting or deleting them."""

from collections.abc import Iterable
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.recording.contents import Content, StoredClaim, StoredEdit, stored_name
from cursor_chat_history.store.schema.message_ids import conversation_of, message_range
from cursor_chat_history.store.text import code_blocks
from cursor_chat_history.store.text.hidden_lines import StoredLines
from cursor_chat_history.store.text.words import extra_terms
from cursor_chat_history.store.transcript import Message

_COLUMNS = {
    "messages": """id, position, digest, role, time, time_inferred, tool, tool_kind, subagent, undone,
        failed, text, extra_terms, output""",
    "code_blocks": "message_id, position, language, size",
    "touches": "message_id, file_key, kind",
    "edits": """conversation_key, message_id, file_key, time, undated, action,
        added, added_checksums, removed, removed_checksums, observation_key""",
    "commit_claims": "conversation_key, message_id, folder_key, started_at, ended_at, hash, subject",
}


class Slot(NamedTuple):
    """Where and when a message is."""

    id: int
    position: int
    time: int
    undated: bool
    """The source gave only the time when the conversation ended."""


class NewRows:
    """Gathers rows to insert together. They are not put in the search index, which is filled in one go."""

    def __init__(self) -> None:
        self._tables: dict[str, list[tuple[object, ...]]] = {table: [] for table in _COLUMNS}

    def add_message(self, slot: Slot, message: Message, digest: int, content: Content) -> None:
        tool = message.tool and stored_name(message.tool)
        subagent = message.subagent and stored_name(message.subagent)
        self._tables["messages"].append(
            (
                *(slot.id, slot.position, digest, message.role, slot.time, message.time is None),
                *(tool, message.tool_kind, subagent, message.undone),
                *(content.failed, content.text, extra_terms(content.text), content.output),
            )
        )
        if message.role in ("user", "assistant"):
            self.add_code_blocks(slot.id, content.text)
        self.add_deeds(slot, content, {})

    def add_code_blocks(self, id_: int, text: str) -> None:
        for position, block in enumerate(code_blocks.find(text)):
            self._tables["code_blocks"].append((id_, position, block.language, len(block.code)))

    def add_deeds(self, slot: Slot, content: Content, observations: dict[int, int]) -> None:
        """`observations` has the key of the one that already tells of the message's edit, for each file."""
        key = conversation_of(slot.id)
        for touch in content.touches:
            self._tables["touches"].append((slot.id, *touch))
        for edit in content.edits:
            about = (key, slot.id, edit.file_key, slot.time, slot.undated, edit.action)
            observation = observations.get(edit.file_key)
            self._tables["edits"].append((*about, *edit.added, *edit.removed, observation))
        for claim in content.claims:
            self._tables["commit_claims"].append((key, slot.id, *claim))

    def insert(self, transaction: Transaction) -> None:
        for table, rows in self._tables.items():
            if rows:
                marks = ", ".join("?" * len(rows[0]))
                transaction.run_many(f"INSERT INTO {table} ({_COLUMNS[table]}) VALUES ({marks})", rows)
                rows.clear()


def held_content(transaction: Transaction, id_: int) -> Content:
    owner = (conversation_of(id_), id_)
    text, output, failed = transaction.rows("SELECT text, output, failed FROM messages WHERE id = ?", (id_,))[
        0
    ]
    edit_rows = transaction.rows(
        """SELECT file_key, action, added, added_checksums, removed, removed_checksums FROM edits
        WHERE conversation_key = ? AND message_id = ? ORDER BY key""",
        owner,
    )
    touches = transaction.rows("SELECT file_key, kind FROM touches WHERE message_id = ?", (id_,))
    claim_rows = transaction.rows(
        """SELECT folder_key, started_at, ended_at, hash, subject FROM commit_claims
        WHERE conversation_key = ? AND message_id = ? ORDER BY key""",
        owner,
    )
    edits = [
        StoredEdit(file_key, action, StoredLines(*lines[:2]), StoredLines(*lines[2:]))
        for file_key, action, *lines in edit_rows
    ]
    return Content(text, output, bool(failed), edits, touches, [StoredClaim(*row) for row in claim_rows])


def rewrite_message(transaction: Transaction, slot: Slot, content: Content) -> None:
    owner = (conversation_of(slot.id), slot.id)
    rewrite_text(transaction, slot.id, content.text)
    transaction.run(
        "UPDATE messages SET output = ?, failed = ? WHERE id = ?", (content.output, content.failed, slot.id)
    )
    observations = transaction.rows(
        "DELETE FROM edits WHERE conversation_key = ? AND message_id = ? RETURNING file_key, observation_key",
        owner,
    )
    transaction.run("DELETE FROM commit_claims WHERE conversation_key = ? AND message_id = ?", owner)
    transaction.run("DELETE FROM touches WHERE message_id = ?", (slot.id,))
    rows = NewRows()
    rows.add_deeds(slot, content, dict(observations))
    rows.insert(transaction)


def rewrite_text(transaction: Transaction, id_: int, text: str) -> None:
    role = transaction.value("SELECT role FROM messages WHERE id = ? AND text != ?", (id_, text))
    if role is None:
        return
    _unindex(transaction, (id_, id_))
    row = (id_, text, extra_terms(text))
    transaction.run("UPDATE messages SET text = ?2, extra_terms = ?3 WHERE id = ?1", row)
    transaction.run("INSERT INTO message_search (rowid, text, extra_terms) VALUES (?, ?, ?)", row)
    if role in ("user", "assistant"):
        transaction.run("DELETE FROM code_blocks WHERE message_id = ?", (id_,))
        rows = NewRows()
        rows.add_code_blocks(id_, text)
        rows.insert(transaction)


def set_undone(transaction: Transaction, ids: Iterable[int], undone: bool) -> None:
    """Their observations are announced again, so that timelines follow."""
    chosen = listed(ids)
    transaction.run(f"UPDATE messages SET undone = ? WHERE id {AMONG}", (undone, chosen))
    transaction.run(f"UPDATE observations SET announced = 0 WHERE message_id {AMONG}", (chosen,))


def delete_messages(transaction: Transaction, key: int) -> None:
    """Their edits and claims go with the conversation's own row."""
    span = message_range(key)
    _unindex(transaction, span)
    transaction.run("DELETE FROM messages WHERE id BETWEEN ? AND ?", span)
    for table in ("code_blocks", "touches"):
        transaction.run(f"DELETE FROM {table} WHERE message_id BETWEEN ? AND ?", span)


def _unindex(transaction: Transaction, span: tuple[int, int]) -> None:
    transaction.run(
        """INSERT INTO message_search (message_search, rowid, text, extra_terms)
        SELECT 'delete', id, text, extra_terms FROM messages WHERE id BETWEEN ? AND ?""",
        span,
    )
