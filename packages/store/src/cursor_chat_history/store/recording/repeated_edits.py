"""An edit that a hook reported and that the agent's own history also shows is one edit."""

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.text.code_lines import essences

_SAME_MOMENT_MS = 5000


def drop_repeated_edits(transaction: Transaction, key: int) -> None:
    """The agent's record is kept, since it knows the message. A hook may have seen only part of a line."""
    pairs = transaction.rows(
        """SELECT hooked.key, hooked.added, hooked.removed, recorded.added, recorded.removed,
            hooked.time - recorded.time, recorded.undated
        FROM edits AS hooked JOIN edits AS recorded USING (conversation_key, file_key)
        WHERE hooked.conversation_key = ? AND hooked.message_id IS NULL
        AND recorded.message_id IS NOT NULL""",
        (key,),
    )
    repeated = set()
    for hooked, added, removed, recorded_added, recorded_removed, delay, undated in pairs:
        has_text = recorded_added or recorded_removed
        same_text = _within(added, recorded_added) and _within(removed, recorded_removed)
        if same_text or (has_text and not undated and abs(delay) <= _SAME_MOMENT_MS):
            repeated.add((hooked,))
    transaction.run_many("DELETE FROM edits WHERE key = ?", repeated)


def _within(part: str, whole: str) -> bool:
    text = "\n".join(essences(whole))
    return all(line in text for line in essences(part))
