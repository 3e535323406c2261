"""One composer of Cursor's editor with its bubbles: a chat's main thread, or a subagent's."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from cursor_chat_history.readers.agents.common.prompts import mark_briefs
from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.bubbles import BUBBLE, time_of
from cursor_chat_history.readers.agents.cursor.composers import inline_bubbles, transcript_of
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.agents.cursor.profiles import Profile, listed_headers
from cursor_chat_history.readers.agents.cursor.workspaces import folders_of, request_context
from cursor_chat_history.readers.formats.editor_windows import uri_path
from cursor_chat_history.readers.formats.fitting import fit_each, fit_json
from cursor_chat_history.readers.formats.json_records import MAX_RECORD_BYTES, parse_or_skip
from cursor_chat_history.readers.formats.loose_json import decoded
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.store import Transcript

_BRANCH = re.compile(r"On branch (\S+)")
_NO_TIME = datetime.min.replace(tzinfo=UTC)


class Thread:
    def __init__(
        self, profile: Profile, database: Database, composer_id: str, parent_workspace: str | None = None
    ) -> None:
        self._database = database
        self._id = composer_id
        self.composer = composer = fit_json(database.value(f"composerData:{composer_id}"), wire.Composer)
        self._header = database.header(composer_id) or listed_headers(profile).get(composer_id, wire.Header())
        self.title = composer.name or self._header.name or None
        self.folders = folders_of(profile, database, composer_id, composer, self._header)
        if parent_workspace and not self.folders:
            self.folders = [parent_workspace]
        # Rows that this list leaves out are left over from retries and rollbacks.
        self.listed = composer.listed_bubbles or _paged_list(database, composer_id, composer.header_log)
        self.skipped_at: dict[int, Report] = {}
        """What could not be read, by its place in the list."""

    def key_at(self, place: int) -> str:
        return f"bubbleId:{self._id}:{self.listed[place].bubble_id}"

    def read(self, report: Report, start: int = 0) -> Transcript:
        """Read the bubbles from this place in the list on."""
        transcript = transcript_of(
            self._id,
            self.composer,
            self._bubbles(report, start),
            self.folders,
            partial(_file_text, self._database),
            continues=start > 0,
        )
        if self.composer.subagent_info.parent_composer_id:
            mark_briefs(transcript.messages)
        transcript.title = self.title
        # Set when the chat ran in one of Cursor's own worktrees.
        transcript.project_root = uri_path(self._header.agent_location.source_repo_root_path)
        if transcript.messages and not transcript.branch:
            status = _BRANCH.match(request_context(self._database, self._id).git_status_raw)
            transcript.branch = status[1] if status else None
        return transcript

    def time_at(self, place: int) -> datetime | None:
        bubble = next(self._listed_bubbles(range(place, place + 1), Report()), None)
        return time_of(bubble) if bubble else None

    def _bubbles(self, report: Report, start: int) -> Iterator[wire.Bubble]:
        if self.listed:
            start = max(start, _inherited_count(self.composer.subagent_info))
            return self._listed_bubbles(range(start, len(self.listed)), report)
        if self.composer.conversation:
            return inline_bubbles(self.composer, report)
        return _bubbles_by_time(self._database, self._id, report)

    def _listed_bubbles(self, places: Sequence[int], report: Report) -> Iterator[wire.Bubble]:
        values = self._database.values(list(map(self.key_at, places)))
        own = Report()
        for place, value in zip(places, values, strict=True):
            bubble = parse_or_skip(value, BUBBLE, own) if value else None
            if bubble is not None:
                bubble.created_at = bubble.created_at or self.listed[place].created_at
                yield bubble
                continue
            if not value:
                own.skip("listed message with no row")
            report.skipped.update(own.skipped)
            self.skipped_at[place] = own
            own = Report()


def _file_text(database: Database, key: str) -> bytes | None:
    """A file as it was before or after an edit. The key comes from a record, so it may name no other row."""
    if not key.startswith("composer.content."):
        return None
    text = database.value(key)
    if text is None or len(text) >= MAX_RECORD_BYTES:
        return None
    return text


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


def _bubbles_by_time(database: Database, composer_id: str, report: Report) -> Iterator[wire.Bubble]:
    values = database.values_under(f"bubbleId:{composer_id}")
    parsed = [parse_or_skip(value, BUBBLE, report) for value in values if value]
    bubbles = [bubble for bubble in parsed if bubble is not None]
    yield from sorted(bubbles, key=lambda bubble: time_of(bubble) or _NO_TIME)
