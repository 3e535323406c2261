"""A bubble is one prompt, reply, thought or tool call in Cursor's editor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec

from cursor_chat_history.readers.formats.editor_folders import uri_path
from cursor_chat_history.readers.formats.loose_json import (
    NO_JSON,
    Fields,
    at,
    decoded,
    fields_at,
    list_at,
    text_at,
)
from cursor_chat_history.readers.formats.patches import (
    edit_from_hunks,
    edit_from_texts,
    edits_from_patch,
    lines_of,
)
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import (
    Call,
    Changes,
    Tools,
    delegates,
    deletes,
    reads,
    runs,
)
from cursor_chat_history.store import Edit, Message, Touch

_USER = 1
_TOOLS: Tools = {
    **dict.fromkeys(("edit_file", "edit_file_v2", "search_replace", "MultiEdit", "apply_patch"), Changes()),
    "write": Changes(whole="contents"),
    "edit_notebook": Changes(old="", new=""),
    "delete_file": deletes,
    "read_file": reads,
    "read_file_v2": reads,
    "run_terminal_cmd": runs,
    "run_terminal_command_v2": runs,
    "task_v2": delegates,
}


class ToolData(msgspec.Struct, rename="camel"):
    name: str | None = None
    status: str | None = None
    params: object = None
    raw_args: object = None
    result: msgspec.Raw = NO_JSON
    additional_data: object = None
    user_decision: object = None


class Bubble(msgspec.Struct, rename="camel"):
    type: int
    bubble_id: str = ""
    text: str | None = None
    rich_text: msgspec.Raw = NO_JSON
    created_at: object = None
    timing_info: object = None
    thinking: object = None
    tool_former_data: ToolData | None = None
    is_simulated_msg: object = None
    context: object = None
    attached_file_code_chunks_metadata_only: object = None
    relevant_files: object = None
    attached_folders: object = None
    code_blocks: object = None
    workspace_uris: object = None
    conversation_summary: object = None

    @property
    def time(self) -> datetime | None:
        return (
            instant(self.created_at)
            or instant(at(self.timing_info, "clientRpcSendTime"))
            or instant(at(self.timing_info, "clientEndTime"))
        )


BUBBLE = msgspec.json.Decoder(Bubble)


@dataclass
class Surroundings:
    """What a bubble's meaning depends on."""

    workspace: str | None
    block_statuses: dict[str, str]
    """Whether the user accepted or rejected a block of code, by its id and by its bubble's."""
    stored_text: Callable[[str], bytes | None]


def messages_of(bubble: Bubble, around: Surroundings) -> Iterator[Message]:
    time, text = bubble.time, (bubble.text or "").strip()
    if bubble.type == _USER:
        text = text or rich_text(fields_at(decoded(bubble.rich_text))).strip()
        if text and not bubble.is_simulated_msg:
            yield Message("user", text, time, touches=_attachments(bubble, around.workspace))
        return
    if thought := (text_at(bubble.thinking, "text") or text_at(bubble.thinking)).strip():
        yield Message("thinking", thought, time)
    if text:
        yield Message("assistant", text, time)
    if bubble.tool_former_data and bubble.tool_former_data.name:
        yield _tool_call(bubble.tool_former_data, around, time)
    else:
        yield from _proposed_blocks(bubble, text, around, time)


def rich_text(node: object) -> str:
    """The words of a Lexical or a ProseMirror document."""
    words, pending = [], [at(node, "root") or node]
    while pending:
        node = pending.pop()
        words += ["\n" * (text_at(node, "type") in ("paragraph", "linebreak")), text_at(node, "text")]
        pending += reversed(list_at(node, "children") or list_at(node, "content"))
    return "".join(words)


def selections(context: object, workspace: str | None) -> list[Touch]:
    """A file that Cursor added merely because it was open was seen, but not chosen."""
    return [
        Touch(path, "open" if at(selection, "addedWithoutMention") else "attached")
        for selection in list_at(context, "fileSelections") + list_at(context, "selections")
        if (path := uri_path(at(selection, "uri"), workspace))
    ]


def folder_selections(context: object, workspace: str | None) -> list[str]:
    chosen = (
        at(folder, "uri") or at(folder, "relativePath") for folder in list_at(context, "folderSelections")
    )
    return [path for folder in chosen if (path := uri_path(folder, workspace))]


def _attachments(bubble: Bubble, workspace: str | None) -> list[Touch]:
    chunks = [
        at(chunk, "relativeWorkspacePath")
        for chunk in list_at(bubble.attached_file_code_chunks_metadata_only)
    ]
    seen = (uri_path(name, workspace) for name in chunks + list_at(bubble.relevant_files))
    return selections(bubble.context, workspace) + [Touch(path, "open") for path in seen if path]


def _tool_call(tool: ToolData, around: Surroundings, time: datetime | None) -> Message:
    arguments = {**fields_at(tool.raw_args), **fields_at(tool.params)}
    call = Call.of(_TOOLS, tool.name or "", arguments, around.workspace, time)
    if tool.status == "loading":
        return call.message
    result = fields_at(decoded(tool.result)) if call.attempt.kind in ("edit", "shell") else {}
    block_status = around.block_statuses.get(text_at(tool.additional_data, "codeblockId"))
    failed = (
        tool.status in ("error", "cancelled")
        or "rejected" in (tool.user_decision, block_status)
        or bool(result.get("rejected") or result.get("exitCode"))
    )
    message = call.finish(text_at(result, "output"), failed=failed)
    if message.edits and message.edits[0].action != "delete":
        message.edits = [_exact_edit(message.edits[0], arguments, result, tool, around)]
    return message


def _exact_edit(asked: Edit, arguments: Fields, result: Fields, tool: ToolData, around: Surroundings) -> Edit:
    """Each generation of the edit tool leaves the change somewhere else. The most exact form wins."""
    path = asked.path
    if after_id := text_at(result, "afterContentId"):
        before_id = text_at(result, "beforeContentId")
        before, after = around.stored_text(before_id) if before_id else b"", around.stored_text(after_id)
        if before_id.endswith("7852b855") and before is None:  # the hash of an empty file
            before = b""
        if before is not None and after is not None:
            old, new = before.decode(errors="replace"), after.decode(errors="replace")
            return edit_from_texts(path, old, new, "update" if before else "create")
    if chunks := list_at(result, "diff", "chunks"):
        return edit_from_hunks(
            path, (x for c in chunks for x in lines_of(text_at(c, "diffString"))), asked.action
        )
    if lines := list_at(tool.additional_data, "precomputedDiff", "lines"):
        marks = {"added": "+", "removed": "-"}
        return edit_from_hunks(
            path, (marks.get(text_at(x, "type"), " ") + text_at(x, "content") for x in lines)
        )
    sketch = next(
        filter(None, (text_at(arguments, key) for key in ("patch", "streamingContent", "code_edit"))), ""
    )
    if patched := edits_from_patch(sketch, around.workspace):
        return replace(patched[-1], path=path)
    sketch = sketch or text_at(arguments, "code") or text_at(arguments, "code", "code")
    if sketch and not asked.added:
        return Edit(path, [line for line in lines_of(sketch) if "existing code" not in line])
    return asked


def _proposed_blocks(
    bubble: Bubble, text: str, around: Surroundings, time: datetime | None
) -> Iterator[Message]:
    """Before there were tools, a reply proposed whole blocks of code for the user to accept."""
    for block in list_at(bubble.code_blocks):
        path, content = uri_path(at(block, "uri"), around.workspace), text_at(block, "content")
        status = around.block_statuses.get(text_at(block, "codeblockId") or f"{bubble.bubble_id} {path}")
        if path and status == "accepted":
            yield Message(
                "tool", path, time, tool="apply", tool_kind="edit", edits=[Edit(path, lines_of(content))]
            )
        elif content.strip() and content.strip() not in text:
            yield Message("assistant", f"````{text_at(block, 'languageId')}\n{content}\n````", time)
