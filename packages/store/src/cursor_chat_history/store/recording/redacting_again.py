"""When the rules for secrets improve, what is stored goes through them again."""

from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.recording import contents
from cursor_chat_history.store.recording.conversations import rewrite_summaries
from cursor_chat_history.store.recording.leftovers import note_leftovers
from cursor_chat_history.store.recording.messages import rewrite_text
from cursor_chat_history.store.recording.sources import read_again
from cursor_chat_history.store.recording.summaries import describe
from cursor_chat_history.store.recording.timeline_backlog import withhold_title
from cursor_chat_history.store.schema import typescript_store
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS, message_range
from cursor_chat_history.store.text.hidden_lines import StoredLines, stored_lines
from cursor_chat_history.store.text.redaction import PRIVATE_MARK, RULES_VERSION, redact
from cursor_chat_history.store.text.shared_titles import is_fit_to_share
from cursor_chat_history.store.text.words import extra_terms

_TEXTS = ("title", "ai_summary", "first_message", "summary", "searchable_text", "closing_words", "branch")


def redact_again(store: Store) -> bool:
    """Returns whether there was anything to do. It is one transaction, so it happens wholly or not at all."""
    with store.reading() as transaction:
        if _is_current(transaction):
            return False
    with store.lock("migration"), store.writing() as transaction:
        if _is_current(transaction):
            return False
        for key in transaction.column("SELECT key FROM conversations"):
            changed_texts = _redact_messages(transaction, key)
            _redact_edits(transaction, key)
            _redact_summaries(transaction, key, changed_texts)
        _retitle_observations(transaction)
        _redact_column(transaction, "commits", "message")
        _redact_column(transaction, "commit_claims", "subject")
        typescript_store.redact_copy(store.path)
        note_leftovers(transaction, transaction.column("SELECT conversation_id FROM conversations"))
        # The agents' own files have what the old rules cut away or hid by mistake.
        transaction.run("UPDATE conversations SET copy_afresh = 1")
        read_again(transaction)
        transaction.run(
            "REPLACE INTO rule_versions (name, version) VALUES ('redaction', ?)", (RULES_VERSION,)
        )
    return True


def _is_current(transaction: Transaction) -> bool:
    version = transaction.value("SELECT version FROM rule_versions WHERE name = 'redaction'")
    return bool(version and version >= RULES_VERSION)


def _redact_messages(transaction: Transaction, key: int) -> list[tuple[str, str]]:
    """Returns each text that changed, as it was and as it is."""
    changed = []
    for id_, role, kind, text, output in transaction.rows(
        "SELECT id, role, tool_kind, text, output FROM messages WHERE id BETWEEN ? AND ?", message_range(key)
    ):
        new_text = contents.stored_text(role, kind, text)
        if new_text != text:
            rewrite_text(transaction, id_, new_text)
            changed.append((text, new_text))
        new_output = output and contents.redacted_output(kind, text, output)
        if new_output != output:
            transaction.run("UPDATE messages SET output = ? WHERE id = ?", (new_output, id_))
    return changed


def _redact_edits(transaction: Transaction, key: int) -> None:
    for side in ("added", "removed"):
        for edit_key, location, text, checksums in transaction.rows(
            f"""SELECT edits.key, location, {side}, {side}_checksums FROM edits
            CROSS JOIN files ON files.key = file_key WHERE conversation_key = ? AND {side} != ''""",
            (key,),
        ):
            new = stored_lines(location, text.split("\n"))
            if new.text != text:
                whole = StoredLines(new.text, f"{checksums} {new.checksums}".strip())
                query = f"UPDATE edits SET {side} = ?, {side}_checksums = ? WHERE key = ?"
                transaction.run(query, (*whole, edit_key))


def _redact_summaries(transaction: Transaction, key: int, changed_texts: list[tuple[str, str]]) -> None:
    row = transaction.rows(f"SELECT {', '.join(_TEXTS)} FROM conversations WHERE key = ?", (key,))[0]
    old: dict[str, str | None] = dict(zip(_TEXTS, row, strict=True))
    new = {column: text and redact(text, typed=False) for column, text in old.items()}
    if new == old and not changed_texts:
        return
    # A summary may have been cut through a secret, so it is made again from the whole text.
    opening = (old["title"] or "").removesuffix(" (fork)").rstrip(".…")
    if any(was.startswith(opening) and not text.startswith(opening) for was, text in changed_texts):
        new["title"] = None
    described = describe(transaction, key, new["title"], new["ai_summary"])
    if not described["message_count"]:  # the TypeScript program kept only summaries
        described = {"extra_terms": extra_terms(" ".join(filter(None, new.values())))}
    rewrite_summaries(transaction, key, {**new, **described})


def _retitle_observations(transaction: Transaction) -> None:
    """A title that today's rules would not allow is replaced, here and in the timelines that have it."""
    rows = transaction.rows("SELECT key, conversation_key, message_id, title FROM observations")
    first_private: dict[int, int] = dict(
        transaction.rows(
            f"""SELECT id >> {NUMBER_BITS}, min(id) FROM messages
            WHERE role = 'user' AND instr(text, ?) GROUP BY 1""",
            (PRIVATE_MARK,),
        )
    )
    for key, conversation_key, message_id, title in rows:
        follows_private = (
            conversation_key in first_private and (message_id or 0) >= first_private[conversation_key]
        )
        if follows_private or not is_fit_to_share(title):
            withhold_title(transaction, key)


def _redact_column(transaction: Transaction, table: str, column: str) -> None:
    for key, text in transaction.rows(f"SELECT key, {column} FROM {table} WHERE {column} NOT NULL"):
        redacted = redact(text, typed=False)
        if redacted != text:
            transaction.run(f"UPDATE {table} SET {column} = ? WHERE key = ?", (redacted, key))
