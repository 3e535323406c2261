"""Turning a tool call of Cursor's editor into a message, with the lines that it changed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.answers import editor_answers
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import (
    Fields,
    decoded,
    fields_at,
    shows_private_passage,
    text_at,
)
from cursor_chat_history.readers.formats.patches import (
    edit_from_hunks,
    edit_from_texts,
    edits_from_patch,
)
from cursor_chat_history.readers.transcripts.questions import exchange, questions_in
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Call,
    Changes,
    Tools,
    delegates,
    deletes,
    editing,
    first_text,
    plans,
    reads,
    runs,
)
from cursor_chat_history.store import Edit, EditAction, Message


def _names_edited_file(arguments: Fields, cwd: str | None) -> Attempt:
    """Take only the path. Cursor usually saves the exact change, so comparing the arguments can wait."""
    named = reads(arguments, cwd)
    return editing([Edit(path) for path in named.reads], named.text)


_REPLACING_TOOLS = ("edit_file", "edit_file_v2", "search_replace", "MultiEdit", "apply_patch")
_TOOLS: Tools = {
    **dict.fromkeys(_REPLACING_TOOLS, _names_edited_file),
    "write": Changes(whole="contents"),
    "edit_notebook": Changes(old="", new=""),
    "delete_file": deletes,
    "read_file": reads,
    "read_file_v2": reads,
    "run_terminal_cmd": runs,
    "run_terminal_command_v2": runs,
    "task_v2": delegates,
    "create_plan": plans,
}
_EMPTY_FILE_HASH_END = "7852b855"
_DIFF_MARKS = {"added": "+", "removed": "-"}
_NO_RESULT = wire.ToolResult()
_NO_DETAILS = wire.ToolDetails()


@dataclass
class ChatState:
    """What a bubble's meaning depends on, beyond the bubble itself."""

    workspace: str | None
    block_statuses: dict[str, str]
    """Whether the user accepted or rejected a block of code, by its id and by its bubble's."""
    file_text: Callable[[str], bytes | None]
    """Gives the text of a file that Cursor saved under a key."""


def tool_messages(tool: wire.ToolData, chat: ChatState, time: datetime | None) -> Iterable[Message]:
    """The call, or the questions that it asked with their answers."""
    arguments = {**fields_at(tool.raw_args), **fields_at(tool.params)}
    if tool.name == "ask_question":
        return exchange(tool.name, questions_in(arguments), editor_answers(arguments, tool), time, time)
    return [_call_message(tool, arguments, chat, time)]


def _call_message(tool: wire.ToolData, arguments: Fields, chat: ChatState, time: datetime | None) -> Message:
    call = Call.of(_TOOLS, tool.name or "", arguments, chat.workspace, time)
    if tool.status == "loading":
        return call.message

    result = _NO_RESULT
    if call.attempt.kind in ("edit", "shell"):  # the other tools' results are large, and of no use to us
        result = fit(fields_at(decoded(tool.result)), wire.ToolResult)
    details = fit(tool.additional_data, wire.ToolDetails) if tool.additional_data else _NO_DETAILS
    failed = (
        tool.status in ("error", "cancelled")
        or tool.user_decision == "rejected"
        or chat.block_statuses.get(details.codeblock_id) == "rejected"
        or bool(result.rejected or result.exit_code)
    )
    message = call.finish(result.output, failed=failed)
    if result is _NO_RESULT and shows_private_passage(tool.result):
        message.saw_private = True
    if call.is_search:
        message.unkept_output = bytes(tool.result).decode(errors="replace")
    if tool.name in _TOOLS and message.edits and message.edits[0].action != "delete":
        # Each generation of the edit tool leaves the change somewhere else. The most exact form wins.
        asked = message.edits[0]
        message.edits = [
            _edit_from_saved_files(asked, result, chat)
            or _edit_from_saved_diff(asked, result, details)
            or _edit_from_arguments(asked, tool, arguments, chat)
        ]
    return message


def _edit_from_saved_files(asked: Edit, result: wire.ToolResult, chat: ChatState) -> Edit | None:
    if not result.after_content_id:
        return None
    before = _text_before(result.before_content_id, chat)
    after = chat.file_text(result.after_content_id)
    if before is None or after is None:
        return None
    old = before.decode(errors="replace")
    new = after.decode(errors="replace")
    edit = edit_from_texts(asked.path, old, new, "update" if before else "create")
    edit.has_whole_file = True
    return edit


def _text_before(content_id: str, chat: ChatState) -> bytes | None:
    if not content_id:
        return b""
    text = chat.file_text(content_id)
    if text is None and content_id.endswith(_EMPTY_FILE_HASH_END):
        return b""
    return text


def _edit_from_saved_diff(asked: Edit, result: wire.ToolResult, details: wire.ToolDetails) -> Edit | None:
    if result.diff.chunks:
        lines = [line for chunk in result.diff.chunks for line in lines_of(chunk.diff_string)]
        return edit_from_hunks(asked.path, lines, asked.action)
    if details.precomputed_diff.lines:
        lines = [_DIFF_MARKS.get(line.type, " ") + line.content for line in details.precomputed_diff.lines]
        return edit_from_hunks(asked.path, lines, _action_of(asked, result))
    return None


def _action_of(asked: Edit, result: wire.ToolResult) -> EditAction:
    """The ids of the saved files tell that a file is new, even when the files themselves are gone."""
    was_empty = not result.before_content_id or result.before_content_id.endswith(_EMPTY_FILE_HASH_END)
    return "create" if result.after_content_id and was_empty else asked.action


def _edit_from_arguments(asked: Edit, tool: wire.ToolData, arguments: Fields, chat: ChatState) -> Edit:
    """The edit as the model wrote it: a patch, a replacement, or code with `existing code` in the gaps."""
    written = first_text(arguments, ("patch", "streamingContent", "code_edit"))
    patched = edits_from_patch(written, chat.workspace)
    if patched:
        return replace(patched[-1], path=asked.path)
    if tool.name in _REPLACING_TOOLS:
        asked = Changes()(arguments, chat.workspace).edits[0]
    written = written or text_at(arguments, "code") or text_at(arguments, "code", "code")
    if written and not asked.added:
        return Edit(asked.path, [line for line in lines_of(written) if "existing code" not in line])
    return asked
