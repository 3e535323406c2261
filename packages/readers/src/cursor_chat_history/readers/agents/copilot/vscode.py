"""Reading Copilot Chat in VS Code, from `workspaceStorage/<window>/chatSessions/`.

A chat is saved as a snapshot (`.json`), or as a patch log (`.jsonl`): a first state, then changes to it.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.editor_windows import (
    busiest_folder,
    uri_path,
    uri_paths,
    window_folders,
)
from cursor_chat_history.readers.formats.files import Report, SourceFile, UnreadableSourceError, fingerprint
from cursor_chat_history.readers.formats.json_records import (
    ANY_JSON,
    at,
    fields_at,
    fit,
    fit_each,
    instant,
    list_at,
    read_document,
    read_lines,
    text_at,
)
from cursor_chat_history.readers.messages import IMAGE, note_tokens, prompt
from cursor_chat_history.readers.tools import Attempt, Call, editing, exchange, questions_in
from cursor_chat_history.store import Edit, Message, Tokens, Touch, Transcript
from cursor_chat_history.store.code_lines import lines_of

_FILE_EDIT_UNDONE = 2

# The kinds of change in a patch log.
_REPLACE_STATE = 0
_SET = 1
_APPEND = 2
_DELETE = 3
_CHANGE = msgspec.json.Decoder(wire.Change)

_EMPTY_FENCE = re.compile(r"\s*`{3,}\s*")  # they surround an edit
_CALL_DENIED = 0
_CALL_SKIPPED = 5
_HANDOFFS = ("Start implementation",)  # what the button under a plan sends


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each chat."""
    # Of several files for one session, the newest patch log sorts last, and so wins.
    ranked = sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.modified_ns))
    sessions = {f"copilot:{Path(file.path).stem}": file for file in ranked}
    for conversation_id, file in sessions.items():
        yield Job(conversation_id, fingerprint([file]), file.path, partial(_load, conversation_id, file.path))


def _load(conversation_id: str, path: str, report: Report) -> Transcript | None:
    session = _read_session(path, report)
    requests = fit_each(session.requests, wire.Request)
    messages: list[Message] = []
    turn: list[Message] = []
    for request in requests:
        _drop_undone_edits(turn, request)
        turn = _request_messages(request)
        messages += turn
        if not turn:
            report.skip("record of an unknown shape")
    if not messages:
        return None
    last = requests[-1]
    return Transcript(
        conversation_id,
        "copilot",
        messages,
        workspace=busiest_folder(window_folders(Path(path).parent.parent), messages),
        title=session.custom_title or None,
        model=last.model_id or None,
        created_at=instant(session.creation_date),
        updated_at=instant(session.last_message_date),
        finished=bool(last.result or last.model_state.completed_at),
    )


def _drop_undone_edits(turn: list[Message], next_request: wire.Request) -> None:
    """Mark as failed the edits that the user took back, which only the next request tells."""
    undone = uri_paths(
        event.uri for event in next_request.edited_file_events if event.event_kind == _FILE_EDIT_UNDONE
    )
    for message in turn:
        if any(edit.path in undone for edit in message.edits):
            message.edits = ()
            message.failed = True


def _read_session(path: str, report: Report) -> wire.Session:
    if path.endswith(".jsonl"):
        return fit(_replay_patch_log(path, report), wire.Session)
    session = fit(read_document(path, ANY_JSON), wire.Session)
    if session.requests is None:
        raise UnreadableSourceError("unknown layout: it has no requests")
    return session


def _replay_patch_log(path: str, report: Report) -> object:
    """Apply a patch log's changes in order, and give the chat's last state as JSON."""
    state: object = {}
    for change in read_lines(path, _CHANGE, report):
        if change.kind == _REPLACE_STATE:
            state = change.value
            continue
        try:
            _apply_change(state, change)
        except (LookupError, TypeError):
            report.skip("change to something that is not there")
    return state


def _apply_change(state: Any, change: wire.Change) -> None:
    container = state
    for key in change.keys[:-1]:
        container = container[key]
    key = change.keys[-1]
    if change.kind == _SET:
        if isinstance(container, list) and key == len(container):
            container.append(None)
        container[key] = change.value
    elif change.kind == _APPEND:
        if isinstance(container, dict) and not container.get(key):
            container[key] = []
        container[key] = container[key][: change.kept_count] + list_at(change.value)
    elif change.kind == _DELETE:
        container[key] = None
    else:
        raise LookupError(change.kind)


# One request and its response.


def _request_messages(request: wire.Request) -> list[Message]:
    """Turn one request, with its response, into messages."""
    response = [message for message in _response_messages(request) if message.text]
    note_tokens(response, _tokens(request))
    asked = _prompt_message(request)
    return [asked, *response] if asked.text else response


def _tokens(request: wire.Request) -> Tokens:
    """Count a turn's tokens. VS Code keeps one count, whose input is that of the last call of the model."""
    if request.prompt_tokens:
        return Tokens(request.prompt_tokens, request.completion_tokens)
    usage = fit(at(request.result, "usage") or at(request.result, "metadata"), wire.TurnUsage)
    return Tokens(
        usage.prompt_tokens, request.completion_tokens or usage.completion_tokens or usage.output_tokens
    )


def _prompt_message(request: wire.Request) -> Message:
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


def _response_messages(request: wire.Request) -> Iterator[Message]:
    """Turn a response into messages. Its pieces of text are joined up to each thought, edit or tool call."""
    pieces: list[str] = []
    for part in request.response:
        kind = at(part, "kind")
        if kind in (None, "markdownContent"):
            pieces.append(_prose_text(fit(part, wire.Prose)))
        elif kind == "inlineReference":
            pieces.append(f"`{_reference_name(fit(part, wire.InlineReference))}`")
        else:
            actions = _action_messages(kind, part)
            if not actions:
                continue
            yield Message("assistant", "".join(pieces).strip())
            yield from actions
            pieces = []
    yield Message("assistant", "".join(pieces).strip(), instant(request.model_state.completed_at))


def _prose_text(prose: wire.Prose) -> str:
    text = prose.value or prose.content.value
    return "" if _EMPTY_FENCE.fullmatch(text) else text


def _reference_name(reference: wire.InlineReference) -> str:
    target = reference.inline_reference
    name = reference.name or text_at(target, "name")
    if name:
        return name
    return posixpath.basename(uri_path(at(target, "uri") or target) or "")


def _action_messages(kind: object, part: object) -> list[Message]:
    """The thought, edit, tool call or questions in a part, if it has any."""
    if kind == "thinking":
        return [Message("thinking", fit(part, wire.Prose).value.strip())]
    if kind in ("textEditGroup", "notebookEditGroup"):
        return _text_edit(fit(part, wire.EditGroup))
    if kind == "workspaceEdit":
        return [_deletions(fit(part, wire.WorkspaceEdit))]
    if kind == "toolInvocationSerialized":
        return [_tool_message(fit(part, wire.ToolInvocation))]
    if kind == "questionCarousel":
        return list(_question_messages(fit(part, wire.Carousel)))
    return []


def _question_messages(carousel: wire.Carousel) -> Iterator[Message]:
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


def _tool_message(invocation: wire.ToolInvocation) -> Message:
    name = invocation.tool_id
    refused = invocation.is_confirmed is False or at(invocation.is_confirmed, "type") in (
        _CALL_DENIED,
        _CALL_SKIPPED,
    )

    terminal = invocation.tool_specific_data
    line = terminal.command_line
    command = line.user_edited or line.tool_edited or line.original or terminal.command
    if command:
        call = Call(name, Attempt("shell", command, cwd=uri_path(terminal.cwd)), None)
        failed = bool(terminal.terminal_command_state.exit_code)
        return call.finish(terminal.terminal_command_output.text, failed=failed, refused=refused)

    # The arguments are not saved, only what the panel said of the call.
    caption = invocation.past_tense_message or invocation.invocation_message
    paths = uri_paths(fields_at(caption, "uris").values())
    if "readFile" in name and paths:
        attempt = Attempt("read", " ".join(paths), reads=paths)
    else:
        attempt = Attempt("other", text_at(caption, "value") or text_at(caption))
    return Call(name, attempt, None).finish(refused=refused)
