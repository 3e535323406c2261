"""Turning one request of Copilot Chat in VS Code, with its response, into messages."""

import posixpath
import re
from collections.abc import Iterator

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.formats.editor_windows import uri_path, uri_paths
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import at, fields_at, text_at
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call, editing
from cursor_chat_history.store import Edit, Message, Touch

_EMPTY_FENCE = re.compile(r"\s*`{3,}\s*")  # they surround an edit
_DENIED = 0
_SKIPPED = 5


def messages_of(request: wire.Request) -> list[Message]:
    return [message for message in (_prompt(request), *_response(request)) if message.text]


def _prompt(request: wire.Request) -> Message:
    touches = []
    for variable in request.variable_data.variables:
        if variable.kind != "file":
            continue
        path = uri_path(at(variable.value, "uri") or variable.value)
        added_by_editor = variable.id.startswith("vscode.")
        if path:
            touches.append(Touch(path, "open" if added_by_editor else "attached"))
    return Message("user", request.message.text.strip(), instant(request.timestamp), touches=touches)


def _response(request: wire.Request) -> Iterator[Message]:
    """The reply comes in pieces, which are joined up to each thought, edit or tool call."""
    pieces: list[str] = []
    for part in request.response:
        kind = at(part, "kind")
        if kind in (None, "markdownContent"):
            pieces.append(_prose(fit(part, wire.Prose)))
        elif kind == "inlineReference":
            pieces.append(f"`{_reference_name(fit(part, wire.InlineReference))}`")
        elif action := _action(kind, part):
            yield Message("assistant", "".join(pieces).strip())
            yield action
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


def _action(kind: object, part: object) -> Message | None:
    """The thought, edit or tool call in a part, if it is one."""
    if kind == "thinking":
        return Message("thinking", fit(part, wire.Prose).value.strip())
    if kind in ("textEditGroup", "notebookEditGroup"):
        return _text_edit(fit(part, wire.EditGroup))
    if kind == "workspaceEdit":
        return _deletions(fit(part, wire.WorkspaceEdit))
    if kind == "toolInvocationSerialized":
        return _tool_call(fit(part, wire.ToolInvocation))
    return None


def _text_edit(group: wire.EditGroup) -> Message | None:
    path = uri_path(group.uri)
    if not path:
        return None
    added: list[str] = []
    for batch in group.edits:
        for edit in batch:
            added += lines_of(edit.text)
    return Call("edit", editing([Edit(path, added)]), None).finish()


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
