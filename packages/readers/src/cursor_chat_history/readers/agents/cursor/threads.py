"""Turning a composer, which is Cursor's record of one chat, and its bubbles into a transcript."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

import msgspec

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.database import (
    Profile,
    StateDatabase,
    folders_of,
    listed_headers,
    request_context,
)
from cursor_chat_history.readers.agents.cursor.messages import (
    BUBBLE_DECODER,
    ChatState,
    bubble_folders,
    bubble_messages,
    selected_files,
    selected_folders,
    time_of,
    tokens_of,
)
from cursor_chat_history.readers.formats.editor_windows import busiest_folder, uri_path, uri_paths
from cursor_chat_history.readers.formats.files import Report
from cursor_chat_history.readers.formats.json_records import (
    MAX_RECORD_BYTES,
    decoded,
    fields_at,
    fit,
    fit_each,
    fit_json,
    instant,
    list_at,
    parse,
    parse_or_skip,
    text_at,
)
from cursor_chat_history.readers.formats.text import inside
from cursor_chat_history.readers.messages import mark_subagent_prompts, note_tokens
from cursor_chat_history.store import Message, Touch, Transcript

_BRANCH = re.compile(r"On branch (\S+)")
_NO_TIME = datetime.min.replace(tzinfo=UTC)

_NO_TOKENS = (None, {"inputTokens": 0, "outputTokens": 0})  # as nearly every bubble has it


class ComposerThread:
    """One composer in the editor's database, with its bubbles: a chat's main thread, or a subagent's."""

    def __init__(
        self, profile: Profile, database: StateDatabase, composer_id: str, parent_workspace: str | None = None
    ) -> None:
        self._database = database
        self._composer_id = composer_id
        self.composer = composer = fit_json(database.value(f"composerData:{composer_id}"), wire.Composer)
        self._header = database.header(composer_id) or listed_headers(profile).get(composer_id, wire.Header())
        self.title = composer.name or self._header.name or None
        self.folders = folders_of(profile, database, composer_id, composer, self._header)
        if parent_workspace and not self.folders:
            self.folders = [parent_workspace]
        # Rows that this list leaves out are left over from retries and rollbacks.
        self.listed = composer.listed_bubbles or _paged_list(database, composer_id, composer.header_log)
        self.skipped_at: dict[int, Report] = {}
        """What could not be read, by its position in the list."""

    def key_at(self, position: int) -> str:
        """The key of the row of the bubble at this position in the list."""
        return f"bubbleId:{self._composer_id}:{self.listed[position].bubble_id}"

    def read(self, report: Report, start: int = 0) -> Transcript:
        """Read the bubbles from the position `start` in the list on."""
        transcript = transcript_of(
            self._composer_id,
            self.composer,
            self._bubbles(report, start),
            self.folders,
            partial(_file_text, self._database),
            continues=start > 0,
        )
        if self.composer.subagent_info.parent_composer_id:
            mark_subagent_prompts(transcript.messages)
        transcript.title = self.title
        # Set when the chat ran in one of Cursor's own worktrees.
        transcript.project_root = uri_path(self._header.agent_location.source_repo_root_path)
        if transcript.messages and not transcript.branch:
            status = _BRANCH.match(request_context(self._database, self._composer_id).git_status_raw)
            transcript.branch = status[1] if status else None
        return transcript

    def time_at(self, position: int) -> datetime | None:
        """The time of the bubble at this position in the list, if it can be read."""
        bubble = next(self._listed_bubbles(range(position, position + 1), Report()), None)
        return time_of(bubble) if bubble else None

    def _bubbles(self, report: Report, start: int) -> Iterator[wire.Bubble]:
        if self.listed:
            start = max(start, _inherited_count(self.composer.subagent_info))
            return self._listed_bubbles(range(start, len(self.listed)), report)
        if self.composer.conversation:
            return inline_bubbles(self.composer, report)
        return _bubbles_by_time(self._database, self._composer_id, report)

    def _listed_bubbles(self, positions: Sequence[int], report: Report) -> Iterator[wire.Bubble]:
        values = self._database.values(list(map(self.key_at, positions)))
        bubble_report = Report()
        for position, value in zip(positions, values, strict=True):
            bubble = parse_or_skip(value, BUBBLE_DECODER, bubble_report) if value else None
            if bubble is not None:
                bubble.created_at = bubble.created_at or self.listed[position].created_at
                yield bubble
                continue
            if not value:
                bubble_report.skip("listed message with no row")
            report.skipped.update(bubble_report.skipped)
            self.skipped_at[position] = bubble_report
            bubble_report = Report()


def _file_text(database: StateDatabase, key: str) -> bytes | None:
    """A file as it was before or after an edit. The key comes from a record, so it may name no other row."""
    if not key.startswith("composer.content."):
        return None
    text = database.value(key)
    if text is None or len(text) >= MAX_RECORD_BYTES:
        return None
    return text


def _paged_list(database: StateDatabase, composer_id: str, log: wire.HeaderLog) -> list[wire.ListedBubble]:
    """A chat's list of bubbles, where it is kept in pages outside the composer."""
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


def _bubbles_by_time(database: StateDatabase, composer_id: str, report: Report) -> Iterator[wire.Bubble]:
    values = database.values_under(f"bubbleId:{composer_id}")
    parsed = [parse_or_skip(value, BUBBLE_DECODER, report) for value in values if value]
    bubbles = [bubble for bubble in parsed if bubble is not None]
    yield from sorted(bubbles, key=lambda bubble: time_of(bubble) or _NO_TIME)


def inline_bubbles(composer: wire.Composer, report: Report) -> Iterator[wire.Bubble]:
    """The bubbles inside a composer. Until spring 2025 they were there, with their tool calls beside them."""
    tool_calls: dict[str, object] = {}
    for capability in composer.capabilities:
        tool_calls |= fields_at(capability.data.bubble_data_map)
    for bubble in composer.conversation:
        whole = {"toolFormerData": tool_calls.get(text_at(bubble, "bubbleId")), **fields_at(bubble)}
        try:
            yield parse(
                json.dumps(whole), BUBBLE_DECODER
            )  # through JSON, since some of its fields stay undecoded
        except msgspec.DecodeError:
            report.skip("record of an unknown shape")


def transcript_of(
    composer_id: str,
    composer: wire.Composer,
    bubbles: Iterable[wire.Bubble],
    folders: list[str],
    file_text: Callable[[str], bytes | None],
    *,
    continues: bool = False,
) -> Transcript:
    """Build a composer's transcript from its bubbles. If it `continues`, they are only the last ones."""
    chat = ChatState(next(iter(folders), None), block_statuses(composer), file_text)
    messages: list[Message] = []
    attached_folders: list[str] = []
    summary = ""
    for bubble in bubbles:
        if not chat.workspace:
            chat.workspace = uri_path(next(iter(list_at(bubble.workspace_uris)), None))
        said = list(bubble_messages(bubble, chat))
        messages += said
        if bubble.token_count not in _NO_TOKENS:
            note_tokens(said or messages[-1:], tokens_of(bubble))
        if bubble.context or bubble.attached_folders:
            attached_folders += bubble_folders(bubble, chat.workspace)
        if bubble.conversation_summary:
            summary = fit(fields_at(bubble.conversation_summary), wire.Summary).summary or summary

    workspace = busiest_folder(folders, messages) or chat.workspace
    selected = selected_files(composer.context, workspace)
    if messages and not continues:
        # The chat does not say when a file was open, so those go with its first message.
        open_files = [touch.path for touch in selected if touch.kind == "open"]
        open_files += uri_paths(composer.all_attached_file_code_chunks_uris)
        messages[0].touches = [*messages[0].touches, *(Touch(path, "open") for path in open_files)]
    summary = composer.latest_conversation_summary.summary.summary or summary
    updates = (instant(composer.last_updated_at), instant(composer.conversation_checkpoint_last_updated_at))
    return Transcript(
        composer_id,
        "cursor",
        messages,
        workspace=workspace,
        title=composer.name or None,
        ai_summary=inside(summary, "summary") or summary or None,
        branch=composer.active_branch.branch_name or composer.created_on_branch or None,
        model=composer.model_config.model_name or None,
        created_at=instant(composer.created_at),
        updated_at=max(filter(None, updates), default=None),
        continues=continues,
        finished=composer.status == "completed",
        relevant_files=[touch.path for touch in selected if touch.kind == "attached"],
        attached_folders=attached_folders + selected_folders(composer.context, workspace),
    )


def block_statuses(composer: wire.Composer) -> dict[str, str]:
    """What became of each block of code: by its id, and for blocks that have none, by its bubble and file."""
    statuses = {}
    for uri, blocks in fields_at(composer.code_block_data).items():
        for block_id, block in _blocks_with_ids(blocks):
            statuses[f"{block.bubble_id} {uri_path(uri)}"] = block.status
            if block_id:
                statuses[block_id] = block.status
    return statuses


def _blocks_with_ids(blocks: object) -> list[tuple[str, wire.BlockStatus]]:
    if isinstance(blocks, list):
        return [(block.codeblock_id, block) for block in fit_each(blocks, wire.BlockStatus)]
    return [(block_id, fit(block, wire.BlockStatus)) for block_id, block in fields_at(blocks).items()]
