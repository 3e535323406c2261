"""Reading a conversation again must not lose what its source has lost since."""

import heapq
from dataclasses import replace
from operator import itemgetter

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.recording.messages import message_times
from cursor_chat_history.store.schema.instants import from_ms
from cursor_chat_history.store.schema.message_ids import message_range
from cursor_chat_history.store.transcript import CommitClaim, Edit, Message, Touch, Transcript


def with_archived_messages(transaction: Transaction, key: int, transcript: Transcript) -> Transcript:
    """Subagents whose files were cleaned up are put back, and so are messages whose records were damaged."""
    times = message_times(transcript)
    subagents = {message.subagent for message in transcript.messages} | {None}
    present = {(time, message.role) for time, message in zip(times, transcript.messages, strict=True)}
    lost = [
        id_
        for id_, time, role, subagent, inferred in transaction.run(
            """SELECT id, time, role, subagent, time_inferred FROM messages
            WHERE id BETWEEN ? AND ? AND (? OR subagent NOT NULL)""",
            (*message_range(key), transcript.has_gaps),
        )
        if (time, role) not in present
        and (subagent not in subagents or (transcript.has_gaps and not inferred))
    ]
    if not lost:
        return transcript
    merged = heapq.merge(
        zip(times, transcript.messages, strict=True), _stored(transaction, key, lost), key=itemgetter(0)
    )
    return replace(transcript, messages=[message for _, message in merged])


def _stored(transaction: Transaction, key: int, ids: list[int]) -> list[tuple[int, Message]]:
    chosen, messages = listed(ids), {}
    for id_, time, role, text, tool, kind, output, failed, subagent in transaction.rows(
        f"""SELECT id, time, role, text, tool, tool_kind, output, failed, subagent FROM messages
        WHERE id {AMONG}""",
        (chosen,),
    ):
        message = Message(
            role,
            text,
            from_ms(time),
            tool=tool,
            tool_kind=kind,
            output=output or "",
            failed=bool(failed),
            subagent=subagent,
        )
        messages[id_] = time, message
    for id_, path, added, removed, action in transaction.rows(
        f"""SELECT message_id, location, added, removed, action FROM edits JOIN files ON files.key = file_key
        WHERE conversation_key = ? AND message_id {AMONG}""",
        (key, chosen),
    ):
        message = messages[id_][1]
        message.edits = [*message.edits, Edit(path, [added], [removed], action)]
    for id_, path, kind in transaction.rows(
        f"""SELECT message_id, location, kind FROM touches JOIN files ON files.key = file_key
        WHERE message_id {AMONG}""",
        (chosen,),
    ):
        message = messages[id_][1]
        message.touches = [*message.touches, Touch(path, kind)]
    for id_, commit, subject, ended_at, folder in transaction.rows(
        f"""SELECT message_id, hash, subject, ended_at, location FROM commit_claims LEFT JOIN files
        ON files.key = folder_key
        WHERE conversation_key = ? AND message_id {AMONG}""",
        (key, chosen),
    ):
        message = messages[id_][1]
        message.commits, message.ended_at, message.cwd = (
            [*message.commits, CommitClaim(commit, subject)],
            from_ms(ended_at),
            folder,
        )
    return list(messages.values())
