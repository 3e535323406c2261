"""A chat that goes into an excluded project. A sync in mid-turn may have stored the prompt that led there."""

from collections.abc import Sequence

from sqlmodel import col, delete, update

from cursor_chat_history.store.changes.log import CONVERSATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.finding import key_of
from cursor_chat_history.store.conversations.recording.counts import count_columns
from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.conversations.recording.files import list_files
from cursor_chat_history.store.conversations.recording.messages import delete_messages
from cursor_chat_history.store.conversations.recording.preparing import PreparedTranscript
from cursor_chat_history.store.conversations.recording.rows import delete_conversation, rewrite_summaries
from cursor_chat_history.store.conversations.recording.summaries import describe
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.message_ids import message_id, message_range
from cursor_chat_history.store.database.tables.conversations import CommitClaim, Edit
from cursor_chat_history.store.database.tables.meanings import Meaning
from cursor_chat_history.store.database.tables.observations import Observation
from cursor_chat_history.store.database.tables.recall import RecallAnswer
from cursor_chat_history.store.database.writing import Writing, among, write
from cursor_chat_history.store.exclusions.free_pages import note_leftovers
from cursor_chat_history.store.exclusions.standing import excluded, folders_holding, places_of_message
from cursor_chat_history.store.observations.publishing import retire
from cursor_chat_history.store.text.folders import after_moves
from cursor_chat_history.store.transcript import Transcript


def remove_excluded_turns(store: Database, batch: Sequence[PreparedTranscript]) -> None:
    """For each of these that goes into an excluded project, remove what is stored of the turn that does."""
    projects = excluded(store, "project")
    for prepared in batch if projects else ():
        index = _first_message_in(prepared.transcript, projects)
        if index is not None:
            with write(store) as writing:
                _remove_turn_of(writing, prepared, index)


def _first_message_in(transcript: Transcript, projects: list[str]) -> int | None:
    for index, message in enumerate(transcript.messages):
        places = filter(
            None, [*places_of_message(message), *message.other_folders, *message.named_paths, message.cwd]
        )
        if folders_holding(projects, (after_moves(place, transcript.moved_folders) for place in places)):
            return index
    return None


def _remove_turn_of(writing: Writing, prepared: PreparedTranscript, index: int) -> None:
    """Remove what is stored of the turn that has this message. The turns before it stay."""
    conversation_id = prepared.transcript.conversation_id
    key = key_of(writing, conversation_id)
    start = _position_of_prompt(writing, key, prepared, index) if key else None
    if key is None or start is None:
        return
    first, last = message_range(key)
    query = "SELECT id FROM messages WHERE position BETWEEN :start AND :last"
    ids = writing.column(int, query, start=start, last=last)
    _remove_derived(writing, key, ids)
    note_leftovers(writing, [conversation_id])
    if start == first:
        delete_conversation(writing, key)
        return
    for id_ in ids:
        delete_messages(writing, id_, id_)
    for table in (Edit, CommitClaim):
        writing.run(
            delete(table).filter_by(conversation_key=key).where(col(table.message_id).in_(among(ids)))
        )
    _describe_again(writing, key)
    log_changes(writing, [Change(CONVERSATION, key)])


def _position_of_prompt(writing: Writing, key: int, prepared: PreparedTranscript, index: int) -> int | None:
    """Find the prompt of a message's turn. Only the last one that we hold can have been cut off there."""
    outlines = prepared.outlines
    prompts = [at for at in range(index + 1) if outlines[at].role == "user" and not outlines[at].subagent]
    if not prompts:
        return None
    text = prepared.text(prompts[-1])
    first, last = message_range(key)
    return writing.value(
        int,
        """SELECT position
        FROM (
            SELECT position, time, time_inferred, digest, text FROM messages
            WHERE position BETWEEN :first AND :last AND role = 'user' AND tool IS NULL AND subagent IS NULL
            ORDER BY position DESC
            LIMIT 1)
        WHERE digest = :digest AND (NOT time_inferred OR :is_unique)
        OR text = :text AND :is_unique""",
        first=first,
        last=last,
        text=text,
        # With no clock, or another source's, an earlier "go on" cannot be told from this one.
        is_unique=all(prepared.text(at) != text for at in prompts[:-1]),
        digest=outlines[prompts[-1]].digest,
    )


def _remove_derived(writing: Writing, key: int, ids: list[int]) -> None:
    query = "SELECT key FROM observations WHERE conversation_key = :key AND message_id IN :ids"
    observations = writing.column(int, query, key=key, ids=ids)
    retire(writing, observations)
    writing.run(
        update(Edit).where(col(Edit.observation_key).in_(among(observations))).values(observation_key=None)
    )
    writing.run(delete(Observation).where(col(Observation.key).in_(among(observations))))
    title_id = message_id(key, 0)
    writing.run(delete(Meaning).where(col(Meaning.message_id).in_(among([title_id, *ids]))))
    writing.run(delete(RecallAnswer).filter_by(conversation_key=key))


def _describe_again(writing: Writing, key: int) -> None:
    """The agent's title and summary may tell of the turn too, so both go."""
    whole = Extent.whole(key)
    columns = {**describe(writing, key, None, None), **count_columns(writing, whole), "work_title": None}
    rewrite_summaries(writing, key, columns)
    list_files(writing, whole, [])
