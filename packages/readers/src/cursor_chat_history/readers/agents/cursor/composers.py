"""Turning a composer, which is Cursor's record of one chat, and its bubbles into a transcript."""

import json
from collections.abc import Callable, Iterable, Iterator

import msgspec

from cursor_chat_history.readers.agents.common.tokens import note_tokens
from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.attachments import (
    bubble_folders,
    selected_files,
    selected_folders,
)
from cursor_chat_history.readers.agents.cursor.bubbles import BUBBLE, messages_of, tokens_of
from cursor_chat_history.readers.agents.cursor.editor_tools import ChatState
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.editor_windows import busiest_folder, uri_path, uri_paths
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.json_records import parse
from cursor_chat_history.readers.formats.loose_json import fields_at, list_at, text_at
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Touch, Transcript

_NO_TOKENS = (None, {"inputTokens": 0, "outputTokens": 0})  # as nearly every bubble has it


def inline_bubbles(composer: wire.Composer, report: Report) -> Iterator[wire.Bubble]:
    """The bubbles inside a composer. Until spring 2025 they were there, with their tool calls beside them."""
    tool_calls: dict[str, object] = {}
    for capability in composer.capabilities:
        tool_calls |= fields_at(capability.data.bubble_data_map)
    for bubble in composer.conversation:
        whole = {"toolFormerData": tool_calls.get(text_at(bubble, "bubbleId")), **fields_at(bubble)}
        try:
            yield parse(json.dumps(whole), BUBBLE)  # through JSON, since some of its fields stay undecoded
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
    """If it `continues`, the bubbles are only the chat's last ones."""
    chat = ChatState(next(iter(folders), None), block_statuses(composer), file_text)
    messages: list[Message] = []
    attached_folders: list[str] = []
    summary = ""
    for bubble in bubbles:
        if not chat.workspace:
            chat.workspace = uri_path(next(iter(list_at(bubble.workspace_uris)), None))
        said = list(messages_of(bubble, chat))
        messages += said
        if bubble.token_count not in _NO_TOKENS:
            note_tokens(said or messages[-1:], tokens_of(bubble))
        if bubble.context or bubble.attached_folders:
            attached_folders += bubble_folders(bubble, chat.workspace)
        if bubble.conversation_summary:
            summary = fit(fields_at(bubble.conversation_summary), wire.Summary).summary or summary

    workspace = busiest_folder(folders, messages) or chat.workspace
    selected = selected_files(composer.context, workspace)
    if (
        messages and not continues
    ):  # the chat does not say when a file was open, so those go with its first message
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
        ai_summary=tagged_text.inside(summary, "summary") or summary or None,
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
