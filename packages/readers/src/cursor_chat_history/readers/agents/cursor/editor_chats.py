"""Reading one chat of Cursor's editor, with its subagents."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial

from cursor_chat_history.readers.agents.common.prompts import mark_briefs
from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.bubbles import BUBBLE, time_of
from cursor_chat_history.readers.agents.cursor.composers import inline_bubbles, transcript_of
from cursor_chat_history.readers.agents.cursor.database import REVIEWS, Database
from cursor_chat_history.readers.agents.cursor.lost_edits import fill_lost_edits
from cursor_chat_history.readers.agents.cursor.profiles import Profile, listed_headers
from cursor_chat_history.readers.agents.cursor.rejected_hunks import drop_rejected_hunks
from cursor_chat_history.readers.agents.cursor.workspaces import folders_of, request_context
from cursor_chat_history.readers.formats.editor_windows import uri_path
from cursor_chat_history.readers.formats.fitting import fit_each, fit_json
from cursor_chat_history.readers.formats.json_records import MAX_RECORD_BYTES, parse_or_skip
from cursor_chat_history.readers.formats.loose_json import decoded
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import read_only
from cursor_chat_history.readers.transcripts.subagents import with_subagents
from cursor_chat_history.store import Transcript

_BRANCH = re.compile(r"On branch (\S+)")
_NO_TIME = datetime.min.replace(tzinfo=UTC)


def load_chat(
    profile: Profile,
    composer_id: str,
    subagent_ids: list[str],
    transcript_paths: Mapping[str, str],
    report: Report,
) -> Transcript | None:
    with read_only(profile.database) as connection:
        database = Database(connection)
        transcript = _read_composer(profile, database, composer_id, None, report)
        subagents = [
            _read_composer(profile, database, child, transcript.workspace, report) for child in subagent_ids
        ]
        family = (composer_id, *subagent_ids)
        reviews = [value for member in family for value in database.values_under(f"{REVIEWS}:{member}")]
    for chat in (transcript, *subagents):
        if chat.conversation_id in transcript_paths:
            fill_lost_edits(chat, transcript_paths[chat.conversation_id])
    threads = {chat.conversation_id: chat.messages for chat in subagents}
    transcript.messages = with_subagents(transcript.messages, threads)
    drop_rejected_hunks(transcript.messages, (fit_json(value, wire.Review) for value in reviews))
    transcript.format = "modern"
    return transcript if transcript.messages else None


def _read_composer(
    profile: Profile, database: Database, composer_id: str, parent_workspace: str | None, report: Report
) -> Transcript:
    composer = fit_json(database.value(f"composerData:{composer_id}"), wire.Composer)
    header = database.header(composer_id) or listed_headers(profile).get(composer_id, wire.Header())
    folders = folders_of(profile, database, composer_id, composer, header)
    if parent_workspace and not folders:
        folders = [parent_workspace]

    bubbles = _bubbles(database, composer_id, composer, report)
    transcript = transcript_of(composer_id, composer, bubbles, folders, partial(_file_text, database))
    if composer.subagent_info.parent_composer_id:
        mark_briefs(transcript.messages)
    transcript.title = transcript.title or header.name or None
    # Set when the chat ran in one of Cursor's own worktrees.
    transcript.project_root = uri_path(header.agent_location.source_repo_root_path)
    if transcript.messages and not transcript.branch:
        status = _BRANCH.match(request_context(database, composer_id).git_status_raw)
        transcript.branch = status[1] if status else None
    return transcript


def _file_text(database: Database, key: str) -> bytes | None:
    """A file as it was before or after an edit. The key comes from a record, so it may name no other row."""
    if not key.startswith("composer.content."):
        return None
    text = database.value(key)
    if text is None or len(text) >= MAX_RECORD_BYTES:
        return None
    return text


def _bubbles(
    database: Database, composer_id: str, composer: wire.Composer, report: Report
) -> Iterator[wire.Bubble]:
    """The chat's bubbles in order. Rows that its list leaves out are left over from retries and rollbacks."""
    listed = composer.listed_bubbles or _paged_list(database, composer_id, composer.header_log)
    if listed:
        own = listed[_inherited_count(composer.subagent_info) :]
        return _listed_bubbles(database, composer_id, own, report)
    if composer.conversation:
        return inline_bubbles(composer, report)
    return _bubbles_by_time(database, composer_id, report)


def _paged_list(database: Database, composer_id: str, log: wire.HeaderLog) -> list[wire.ListedBubble]:
    pages = list(database.values_under(f"composerConvHeaders:{composer_id}"))
    if isinstance(log.chunk_count, int):
        pages = pages[: log.chunk_count]  # those beyond it are stale
    return [entry for page in pages for entry in fit_each(decoded(page), wire.ListedBubble)]


def _inherited_count(subagent: wire.SubagentInfo) -> int:
    """How many bubbles a forked subagent copied from its parent."""
    is_fork = subagent.forked_from_composer_id and subagent.parent_composer_id
    if is_fork and isinstance(subagent.conversation_length_at_spawn, int):
        return subagent.conversation_length_at_spawn
    return 0


def _listed_bubbles(
    database: Database, composer_id: str, listed: Sequence[wire.ListedBubble], report: Report
) -> Iterator[wire.Bubble]:
    keys = [f"bubbleId:{composer_id}:{entry.bubble_id}" for entry in listed]
    for entry, value in zip(listed, database.values(keys), strict=True):
        if not value:
            report.skip("listed message with no row")
            continue
        bubble = parse_or_skip(value, BUBBLE, report)
        if bubble is not None:
            bubble.created_at = bubble.created_at or entry.created_at
            yield bubble


def _bubbles_by_time(database: Database, composer_id: str, report: Report) -> Iterator[wire.Bubble]:
    values = database.values_under(f"bubbleId:{composer_id}")
    parsed = [parse_or_skip(value, BUBBLE, report) for value in values if value]
    bubbles = [bubble for bubble in parsed if bubble is not None]
    yield from sorted(bubbles, key=lambda bubble: time_of(bubble) or _NO_TIME)
