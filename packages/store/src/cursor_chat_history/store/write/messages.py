"""The rows of a conversation: its own, its messages, its list of files, and its entries in the indexes."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from cursor_chat_history.store.change_log import CONVERSATION, OBSERVATION, Change
from cursor_chat_history.store.code_lines import StoredLines
from cursor_chat_history.store.message_ids import conversation_of, message_range, number_of
from cursor_chat_history.store.read.conversations import WORKED_KINDS
from cursor_chat_history.store.sqlite import ReadTransaction, as_json, columns_of
from cursor_chat_history.store.transcript import Tokens
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.prepare import (
    DerivedText,
    MessageContent,
    PreparedTranscript,
    StoredClaim,
    StoredEdit,
    StoredTouch,
    derived_from,
    redacted_name,
)
from cursor_chat_history.store.write.transaction import Values, WriteTransaction

Mentions: TypeAlias = Counter[tuple[int, str]]
"""By a file's key and the kind of mention."""

_MOST_TOKENS = 2**32

# The FTS5 indexes keep no text of their own, so a row is taken out of one by quoting what it had.
_MESSAGE_FIELDS = "text, extra_terms"
_CONVERSATION_FIELDS = "title, ai_summary, searchable_text, extra_terms"


class MessagePosition(NamedTuple):
    """Where and when a message is."""

    id: int
    sort_key: int
    """The `position` column, which orders a conversation's messages."""
    time: int
    undated: bool
    """The source gave only the time when the conversation ended."""


class _MessageRow(NamedTuple):
    text: str
    output: str | None
    failed: bool
    saw_private: bool
    refused: bool
    arguments: str | None


class _EditRow(NamedTuple):
    key: int
    time: int
    location: str
    action: str
    added: str
    added_checksums: tuple[str, ...]
    removed: str
    removed_checksums: tuple[str, ...]
    hunks: str | None

    def as_edit(self) -> StoredEdit:
        added = StoredLines(self.added, self.added_checksums)
        removed = StoredLines(self.removed, self.removed_checksums)
        return StoredEdit(self.location, self.action, added, removed, self.hunks)


class _TokenRow(NamedTuple):
    message_id: int
    input: int
    output: int
    cached: int


class _MentionCount(NamedTuple):
    file_key: int
    kind: str
    mentions: int


class _FileTotals(NamedTuple):
    edit_count: int
    file_count: int
    repository_key: int | None


class FileKeys(dict[str, int]):
    """Each path's key in `files`, where it is added when it is first asked for. Lasts one transaction."""

    def __init__(self, transaction: WriteTransaction) -> None:
        self._transaction = transaction

    def __missing__(self, location: str) -> int:
        key = self._transaction.value(int, "SELECT key FROM files WHERE location = :path", path=location)
        if key is None:
            key = self._transaction.add("files", location=location, name=posixpath.basename(location))
        self[location] = key
        return key


class NewRows:
    """Gathers rows to insert together. They are not put in the search index, which is filled in one go."""

    def __init__(self, transaction: WriteTransaction, files: FileKeys) -> None:
        self._transaction = transaction
        self._files = files
        self._rows: dict[str, list[Values]] = defaultdict(list)

    def add_message(self, position: MessagePosition, prepared: PreparedTranscript, index: int) -> None:
        message = prepared.transcript.messages[index]
        outline = prepared.outlines[index]
        derived = prepared.derived(index)
        content = prepared.content(index, position.time)
        row = {
            "id": position.id,
            "position": position.sort_key,
            "digest": outline.digest,
            "role": message.role,
            "time": position.time,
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
            "refused": content.refused,
            "arguments": content.arguments,
        }
        self._rows["messages"].append(row)
        if derived.code_blocks:
            self._rows["code_blocks"] += _code_block_rows(position.id, derived)
        if content.touches or content.edits or content.claims or content.other_folders:
            self.add_actions(position, content, {})

    def add_actions(
        self, position: MessagePosition, content: MessageContent, observations: Mapping[int, int]
    ) -> None:
        """Add what a message did. `observations` has, for each file, the one that already covers it."""
        owner = {"conversation_key": conversation_of(position.id), "message_id": position.id}
        for touch in content.touches:
            row = {"message_id": position.id, "file_key": self._files[touch.location], "kind": touch.kind}
            self._rows["touches"].append(row)
        for folder in content.other_folders:
            row = {"message_id": position.id, "file_key": self._files[folder]}
            self._rows["message_folders"].append(row)
        for edit in content.edits:
            columns = edit_columns(edit, self._files)
            observation = observations.get(self._files[edit.location])
            columns.update(owner, time=position.time, undated=position.undated, observation_key=observation)
            self._rows["edits"].append(columns)
        for claim in content.claims:
            columns = {
                "folder_key": self._files[claim.folder] if claim.folder else None,
                "started_at": claim.started_at,
                "ended_at": claim.ended_at,
                "hash": claim.hash,
                "subject": claim.subject,
            }
            self._rows["commit_claims"].append(owner | columns)

    def insert(self) -> None:
        for table, rows in self._rows.items():
            # Two spellings of a path may be one file, which is then touched twice.
            may_repeat = table in ("touches", "message_folders")
            self._transaction.add_all(table, rows, "IGNORE" if may_repeat else "ABORT")
        self._rows.clear()


def add_conversation(transaction: WriteTransaction, conversation_id: str, agent: str, time: int) -> int:
    """Add an empty conversation, and return its key. It is not put in the search index."""
    return transaction.add(
        "conversations",
        conversation_id=conversation_id,
        bare_id=conversation_id.split(":", 1)[-1],
        agent=agent,
        created_at=time,
        updated_at=time,
    )


def rewrite_summaries(transaction: WriteTransaction, key: int, columns: Values) -> None:
    """Set columns of a conversation, and renew its entry in the search index."""
    unindex_conversation(transaction, key)
    transaction.change("conversations", key, **columns)
    index_conversations(transaction, [key])


def delete_conversation(transaction: WriteTransaction, key: int) -> None:
    delete_messages(transaction, *message_range(key))
    unindex_conversation(transaction, key)
    transaction.delete("conversations", key=key)


def stored_content(transaction: ReadTransaction, id_: int) -> MessageContent:
    """Read back what a stored message says and did."""
    query = f"SELECT {columns_of(_MessageRow, 'messages')} FROM messages WHERE id = :id"
    row = transaction.only(_MessageRow, query, id=id_)
    edits = [edit.as_edit() for edit in _edit_rows(transaction, conversation_of(id_), id_)]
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
    return MessageContent(edits=edits, touches=touches, claims=claims, other_folders=folders, **row._asdict())


def hooked_edits(transaction: ReadTransaction, conversation_key: int) -> list[tuple[int, StoredEdit]]:
    """Read back the edits that only a hook reported, each with its time."""
    return [(row.time, row.as_edit()) for row in _edit_rows(transaction, conversation_key, None)]


def fill_in_details(
    transaction: WriteTransaction, id_: int, stored: MessageContent, incoming: MessageContent
) -> None:
    """Add the hunks, the arguments and the refusal that a stored message lacks. Nothing rests on those."""
    if incoming.arguments and not stored.arguments:
        transaction.change("messages", id_, arguments=incoming.arguments)
    if incoming.refused and not stored.refused:
        transaction.change("messages", id_, refused=True)
    hunks = {edit.without_hunks: edit.hunks for edit in incoming.edits if edit.hunks}
    for row in _edit_rows(transaction, conversation_of(id_), id_) if hunks else ():
        if row.as_edit() in hunks:
            transaction.change("edits", row.key, hunks=hunks[row.as_edit()])


def rewrite_message(
    transaction: WriteTransaction, files: FileKeys, position: MessagePosition, content: MessageContent
) -> None:
    """Replace what a stored message says and did. Its edits keep their observations."""
    rewrite_text(transaction, position.id, content.text)
    transaction.change(
        "messages",
        position.id,
        output=content.output,
        failed=content.failed,
        refused=content.refused,
        arguments=content.arguments,
    )
    owner = {"conversation_key": conversation_of(position.id), "message_id": position.id}
    observations = transaction.mapping(
        int,
        int,
        """SELECT file_key, observation_key
        FROM edits
        WHERE conversation_key = :conversation_key AND message_id = :message_id""",
        **owner,
    )
    transaction.delete("edits", **owner)
    transaction.delete("commit_claims", **owner)
    transaction.delete("touches", message_id=position.id)
    transaction.delete("message_folders", message_id=position.id)
    rows = NewRows(transaction, files)
    rows.add_actions(position, content, observations)
    rows.insert()


def rewrite_text(transaction: WriteTransaction, id_: int, text: str) -> None:
    """Replace a message's text, with its code blocks and its entry in the search index."""
    query = "SELECT role FROM messages WHERE id = :id AND text != :text"
    role = transaction.value(str, query, id=id_, text=text)
    if role is None:
        return
    derived = derived_from(role, text)
    _unindex_messages(transaction, id_, id_)
    transaction.change("messages", id_, text=text, extra_terms=derived.extra_terms)
    index_messages(transaction, [(id_, id_)])
    transaction.delete("code_blocks", message_id=id_)
    transaction.add_all("code_blocks", _code_block_rows(id_, derived))


def set_undone(transaction: WriteTransaction, ids: Collection[int], undone: bool) -> None:
    """Mark messages of one conversation as taken back, or as restored."""
    if not ids:
        return
    key = conversation_of(min(ids))
    transaction.change_all("messages", {id_: {"undone": undone} for id_ in ids})
    observations = observations_of(transaction, key, ids)
    log_changes(transaction, (Change(OBSERVATION, observation) for observation in observations))
    # The hook must not quote these until the next sync has prepared them again.
    transaction.run(
        "DELETE FROM recall_answers WHERE conversation_key = :key AND message_number IN :numbers",
        key=key,
        numbers=list(map(number_of, ids)),
    )
    since = transaction.count("SELECT min(time) FROM messages WHERE id IN :ids", ids=ids)
    log_changes(transaction, [Change(CONVERSATION, key, since=since)])


def delete_messages(transaction: WriteTransaction, first: int, last: int) -> None:
    """Delete the messages between two ids. Their edits and claims belong to the conversation, and stay."""
    _unindex_messages(transaction, first, last)
    transaction.run("DELETE FROM messages WHERE id BETWEEN :first AND :last", first=first, last=last)
    for table in ("code_blocks", "touches", "message_folders", "token_counts"):
        transaction.run(
            f"DELETE FROM {table} WHERE message_id BETWEEN :first AND :last", first=first, last=last
        )


def observations_of(transaction: ReadTransaction, key: int, message_ids: Collection[int]) -> list[int]:
    """List the keys of the observations that were made of these messages of a conversation."""
    query = "SELECT key FROM observations WHERE conversation_key = :key AND message_id IN :ids"
    return transaction.column(int, query, key=key, ids=message_ids)


def edit_columns(edit: StoredEdit, files: FileKeys) -> dict[str, object]:
    """Give the columns of `edits` that say what was changed."""
    return {
        "file_key": files[edit.location],
        "action": edit.action,
        "added": edit.added.text,
        "added_checksums": edit.added.checksums,
        "removed": edit.removed.text,
        "removed_checksums": edit.removed.checksums,
        "hunks": edit.hunks,
    }


def save_tokens(transaction: WriteTransaction, by_message: Mapping[int, Tokens | None]) -> None:
    """Save what the model's calls used. An agent may write that later than the message itself.

    A half-finished call may have been counted at an earlier message, which then loses its count.
    """
    rows = {
        _TokenRow(id_, _plausible(tokens.input), _plausible(tokens.output), _plausible(tokens.cached))
        for id_, tokens in by_message.items()
        if tokens
    }
    if not rows:
        return
    stored = transaction.rows(
        _TokenRow,
        """SELECT message_id, input, output, cached
        FROM token_counts
        WHERE message_id BETWEEN :first AND :last""",
        first=min(by_message),
        last=max(by_message),
    )
    moved = [
        row.message_id for row in stored if row.message_id in by_message and not by_message[row.message_id]
    ]
    if moved:
        transaction.delete_among("token_counts", "message_id", moved)
    transaction.add_all("token_counts", [row._asdict() for row in rows.difference(stored)], "REPLACE")


def mentions_before(transaction: ReadTransaction, covered: MessageRange) -> Mentions:
    """Count the edits and touches that come before the range. Ask before anything in it changes."""
    if covered.is_whole:
        return Mentions()
    query = "SELECT file_key, kind, mentions FROM conversation_files WHERE conversation_key = :key"
    stored = _as_mentions(transaction.rows(_MentionCount, query, key=covered.key))
    return stored - _mentions_in(transaction, covered)


def update_file_list(
    transaction: WriteTransaction,
    covered: MessageRange,
    named: Iterable[tuple[int, str]],
    earlier: Mentions | None = None,
) -> None:
    """Bring a conversation's list of files into step with its edits and touches, and add the `named` ones."""
    key = covered.key
    earlier = earlier or Mentions()
    in_range = _mentions_in(transaction, covered)
    rows = []
    for file_key, kind in {*in_range, *named}:
        mentions = earlier[file_key, kind] + in_range[file_key, kind]
        rows.append({"conversation_key": key, "file_key": file_key, "kind": kind, "mentions": mentions or 1})
    transaction.add_all("conversation_files", rows, "REPLACE")

    counts = transaction.only(
        _FileTotals,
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
    transaction.change("conversations", key, **counts._asdict())


def index_conversations(transaction: WriteTransaction, keys: Collection[int]) -> None:
    transaction.run(
        f"""INSERT INTO conversation_search (rowid, {_CONVERSATION_FIELDS})
        SELECT key, {_CONVERSATION_FIELDS} FROM conversations WHERE key IN :keys""",
        keys=list(keys),
    )


def unindex_conversation(transaction: WriteTransaction, key: int) -> None:
    transaction.run(
        f"""INSERT INTO conversation_search (conversation_search, rowid, {_CONVERSATION_FIELDS})
        SELECT 'delete', key, {_CONVERSATION_FIELDS} FROM conversations WHERE key = :key""",
        key=key,
    )


def index_messages(transaction: WriteTransaction, spans: Collection[tuple[int, int]]) -> None:
    """Index the messages in these spans of ids. One statement does it: FTS5 writes a segment after each."""
    transaction.run(
        f"""INSERT INTO message_search (rowid, {_MESSAGE_FIELDS})
        SELECT messages.id, {_MESSAGE_FIELDS}
        FROM json_each(:spans)
        CROSS JOIN messages
            ON messages.id BETWEEN json_extract(value, '$[0]') AND json_extract(value, '$[1]')""",
        spans=as_json(sorted(spans)),
    )


def _edit_rows(transaction: ReadTransaction, conversation_key: int, message_id: int | None) -> list[_EditRow]:
    return transaction.rows(
        _EditRow,
        """SELECT edits.key, time, location, action, added, added_checksums, removed, removed_checksums, hunks
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :conversation AND message_id IS :id
        ORDER BY edits.key""",
        conversation=conversation_key,
        id=message_id,
    )


def _unindex_messages(transaction: WriteTransaction, first_id: int, last_id: int) -> None:
    transaction.run(
        f"""INSERT INTO message_search (message_search, rowid, {_MESSAGE_FIELDS})
        SELECT 'delete', id, {_MESSAGE_FIELDS} FROM messages WHERE id BETWEEN :first AND :last""",
        first=first_id,
        last=last_id,
    )


def _code_block_rows(id_: int, derived: DerivedText) -> list[Values]:
    return [
        {"message_id": id_, "position": position, "language": language, "size": size}
        for position, (language, size) in enumerate(derived.code_blocks)
    ]


def _plausible(count: int) -> int:
    """Take a damaged count as 0, so that it cannot overflow a sum."""
    return count if 0 <= count < _MOST_TOKENS else 0


def _mentions_in(transaction: ReadTransaction, covered: MessageRange) -> Mentions:
    """Count the edits and touches in a range. The edits that only a hook reported belong to every range."""
    counts = transaction.rows(
        _MentionCount,
        """SELECT file_key, 'edited' AS kind, count(*) AS mentions
        FROM (
            SELECT file_key FROM edits WHERE conversation_key = :key AND message_id >= :first
            UNION ALL
            SELECT file_key FROM edits WHERE conversation_key = :key AND message_id IS NULL)
        GROUP BY file_key
        UNION ALL
        SELECT file_key, kind, count(*)
        FROM touches WHERE message_id BETWEEN :first AND :last GROUP BY file_key, kind""",
        key=covered.key,
        first=covered.first_id,
        last=covered.last_id,
    )
    return _as_mentions(counts)


def _as_mentions(counts: Iterable[_MentionCount]) -> Mentions:
    return Mentions({(count.file_key, count.kind): count.mentions for count in counts})
