"""Turning a session, as every OpenCode layout holds it, into a transcript."""

from collections.abc import Mapping

from cursor_chat_history.readers.agents.opencode import wire
from cursor_chat_history.readers.agents.opencode.messages import messages_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.store import Transcript

_PLACEHOLDER_TITLE = "New session - "


def transcript_of(
    agent: str,
    session_id: str,
    session: wire.Session,
    own: list[wire.Record],
    subagents: Mapping[str, list[wire.Record]],
    report: Report,
) -> Transcript | None:
    """Make the transcript. Each record has its role and its parts, wherever its layout kept them."""
    cwd = absolute_path(session.directory)
    threads = {name: list(messages_of(records, cwd, report)) for name, records in subagents.items()}
    messages = with_subagents(list(messages_of(own, cwd, report)), threads)
    if not messages:
        return None
    last = own[-1] if own else wire.Record()
    has_title = session.title and not session.title.startswith(_PLACEHOLDER_TITLE)
    return Transcript(
        f"{agent}:{session_id}",
        agent,
        messages,
        workspace=cwd,
        title=session.title if has_title else None,
        model=last.model_id or last.model.id or None,
        created_at=instant(session.time.created),
        finished=last.finish == "stop",
    )
