"""Turning one request of Copilot Chat in VS Code, with its response, into messages."""

import posixpath
import re
from collections.abc import Iterator

from cursor_chat_history.readers.agents.common.prompts import IMAGE, prompt
from cursor_chat_history.readers.agents.common.tokens import note_tokens
from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.formats.editor_windows import uri_path, uri_paths
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import at, fields_at, text_at
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.questions import exchange, questions_in
from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call, editing
from cursor_chat_history.store import Edit, Message, Tokens, Touch

_EMPTY_FENCE = re.compile(r"\s*`{3,}\s*")  # they surround an edit
_DENIED = 0
_SKIPPED = 5
_HANDOFFS = ("Start implementation",)  # what the button under a plan sends


def messages_of(request: wire.Request) -> list[Message]:
    response = [message for message in _response(request) if message.text]
    note_tokens(response, _tokens(request))
    asked = _prompt(request)
    return [asked, *response] if asked.text else response


def _tokens(request: wire.Request) -> Tokens:
    """VS Code keeps one count for the whole turn. Its input is that of the last call of the model."""
    if request.prompt_tokens:
        return Tokens(request.prompt_tokens, request.completion_tokens)
    usage = fit(at(request.result, "usage") or at(request.result, "metadata"), wire.TurnUsage)
    return Tokens(
        usage.prompt_tokens, request.completion_tokens or usage.completion_tokens or usage.output_tokens
    )


def _prompt(request: wire.Request) -> Message:
    touches = []
    for variable in request.variable_data.variables:
        if variable.kind != "file":
            continue
        path = uri_path(at(variable.value, "uri") or variable.value)
        added_by_editor = variable.id.startswith("vscode.")
        if path:
            touches.append(Touch(path, "open" if added_by_editor else "attached"))
    text = request.message.text.strip()
    if not text and any(variable.kind == "image" for variable in request.variable_data.variables):
        text = IMAGE
    is_automatic = request.is_system_initiated or request.confirmation or text in _HANDOFFS
    return prompt(text, instant(request.timestamp), is_typed=not is_automatic, touches=touches)


def _response(request: wire.Request) -> Iterator[Message]:
    """The reply comes in pieces, which are joined up to each thought, edit or tool call."""
    pieces: list[str] = []
    for part in request.response:
        kind = at(part, "kind")
        if kind in (None, "markdownContent"):
            pieces.append(_prose(fit(part, wire.Prose)))
        elif kind == "inlineReference":
            pieces.append(f"`{_reference_name(fit(part, wire.InlineReference))}`")
        else:
            actions = _actions(kind, part)
            if not actions:
                continue
            yield Message("assistant", "".join(pieces).strip())
            yield from actions
            pieces = []
    yield Message("assistant", "".join(pieces).strip(), instant(request.model_state.completed_at))


def _prose(prose: wire.Prose) -> str:
    text = prose.value or prose.content.value
    return "" if _EMPTY_FENCE.fullmatch(text) else text


def _reference_name(reference: wire.InlineReference) -> str:
    target = reference.inline_reference
    name = reference.name or text_at(target, "name")
    if name:
        return name
    return posixpath.basename(uri_path(at(target, "uri") or target) or "")


def _actions(kind: object, part: object) -> list[Message]:
    """The thought, edit, tool call or questions in a part, if it has any."""
    if kind == "thinking":
        return [Message("thinking", fit(part, wire.Prose).value.strip())]
    if kind in ("textEditGroup", "notebookEditGroup"):
        return _text_edit(fit(part, wire.EditGroup))
    if kind == "workspaceEdit":
        return [_deletions(fit(part, wire.WorkspaceEdit))]
    if kind == "toolInvocationSerialized":
        return [_tool_call(fit(part, wire.ToolInvocation))]
    if kind == "questionCarousel":
        return list(_questions(fit(part, wire.Carousel)))
    return []


def _questions(carousel: wire.Carousel) -> Iterator[Message]:
    for question in carousel.questions:
        asked = {
            "question": text_at(question.message, "value") or text_at(question.message) or question.title,
            "options": [option.label for option in question.options],
        }
        given = None if carousel.auto_reply else at(carousel.data, question.id)
        yield from exchange("askQuestions", questions_in(asked), [_answer_text(question, given)])


def _answer_text(question: wire.Question, given: object) -> str:
    if isinstance(given, str):
        return given
    answer = fit(given, wire.Answer)
    chosen = [value for value in (answer.selected_value, *answer.selected_values) if value is not None]
    labels = [option.label for option in question.options if option.value in chosen]
    return "\n".join([*labels, answer.freeform_value])


def _text_edit(group: wire.EditGroup) -> list[Message]:
    path = uri_path(group.uri)
    if not path:
        return []
    added: list[str] = []
    for batch in group.edits:
        for edit in batch:
            added += lines_of(edit.text)
    return [Call("edit", editing([Edit(path, added)]), None).finish()]


def _deletions(workspace_edit: wire.WorkspaceEdit) -> Message:
    paths = uri_paths(operation.old_resource for operation in workspace_edit.edits)
    return Call("edit", editing([Edit(path, action="delete") for path in paths]), None).finish()


def _tool_call(invocation: wire.ToolInvocation) -> Message:
    name = invocation.tool_id
    refused = invocation.is_confirmed is False or at(invocation.is_confirmed, "type") in (_DENIED, _SKIPPED)

    terminal = invocation.tool_specific_data
    line = terminal.command_line
    command = line.user_edited or line.tool_edited or line.original or terminal.command
    if command:
        call = Call(name, Attempt("shell", command, cwd=uri_path(terminal.cwd)), None)
        failed = refused or bool(terminal.terminal_command_state.exit_code)
        return call.finish(terminal.terminal_command_output.text, failed=failed)

    # The arguments are not saved, only what the panel said of the call.
    caption = invocation.past_tense_message or invocation.invocation_message
    paths = uri_paths(fields_at(caption, "uris").values())
    if "readFile" in name and paths:
        attempt = Attempt("read", " ".join(paths), reads=paths)
    else:
        attempt = Attempt("other", text_at(caption, "value") or text_at(caption))
    return Call(name, attempt, None).finish(failed=refused)
