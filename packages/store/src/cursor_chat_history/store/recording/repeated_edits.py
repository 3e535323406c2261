"""An edit that a hook reported and that the agent's own history also shows is one edit."""

from typing import NamedTuple

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.text.code_lines import essences

_SAME_MOMENT_MS = 5000


class _Pair(NamedTuple):
    """An edit that a hook reported, and one of the same file that the agent recorded."""

    hooked_key: int
    recorded_key: int
    added: str
    removed: str
    recorded_added: str
    recorded_removed: str
    checksums: str
    recorded_checksums: str
    delay: int
    undated: bool


def drop_repeated_edits(transaction: Transaction, key: int) -> None:
    """The agent's record is kept, since it knows the message. A hook may have seen only part of a line."""
    pairs = transaction.rows(
        """SELECT hooked.key, recorded.key, hooked.added, hooked.removed, recorded.added, recorded.removed,
            hooked.added_checksums, recorded.added_checksums, hooked.time - recorded.time, recorded.undated
        FROM edits AS hooked JOIN edits AS recorded USING (conversation_key, file_key)
        WHERE hooked.conversation_key = ? AND hooked.message_id IS NULL AND recorded.message_id IS NOT NULL
        ORDER BY recorded.observation_key IS NULL, abs(hooked.time - recorded.time) DESC""",
        (key,),
    )
    twins = {}
    for pair in map(_Pair._make, pairs):
        has_text = pair.recorded_added or pair.recorded_removed
        same_text = (
            _within(pair.added, pair.recorded_added)
            and _within(pair.removed, pair.recorded_removed)
            and set(pair.checksums.split()) <= set(pair.recorded_checksums.split())
        )
        if same_text or (has_text and not pair.undated and abs(pair.delay) <= _SAME_MOMENT_MS):
            twins[pair.hooked_key] = pair.recorded_key  # the last is the best: unobserved, and the nearest
    for hooked_key, recorded_key in twins.items():
        query = "DELETE FROM edits WHERE key = ? RETURNING observation_key"
        observation_key = transaction.rows(query, (hooked_key,))[0][0]
        transaction.run(
            "UPDATE edits SET observation_key = coalesce(observation_key, ?) WHERE key = ?",
            (observation_key, recorded_key),
        )
        # The observation can now be undone with its message.
        transaction.run(
            """UPDATE observations SET message_id = (SELECT message_id FROM edits WHERE key = ?)
            WHERE key = ? AND message_id IS NULL""",
            (recorded_key, observation_key),
        )


def _within(part: str, whole: str) -> bool:
    text = "\n".join(essences(whole))
    return all(line in text for line in essences(part))
