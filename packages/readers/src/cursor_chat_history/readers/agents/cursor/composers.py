"""A composer is Cursor's record of one chat. Together with its bubbles it makes a transcript."""

import json
from collections.abc import Callable, Iterable, Iterator

import msgspec

from cursor_chat_history.readers.agents.cursor.bubbles import (
    BUBBLE,
    Bubble,
    Surroundings,
    folder_selections,
    messages_of,
    selections,
)
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.editor_folders import busiest_folder, uri_path
from cursor_chat_history.readers.formats.json_records import parse
from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Touch, Transcript


def inline_bubbles(composer: Fields, report: Report) -> Iterator[Bubble]:
    """Until spring 2025 the bubbles were inside the composer, and their tool calls in a list beside them."""
    tools: dict[str, object] = {}
    for capability in list_at(composer, "capabilities"):
        tools |= fields_at(capability, "data", "bubbleDataMap")
    for bubble in list_at(composer, "conversation"):
        try:
            whole = {"toolFormerData": tools.get(text_at(bubble, "bubbleId")), **fields_at(bubble)}
            yield parse(json.dumps(whole), BUBBLE)
        except msgspec.DecodeError:
            report.skip("record of an unknown shape")


def transcript_of(
    composer_id: str,
    composer: Fields,
    bubbles: Iterable[Bubble],
    folders: list[str],
    stored_text: Callable[[str], bytes | None],
) -> Transcript:
    around = Surroundings(next(iter(folders), None), _block_statuses(composer), stored_text)
    transcript = Transcript(composer_id, "cursor", [])
    attached_folders, summary = [], ""
    for bubble in bubbles:
        around.workspace = around.workspace or uri_path(next(iter(list_at(bubble.workspace_uris)), None))
        transcript.messages += messages_of(bubble, around)
        if bubble.context or bubble.attached_folders:
            attached_folders += folder_selections(bubble.context, around.workspace)
            attached_folders += filter(
                None, (uri_path(f, around.workspace) for f in list_at(bubble.attached_folders))
            )
        if bubble.conversation_summary:
            summary = text_at(fields_at(bubble.conversation_summary), "summary") or summary

    workspace = transcript.workspace = busiest_folder(folders, transcript.messages) or around.workspace
    summary = text_at(composer, "latestConversationSummary", "summary", "summary") or summary
    selected = selections(composer.get("context"), workspace)
    seen = filter(None, map(uri_path, list_at(composer, "allAttachedFileCodeChunksUris")))
    for first in transcript.messages[:1]:
        first.touches = [
            *first.touches,
            *(t for t in selected if t.kind == "open"),
            *(Touch(p, "open") for p in seen),
        ]
    ends = (instant(composer.get(key)) for key in ("lastUpdatedAt", "conversationCheckpointLastUpdatedAt"))
    transcript.title = text_at(composer, "name") or None
    transcript.ai_summary = tagged_text.inside(summary, "summary") or summary or None
    transcript.branch = (
        text_at(composer, "activeBranch", "branchName") or text_at(composer, "createdOnBranch") or None
    )
    transcript.model = text_at(composer, "modelConfig", "modelName") or None
    transcript.created_at = instant(composer.get("createdAt"))
    transcript.updated_at = max(filter(None, ends), default=None)
    transcript.finished = composer.get("status") == "completed"
    transcript.relevant_files = [touch.path for touch in selected if touch.kind == "attached"]
    transcript.attached_folders = attached_folders + folder_selections(composer.get("context"), workspace)
    return transcript


def _block_statuses(composer: Fields) -> dict[str, str]:
    statuses = {}
    for uri, blocks in fields_at(composer, "codeBlockData").items():
        for block_id, block in [
            *fields_at(blocks).items(),
            *((text_at(b, "codeblockId"), b) for b in list_at(blocks)),
        ]:
            statuses[f"{at(block, 'bubbleId')} {uri_path(uri)}"] = text_at(block, "status")
            if block_id:
                statuses[block_id] = text_at(block, "status")
    return statuses
