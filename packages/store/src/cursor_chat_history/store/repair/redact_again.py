"""Redacting what is stored again, when the rules for secrets have improved."""

import posixpath
from contextlib import suppress
from typing import NamedTuple

from cursor_chat_history.store.change_log import TO_EMBED, Change
from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.hunks import hunks_in
from cursor_chat_history.store.marks import RULES_VERSION
from cursor_chat_history.store.message_ids import NUMBER_BITS, messages_of
from cursor_chat_history.store.migrations.from_typescript import redact_copy
from cursor_chat_history.store.redaction.diffs import stored_hunks
from cursor_chat_history.store.redaction.files import PrivateFiles
from cursor_chat_history.store.redaction.redact import is_fit_to_share, redact, stored_lines
from cursor_chat_history.store.sqlite import Database, columns_of
from cursor_chat_history.store.transcript import Edit, Message, Role, ToolKind
from cursor_chat_history.store.words import extra_terms
from cursor_chat_history.store.write.change_log import log_changes, save_rule_version
from cursor_chat_history.store.write.forget import clear_free_pages, schedule_cleanup
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.messages import rewrite_summaries, rewrite_text
from cursor_chat_history.store.write.observations import withhold_title
from cursor_chat_history.store.write.prepare import (
    redacted_arguments,
    redacted_output,
    redacted_text,
    title_opening,
)
from cursor_chat_history.store.write.sources import read_again
from cursor_chat_history.store.write.summary import count_columns, describe
from cursor_chat_history.store.write.transaction import WriteTransaction, write

_WORDS_TRIED = 50


class _StoredMessage(NamedTuple):
    id: int
    role: Role
    tool_kind: ToolKind | None
    text: str
    output: str | None
    arguments: str | None


class _StoredHunks(NamedTuple):
    key: int
    location: str
    hunks: str


class _EditSide(NamedTuple):
    key: int
    location: str
    text: str
    checksums: list[str]


class _Summaries(NamedTuple):
    title: str | None
    ai_summary: str | None
    first_message: str | None
    summary: str | None
    searchable_text: str | None
    closing_words: str | None
    branch: str | None


class _Observation(NamedTuple):
    key: int
    conversation_key: int
    message_id: int | None
    title: str


def redact_again(store: Database) -> None:
    """Apply today's rules in one transaction, so that it happens wholly or not at all."""
    with store.lock("migration"), write(store) as transaction:
        # Another process may have done it while we waited.
        if transaction.count("SELECT version FROM rule_versions WHERE name = 'redaction'") >= RULES_VERSION:
            return
        conversations = transaction.mapping(int, str, "SELECT key, conversation_id FROM conversations")
        private_files = PrivateFiles()
        for key in conversations:
            changed_texts = _redact_messages(transaction, key, private_files)
            _note_private_files_used(transaction, key, private_files)
            _redact_edits(transaction, key, "added", private_files)
            _redact_edits(transaction, key, "removed", private_files)
            _redact_hunks(transaction, key, private_files)
            _redact_summaries(transaction, key, changed_texts)
        withheld_titles = _retitle_observations(transaction)
        changed_commits = _redact_column(transaction, "commits", "message")
        if withheld_titles or changed_commits:  # a title by main work is cut from one of those
            transaction.run("UPDATE conversations SET work_title = NULL")
            save_rule_version(transaction, "titles", 0)
        _redact_column(transaction, "commit_claims", "subject")
        _redact_shared_quotes(transaction)
        transaction.delete("recall_answers")
        transaction.run("UPDATE recall_settings SET rules_version = 0")
        reset_embeddings(transaction)
        redact_copy(store.path)
        schedule_cleanup(transaction, conversations.values())
        # The agents' own files have what the old rules cut away or hid by mistake.
        transaction.run("UPDATE conversations SET copy_afresh = 1")
        read_again(transaction)
        save_rule_version(transaction, "redaction", RULES_VERSION)
    with suppress(StoreError):  # the next sync tries again
        clear_free_pages(store)


def reset_embeddings(transaction: WriteTransaction) -> None:
    """Drop every embedding. While the index is on, all conversations are then due, the newest first."""
    transaction.delete("meanings")
    query = (
        "SELECT key FROM conversations WHERE EXISTS (SELECT 1 FROM meaning_settings) ORDER BY updated_at DESC"
    )
    log_changes(transaction, [Change(TO_EMBED, key) for key in transaction.column(int, query)])


def _redact_messages(
    transaction: WriteTransaction, key: int, private_files: PrivateFiles
) -> list[tuple[str, str]]:
    """Redact a conversation's messages. Returns each text that changed, as it was and as it is."""
    workspace = transaction.value(str, "SELECT workspace_root FROM conversations WHERE key = :key", key=key)
    query = f"SELECT {columns_of(_StoredMessage, 'messages')} FROM messages WHERE {messages_of('id', ':key')}"
    changed = []
    for message in transaction.rows(_StoredMessage, query, key=key):
        masked = private_files.mask(_as_read(message, workspace), workspace)
        text = redacted_text(message.role, message.tool_kind, masked.text)
        if text != message.text:
            rewrite_text(transaction, message.id, text)
            changed.append((message.text, text))
        output = message.output and redacted_output(message.tool_kind, message.text, masked.output)
        if output != message.output:
            transaction.change("messages", message.id, output=output)
        if message.arguments:
            arguments = _redacted_arguments(message, message.arguments, private_files)
            transaction.change("messages", message.id, arguments=None if masked.saw_private else arguments)
        if masked.saw_private:
            transaction.change("messages", message.id, saw_private=True)
    return changed


def _redacted_arguments(message: _StoredMessage, arguments: str, private_files: PrivateFiles) -> str:
    if message.tool_kind == "edit":
        return _redacted_diff(message.text, arguments, private_files)
    return redacted_arguments(arguments)


def _redacted_diff(location: str, diff: str, private_files: PrivateFiles) -> str:
    file = private_files[location]
    return stored_hunks(Edit(location, hunks=hunks_in(diff)), file.is_private if file else None)


def _as_read(message: _StoredMessage, workspace: str | None) -> Message:
    """Give a stored message as a reader would, as far as that can be done without its source."""
    read = Message(message.role, message.text, tool_kind=message.tool_kind, output=message.output or "")
    if message.tool_kind == "shell" and workspace:
        words = (word.strip("\"';") for word in message.text.split()[:_WORDS_TRIED])
        read.named_paths = [posixpath.join(workspace, word) for word in words if "." in word]
    return read


def _note_private_files_used(transaction: WriteTransaction, key: int, private_files: PrivateFiles) -> None:
    """Mark the first message that read or edited each private file."""
    first_uses = transaction.mapping(
        str,
        int,
        f"""SELECT location, min(message_id)
        FROM (
            SELECT message_id, file_key FROM touches WHERE {messages_of("message_id", ":key")}
            UNION ALL
            SELECT message_id, file_key FROM edits WHERE conversation_key = :key AND message_id NOT NULL)
        CROSS JOIN files ON files.key = file_key
        GROUP BY location""",
        key=key,
    )
    used = {id_: {"saw_private": True} for location, id_ in first_uses.items() if private_files[location]}
    transaction.change_all("messages", used)


def _redact_edits(transaction: WriteTransaction, key: int, side: str, private_files: PrivateFiles) -> None:
    edits = transaction.rows(
        _EditSide,
        f"""SELECT edits.key, location, {side} AS text, {side}_checksums AS checksums
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND {side} != ''""",
        key=key,
    )
    for edit in edits:
        file = private_files[edit.location]
        new = stored_lines(edit.location, edit.text.split("\n"), is_private=file.is_private if file else None)
        if new.text != edit.text:
            columns = {side: new.text, f"{side}_checksums": [*edit.checksums, *new.checksums]}
            transaction.change("edits", edit.key, **columns)


def _redact_hunks(transaction: WriteTransaction, key: int, private_files: PrivateFiles) -> None:
    edits = transaction.rows(
        _StoredHunks,
        """SELECT edits.key, location, hunks
        FROM edits
        CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = :key AND hunks NOT NULL""",
        key=key,
    )
    for edit in edits:
        hunks = _redacted_diff(edit.location, edit.hunks, private_files)
        if hunks != edit.hunks:
            transaction.change("edits", edit.key, hunks=hunks)


def _redact_summaries(transaction: WriteTransaction, key: int, changed_texts: list[tuple[str, str]]) -> None:
    query = f"SELECT {columns_of(_Summaries, 'conversations')} FROM conversations WHERE key = :key"
    old = transaction.only(_Summaries, query, key=key)
    new = _Summaries._make(text and redact(text, typed=False) for text in old)
    if new == old and not changed_texts:
        return
    # A summary may have been cut through a secret, so it is made again from the whole text.
    opening = title_opening(old.title or "")
    if any(was.startswith(opening) and not text.startswith(opening) for was, text in changed_texts):
        new = new._replace(title=None)
    counts = count_columns(transaction, MessageRange.whole(key))
    described = {**describe(transaction, key, new.title, new.ai_summary), **counts}
    if not counts["message_count"]:  # the TypeScript program kept only summaries
        described = {"extra_terms": extra_terms(" ".join(filter(None, new)))}
    rewrite_summaries(transaction, key, {**new._asdict(), **described})


def _retitle_observations(transaction: WriteTransaction) -> int:
    """Replace each title that today's rules would not allow, and withdraw it. Returns how many."""
    query = f"SELECT id >> {NUMBER_BITS}, min(id) FROM messages WHERE saw_private GROUP BY 1"
    first_private = transaction.mapping(int, int, query)
    withheld = 0
    query = "SELECT key, conversation_key, message_id, title FROM observations"
    for row in transaction.rows(_Observation, query):
        private_from = first_private.get(row.conversation_key)
        follows_private = private_from is not None and (row.message_id or 0) >= private_from
        if follows_private or not is_fit_to_share(row.title):
            withhold_title(transaction, row.key, row.title)
            withheld += 1
    return withheld


def _redact_column(transaction: WriteTransaction, table: str, column: str) -> int:
    """Redact one column of a table. Returns how many rows changed."""
    changed = 0
    texts = transaction.mapping(int, str, f"SELECT key, {column} FROM {table} WHERE {column} NOT NULL")
    for key, text in texts.items():
        redacted = redact(text, typed=False)
        if redacted != text:
            transaction.change(table, key, **{column: redacted})
            changed += 1
    return changed


def _redact_shared_quotes(transaction: WriteTransaction) -> None:
    for key, text in transaction.mapping(int, str, "SELECT key, text FROM shared_quotes").items():
        redacted = redact(text)
        if redacted != text:
            transaction.change("shared_quotes", key, text=redacted, extra_terms=extra_terms(redacted))
