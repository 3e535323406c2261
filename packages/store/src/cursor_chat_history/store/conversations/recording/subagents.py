"""A hook can report a subagent under its own id, before anything says whose it is."""

from collections.abc import Sequence

from sqlmodel import col, select, update

from cursor_chat_history.store.changes.log import CONVERSATION, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.conversations.recording.rows import delete_conversation
from cursor_chat_history.store.database.tables.commits import Link
from cursor_chat_history.store.database.tables.conversations import CommitClaim, Edit
from cursor_chat_history.store.database.tables.observations import Observation
from cursor_chat_history.store.database.writing import Writing
from cursor_chat_history.store.transcript import Transcript


def subagent_ids(transcripts: Sequence[Transcript]) -> set[str]:
    """Give the ids of those among the transcripts that are a subagent of another."""
    subagents = {
        (transcript.agent, message.subagent)
        for transcript in transcripts
        for message in transcript.messages
        if message.subagent and message.subagent not in transcript.conversation_id
    }
    return {
        transcript.conversation_id
        for transcript in transcripts
        if (transcript.agent, transcript.conversation_id.split(":", 1)[-1]) in subagents
    }


def absorb_subagents(writing: Writing, key: int, transcript: Transcript) -> bool:
    """Take over what is stored under the ids of the transcript's subagents. Returns whether anything was."""
    names = {message.subagent for message in transcript.messages if message.subagent}
    if not names:
        return False
    children = writing.mapping(
        int,
        int,
        """SELECT key, created_at
        FROM conversations
        WHERE bare_id IN :names AND agent = :agent AND key != :key""",
        names=names,
        agent=transcript.agent,
        key=key,
    )
    for child, began in children.items():
        for table in (Edit, CommitClaim):
            writing.run(
                update(table).filter_by(conversation_key=child, message_id=None).values(conversation_key=key)
            )
        manual_links = (
            update(Link).prefix_with("OR IGNORE").filter_by(conversation_key=child, status="manual")
        )
        writing.run(manual_links.values(conversation_key=key))
        observations = select(Observation.key).filter_by(conversation_key=child)
        writing.run(
            update(Edit).where(col(Edit.observation_key).in_(observations)).values(observation_key=None)
        )
        delete_conversation(writing, child)
        log_changes(writing, [Change(CONVERSATION, key, since=began)])
    return bool(children)
