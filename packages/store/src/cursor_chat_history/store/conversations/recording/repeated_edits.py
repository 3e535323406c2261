"""An edit that a hook reported and that the agent's own history also shows is one edit."""

from typing import NamedTuple

from sqlmodel import delete, update

from cursor_chat_history.store.database.tables.conversations import Edit
from cursor_chat_history.store.database.tables.observations import Observation
from cursor_chat_history.store.database.writing import Writing
from cursor_chat_history.store.text.layout import without_layout

_SAME_MOMENT_MS = 5000


class _Pair(NamedTuple):
    """An edit that a hook reported, and one of the same file that the agent recorded."""

    hooked_key: int
    added: str
    removed: str
    checksums: list[str]
    observation_key: int | None
    recorded_key: int
    recorded_added: str
    recorded_removed: str
    recorded_checksums: list[str]
    message_id: int
    undated: bool
    delay: int


def drop_repeated_edits(writing: Writing, key: int) -> None:
    """Keep the agent's record of each, since it knows the message."""
    pairs = writing.each(
        _Pair,
        """SELECT
            hooked.key AS hooked_key, hooked.added, hooked.removed, hooked.added_checksums AS checksums,
            hooked.observation_key,
            recorded.key AS recorded_key, recorded.added AS recorded_added,
            recorded.removed AS recorded_removed,
            recorded.added_checksums AS recorded_checksums, recorded.message_id, recorded.undated,
            abs(hooked.time - recorded.time) AS delay
        FROM edits AS hooked
        CROSS JOIN edits AS recorded INDEXED BY edits_by_conversation USING (conversation_key, file_key)
        WHERE hooked.conversation_key = :key AND hooked.message_id IS NULL AND recorded.message_id NOT NULL
        ORDER BY recorded.observation_key IS NULL, delay DESC""",
        key=key,
    )
    # The last pair for each is the best: unobserved, and the nearest in time.
    twins = {pair.hooked_key: pair for pair in pairs if _is_one_edit(pair)}
    for pair in twins.values():
        writing.run(delete(Edit).filter_by(key=pair.hooked_key))
        if pair.observation_key is None:
            continue
        recorded = update(Edit).filter_by(key=pair.recorded_key, observation_key=None)
        writing.run(recorded.values(observation_key=pair.observation_key))
        # The observation can now be undone with its message.
        observation = update(Observation).filter_by(key=pair.observation_key, message_id=None)
        writing.run(observation.values(message_id=pair.message_id))


def _is_one_edit(pair: _Pair) -> bool:
    has_text = bool(pair.recorded_added or pair.recorded_removed)
    if has_text and not pair.undated and pair.delay <= _SAME_MOMENT_MS:
        return True
    return (
        _is_part_of(pair.added, pair.recorded_added)
        and _is_part_of(pair.removed, pair.recorded_removed)
        and set(pair.checksums) <= set(pair.recorded_checksums)
    )


def _is_part_of(part: str, whole: str) -> bool:
    """A hook may have seen only part of a line."""
    text = "\n".join(without_layout(whole))
    return all(line in text for line in without_layout(part))
