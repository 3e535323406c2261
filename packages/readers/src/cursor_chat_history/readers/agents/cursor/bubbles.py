"""Turning a bubble, which is one prompt, reply, thought or tool call in Cursor's editor, into messages."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from cursor_chat_history.readers.agents.common.prompts import IMAGE
from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.attachments import bubble_files, bubble_folders
from cursor_chat_history.readers.agents.cursor.editor_tools import ChatState, tool_messages
from cursor_chat_history.readers.agents.cursor.prompts import cursor_prompt
from cursor_chat_history.readers.formats.editor_windows import uri_path
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import at, decoded, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Edit, Message, Tokens

BUBBLE = msgspec.json.Decoder(wire.Bubble)

USER = 1
"""The `type` of a prompt's bubble."""


def messages_of(bubble: wire.Bubble, chat: ChatState) -> Iterator[Message]:
    time = time_of(bubble)
    text = (bubble.text or "").strip()
    if bubble.type == USER:
        text = text or plain_text(decoded(bubble.rich_text)).strip()
        if not text and (bubble.images or at(bubble.context, "selectedImages")):
            text = IMAGE
        if text:
            touches = bubble_files(bubble, chat.workspace)
            prompt = cursor_prompt(text, time, is_typed=not bubble.is_simulated_msg, touches=touches)
            prompt.named_paths = bubble_folders(bubble, chat.workspace)
            yield prompt
        return
    if bubble.thinking:
        thought = (text_at(bubble.thinking, "text") or text_at(bubble.thinking)).strip()
        if thought:
            yield Message("thinking", thought, time)
    if text:
        yield Message("thinking" if bubble.is_thought else "assistant", text, time)
    if bubble.tool_former_data and bubble.tool_former_data.name:
        yield from tool_messages(bubble.tool_former_data, chat, time)
    elif bubble.code_blocks:
        yield from _proposed_blocks(bubble, text, chat, time)


def time_of(bubble: wire.Bubble) -> datetime | None:
    created = instant(bubble.created_at)
    if created:
        return created
    timing = fit(bubble.timing_info, wire.Timing)
    return instant(timing.client_rpc_send_time) or instant(timing.client_end_time)


def tokens_of(bubble: wire.Bubble) -> Tokens:
    count = fit(bubble.token_count, wire.TokenCount)
    return Tokens(count.input_tokens, count.output_tokens)


def plain_text(rich_text: object) -> str:
    """The words of a Lexical or a ProseMirror document, which may be JSON in a string."""
    document = fields_at(rich_text)
    words = []
    pending = [at(document, "root") or document]
    while pending:
        node = pending.pop()
        if text_at(node, "type") in ("paragraph", "linebreak"):
            words.append("\n")
        words.append(text_at(node, "text"))
        pending += reversed(list_at(node, "children") or list_at(node, "content"))
    return "".join(words)


def _proposed_blocks(
    bubble: wire.Bubble, reply: str, chat: ChatState, time: datetime | None
) -> Iterator[Message]:
    """The blocks of code that a reply proposed, before there were tools. An accepted one is an edit."""
    for block in fit_each(bubble.code_blocks, wire.CodeBlock):
        path = uri_path(block.uri, chat.workspace)
        status = chat.block_statuses.get(block.codeblock_id or f"{bubble.bubble_id} {path}")
        code = block.content.strip()
        if path and status == "accepted":
            edit = Edit(path, lines_of(block.content))
            yield Message("tool", path, time, tool="apply", tool_kind="edit", edits=[edit])
        elif code and code not in reply:
            yield Message("assistant", f"````{block.language_id}\n{block.content}\n````", time)
