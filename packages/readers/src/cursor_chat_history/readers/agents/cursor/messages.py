"""Turning a bubble, which is one prompt, reply, thought or tool call in Cursor's editor, into messages.

The command-line agent shares the rules for prompts and for answers to questions.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from msgspec import structs

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.formats.editor_windows import uri_path, uri_paths
from cursor_chat_history.readers.formats.edits import edit_from_hunks, edit_from_texts, edits_from_patch
from cursor_chat_history.readers.formats.json_records import (
    Fields,
    at,
    decoded,
    fields_at,
    fit,
    fit_each,
    instant,
    list_at,
    shows_private_passage,
    text_at,
)
from cursor_chat_history.readers.messages import IMAGE, prompt
from cursor_chat_history.readers.tools import (
    Attempt,
    Call,
    EditTool,
    Tools,
    delegates,
    deletes,
    editing,
    exchange,
    first_text,
    plans,
    questions_in,
    reads,
    runs,
)
from cursor_chat_history.store import Edit, EditAction, Message, Tokens, Touch
from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.hunks import DIVIDER

BUBBLE_DECODER = msgspec.json.Decoder(wire.Bubble)

USER_BUBBLE = 1
"""The `type` of a prompt's bubble."""

_REPLACING_TOOLS = ("edit_file", "edit_file_v2", "search_replace", "MultiEdit", "apply_patch")

_EMPTY_FILE_HASH_END = "7852b855"
_DIFF_MARKS = {"added": "+", "removed": "-"}
_NO_RESULT = wire.ToolResult()
_NO_DETAILS = wire.ToolDetails()

_ANSWER_HEADING = re.compile(r"^Question ([^:\n]+): ", re.MULTILINE)
_SELECTED = "Selected option(s) "

SUMMARY_OPENINGS = ("[Previous conversation summary]:", "Your conversation was summarized due to")

_FIXED_OPENINGS = (
    *SUMMARY_OPENINGS,
    "<system_notification>",
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "Execute the selected diff-tab",
    "You are the forked subagent",
)
# The button that builds a plan sends one of these, after the plan's title.
_BUILD_ORDERS = (
    "Implement the plan as specified, it is attached for your reference.",
    "Implement the following to-dos from the plan (the plan is attached for your reference).",
)
_END_OF_BUILD_ORDER = "Don't stop until you have completed all the to-dos."


@dataclass
class ChatState:
    """What a bubble's meaning depends on, beyond the bubble itself."""

    workspace: str | None
    block_statuses: dict[str, str]
    """Whether the user accepted or rejected a block of code, by its id and by its bubble's."""
    file_text: Callable[[str], bytes | None]
    """Gives the text of a file that Cursor saved under a key."""


def bubble_messages(bubble: wire.Bubble, chat: ChatState) -> Iterator[Message]:
    """Give the messages in a bubble."""
    time = time_of(bubble)
    text = (bubble.text or "").strip()
    if bubble.type == USER_BUBBLE:
        text = text or plain_text(decoded(bubble.rich_text)).strip()
        if not text and (bubble.images or at(bubble.context, "selectedImages")):
            text = IMAGE
        if text:
            touches = _bubble_files(bubble, chat.workspace)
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
        yield from _tool_messages(bubble.tool_former_data, chat, time)
    elif bubble.code_blocks:
        yield from _proposed_blocks(bubble, text, chat, time)


def time_of(bubble: wire.Bubble) -> datetime | None:
    """When a bubble was made, or failing that when its request was sent or ended."""
    created = instant(bubble.created_at)
    if created:
        return created
    timing = fit(bubble.timing_info, wire.Timing)
    return instant(timing.client_rpc_send_time) or instant(timing.client_end_time)


def tokens_of(bubble: wire.Bubble) -> Tokens:
    count = fit(bubble.token_count, wire.TokenCount)
    return Tokens(count.input_tokens, count.output_tokens)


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


# Prompts, and the files and folders that were attached to them.


def cursor_prompt(
    text: str, time: datetime | None, *, is_typed: bool = True, touches: Sequence[Touch] = ()
) -> Message:
    """Make a `user` message, or a `notice` if Cursor sent the words in the user's name."""
    if text.startswith(_FIXED_OPENINGS):
        return prompt(text, time, is_typed=False, touches=touches)
    if any(f"\n{order}" in f"\n{text}" for order in _BUILD_ORDERS):
        added = text.partition(_END_OF_BUILD_ORDER)[2].strip()
        return prompt(added or text, time, is_typed=is_typed and bool(added), touches=touches)
    return prompt(text, time, is_typed=is_typed, touches=touches)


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


def selected_files(context: wire.Context, workspace: str | None) -> list[Touch]:
    """The files in a context. One that Cursor added merely because it was open was seen, but not chosen."""
    touches = []
    for selection in (*context.file_selections, *context.selections):
        path = uri_path(selection.uri, workspace)
        if path:
            touches.append(Touch(path, "open" if selection.added_without_mention else "attached"))
    return touches


def selected_folders(context: wire.Context, workspace: str | None) -> list[str]:
    """The folders in a context."""
    return uri_paths((folder.uri or folder.relative_path for folder in context.folder_selections), workspace)


def _bubble_files(bubble: wire.Bubble, workspace: str | None) -> list[Touch]:
    """The files that went with a prompt."""
    chunks = [chunk.relative_workspace_path for chunk in fit_each(bubble.code_chunks, wire.CodeChunk)]
    seen = uri_paths(chunks + list_at(bubble.relevant_files), workspace)
    selected = selected_files(fit(bubble.context, wire.Context), workspace)
    return selected + [Touch(path, "open") for path in seen]


def bubble_folders(bubble: wire.Bubble, workspace: str | None) -> list[str]:
    """The folders that went with a prompt."""
    selected = selected_folders(fit(bubble.context, wire.Context), workspace)
    return selected + uri_paths(list_at(bubble.attached_folders), workspace)


# Tool calls, with the lines that they changed.


def _names_edited_file(arguments: Fields, cwd: str | None) -> Attempt:
    """Describe an edit by its path alone. Cursor usually saves the exact change, so the rest can wait."""
    named = reads(arguments, cwd)
    return editing([Edit(path) for path in named.reads], named.text)


_TOOLS: Tools = {
    **dict.fromkeys(_REPLACING_TOOLS, _names_edited_file),
    "write": EditTool(whole="contents"),
    "edit_notebook": EditTool(old="", new=""),
    "delete_file": deletes,
    "read_file": reads,
    "read_file_v2": reads,
    "run_terminal_cmd": runs,
    "run_terminal_command_v2": runs,
    "task_v2": delegates,
    "create_plan": plans,
}


def _tool_messages(tool: wire.ToolData, chat: ChatState, time: datetime | None) -> Iterable[Message]:
    """The call, or the questions that it asked with their answers."""
    arguments = {**fields_at(tool.raw_args), **fields_at(tool.params)}
    if tool.name == "ask_question":
        return exchange(tool.name, questions_in(arguments), _editor_answers(arguments, tool), time, time)
    return [_call_message(tool, arguments, chat, time)]


def _call_message(tool: wire.ToolData, arguments: Fields, chat: ChatState, time: datetime | None) -> Message:
    call = Call.of(_TOOLS, tool.name or "", arguments, chat.workspace, time)
    if tool.status == "loading":
        return call.message

    result = _NO_RESULT
    if call.attempt.kind in ("edit", "shell"):  # the other tools' results are large, and of no use to us
        result = fit(fields_at(decoded(tool.result)), wire.ToolResult)
    details = fit(tool.additional_data, wire.ToolDetails) if tool.additional_data else _NO_DETAILS
    refused = (
        tool.user_decision == "rejected"
        or chat.block_statuses.get(details.codeblock_id) == "rejected"
        or bool(result.rejected)
    )
    failed = tool.status in ("error", "cancelled") or bool(result.exit_code)
    if tool.name in _TOOLS and call.attempt.edits and call.attempt.edits[0].action != "delete":
        # Each generation of the edit tool leaves the change somewhere else. The most exact form wins.
        asked = call.attempt.edits[0]
        exact = (
            _edit_from_saved_files(asked, result, chat)
            or _edit_from_saved_diff(asked, result, details)
            or _edit_from_arguments(asked, tool, arguments, chat)
        )
        call.attempt = call.attempt._replace(edits=[exact])
    message = call.finish(result.output, failed=failed, refused=refused)
    if result is _NO_RESULT and shows_private_passage(tool.result):
        message.saw_private = True
    if call.is_search:
        message.unkept_output = bytes(tool.result).decode(errors="replace")
    return message


def _edit_from_saved_files(asked: Edit, result: wire.ToolResult, chat: ChatState) -> Edit | None:
    """The edit as the difference of Cursor's copies of the file before and after, if it still has both."""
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
        lines = [line for chunk in result.diff.chunks for line in (DIVIDER, *lines_of(chunk.diff_string))]
        edit = edit_from_hunks(asked.path, lines, asked.action)
        if all(line[1:2] in ("", " ") for hunk in edit.hunks for line in hunk):  # a space pads each mark
            edit.hunks = [[line[0] + line[2:] for line in hunk] for hunk in edit.hunks]
        return edit
    if details.precomputed_diff.lines:
        lines = list(_marked_lines(details.precomputed_diff.lines))
        return edit_from_hunks(asked.path, lines, _action_of(asked, result))
    return None


def _marked_lines(lines: Iterable[wire.DiffLine]) -> Iterator[str]:
    """Give the lines of a diff with their marks, and a divider wherever their numbers leap."""
    reached = 0
    for line in lines:
        if reached and (line.original_line_number or 0) > reached + 1:
            yield DIVIDER
        reached = line.original_line_number or reached
        yield _DIFF_MARKS.get(line.type, " ") + line.content


def _action_of(asked: Edit, result: wire.ToolResult) -> EditAction:
    """Whether the edit created its file. The ids of the saved copies show that, even when those are gone."""
    was_empty = not result.before_content_id or result.before_content_id.endswith(_EMPTY_FILE_HASH_END)
    return "create" if result.after_content_id and was_empty else asked.action


def _edit_from_arguments(asked: Edit, tool: wire.ToolData, arguments: Fields, chat: ChatState) -> Edit:
    """The edit as the model wrote it: a patch, a replacement, or code with `existing code` in the gaps."""
    written = first_text(arguments, ("patch", "streamingContent", "code_edit"))
    patched = edits_from_patch(written, chat.workspace)
    if patched:
        return replace(patched[-1], path=asked.path)
    if tool.name in _REPLACING_TOOLS:
        asked = EditTool()(arguments, chat.workspace).edits[0]
    written = written or text_at(arguments, "code") or text_at(arguments, "code", "code")
    if written and not asked.added:
        return Edit(asked.path, [line for line in lines_of(written) if "existing code" not in line])
    return asked


# The user's answers to questions.


def cli_answers(arguments: Fields, result: str) -> list[str]:
    """The answer to each question, from the result that the command-line agent gave the model."""
    _, *pieces = _ANSWER_HEADING.split(result)
    answers = []
    for question_id, piece in zip(pieces[::2], pieces[1::2], strict=True):
        said = piece.strip()
        if said.startswith(_SELECTED):
            chosen, _, typed = said.removeprefix(_SELECTED).partition(", freeform: ")
            answers.append(wire.Answer(question_id, chosen.split(", "), typed))
        elif said != "No answer provided":
            answers.append(wire.Answer(question_id, freeform_text=said))
    return _answer_texts(arguments, answers)


def _editor_answers(arguments: Fields, tool: wire.ToolData) -> list[str]:
    """The answer to each question of a call in the editor."""
    typed = fit(tool.additional_data, wire.ToolDetails).freeform_texts
    answers = fit_each(fields_at(decoded(tool.result)).get("answers"), wire.Answer)
    return _answer_texts(
        arguments,
        (
            structs.replace(each, freeform_text=each.freeform_text or text_at(typed, each.question_id))
            for each in answers
        ),
    )


def _answer_texts(arguments: Fields, answers: Iterable[wire.Answer]) -> list[str]:
    """Put the answer to each question into words. Cursor names the chosen options only by their ids."""
    by_question = {answer.question_id: answer for answer in answers}
    texts = []
    for question in fit_each(arguments.get("questions"), wire.Question):
        answer = by_question.get(question.id, wire.Answer())
        lines = [option.label for option in question.options if option.id in answer.selected_option_ids]
        texts.append("\n".join([*lines, answer.freeform_text]))
    return texts
