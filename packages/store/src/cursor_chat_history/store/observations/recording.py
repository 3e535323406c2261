"""Saving observations."""

from collections.abc import Sequence

from cursor_chat_history.store.changes.log import OBSERVATION, Advance, Change
from cursor_chat_history.store.changes.recording import log_changes, save_advance
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_id
from cursor_chat_history.store.database.tables.conversations import Conversation, Edit
from cursor_chat_history.store.database.tables.observations import Observation, ObservationFile
from cursor_chat_history.store.database.writing import Values, Writing, write
from cursor_chat_history.store.observations.observation import NewObservation, Observed
from cursor_chat_history.store.times.instants import from_ms


def save_observations(store: Database, batch: Sequence[Observed], advance: Advance) -> None:
    reached = {
        observed.conversation_key: {
            "observed_until": observed.until,
            "observed_count": observed.highest_number,
            "closing_words": None,
        }
        for observed in batch
    }
    with write(store) as writing:
        _add(writing, batch)
        writing.change_all(Conversation, reached)
        save_advance(writing, advance)


def _add(writing: Writing, batch: Sequence[Observed]) -> None:
    # The keys are given out here, so that each table takes one statement.
    key = writing.count("SELECT max(key) FROM observations")
    rows: dict[int, Values] = {}
    files: list[Values] = []
    edits: dict[int, Values] = {}
    for observed in batch:
        for observation in observed.observations:
            key += 1
            rows[key] = _row(key, observed.conversation_key, observation)
            for file_key, modified in observation.files.items():
                files.append({"observation_key": key, "file_key": file_key, "modified": modified})
            for edit_key in observation.edit_keys:
                edits[edit_key] = {"observation_key": key}
    writing.add_all(Observation, list(rows.values()))
    writing.add_all(ObservationFile, files)
    writing.change_all(Edit, edits)
    log_changes(writing, (Change(OBSERVATION, key) for key in rows))


def _row(key: int, conversation_key: int, observation: NewObservation) -> Values:
    number = observation.last_number
    return {
        "key": key,
        "conversation_key": conversation_key,
        "time": observation.time,
        "local_time": from_ms(observation.time).astimezone().isoformat(" ", "minutes")[:16],
        "type": observation.type,
        "title": observation.title,
        "message_id": message_id(conversation_key, number) if number else None,
    }
