"""Copilot Chat in VS Code: `workspaceStorage/<window>/chatSessions/`, as snapshots or as patch logs."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.copilot.patch_log import replay
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.editor_folders import (
    VS_CODE,
    busiest_folder,
    uri_path,
    user_folders,
    window_folders,
)
from cursor_chat_history.readers.formats.files import SourceFile, children, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_document
from cursor_chat_history.readers.formats.loose_json import ANY_JSON, at, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.patches import lines_of
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Attempt, Call, editing
from cursor_chat_history.store import Edit, Message, Touch, Transcript

_EMPTY_FENCE = re.compile(r"\s*`{3,}\s*")  # they surround an edit
_UNDONE = 2
_DENIED, _SKIPPED = 0, 5


def _prompt(request: object) -> Message:
    touches = [
        Touch(path, "open" if text_at(variable, "id").startswith("vscode.") else "attached")
        for variable in list_at(request, "variableData", "variables")
        if at(variable, "kind") == "file"
        and (path := uri_path(at(variable, "value", "uri") or at(variable, "value")))
    ]
    return Message(
        "user",
        text_at(request, "message", "text").strip(),
        instant(at(request, "timestamp")),
        touches=touches,
    )


def _response(request: object) -> Iterator[Message]:
    words: list[str] = []
    for part in [*list_at(request, "response"), {"kind": "end"}]:
        kind, reference = at(part, "kind"), at(part, "inlineReference")
        if kind in (None, "markdownContent"):
            text = text_at(part, "value") or text_at(part, "content", "value")
            words += [] if _EMPTY_FENCE.fullmatch(text) else [text]
        elif kind == "inlineReference":
            named = text_at(part, "name") or text_at(reference, "name")
            words.append(
                f"`{named or posixpath.basename(uri_path(at(reference, 'uri') or reference) or '')}`"
            )
        elif (step := _step(part)) or kind == "end":
            ended = instant(at(request, "modelState", "completedAt")) if kind == "end" else None
            yield from filter(None, (Message("assistant", "".join(words).strip(), ended), step))
            words = []


def _step(part: object) -> Message | None:
    kind, path = at(part, "kind"), uri_path(at(part, "uri"))
    if kind == "thinking":
        return Message("thinking", text_at(part, "value").strip())
    if kind in ("textEditGroup", "notebookEditGroup") and path:
        added = [
            x
            for group in list_at(part, "edits")
            for edit in list_at(group)
            for x in lines_of(text_at(edit, "text"))
        ]
        return Call("edit", editing([Edit(path, added)]), None).finish()
    if kind == "workspaceEdit":
        removed = (uri_path(at(edit, "oldResource")) for edit in list_at(part, "edits"))
        return Call("edit", editing([Edit(path, action="delete") for path in removed if path]), None).finish()
    return _tool_call(part) if kind == "toolInvocationSerialized" else None


def _tool_call(part: object) -> Message:
    name, details = text_at(part, "toolId"), at(part, "toolSpecificData")
    failed = at(part, "isConfirmed") is False or at(part, "isConfirmed", "type") in (_DENIED, _SKIPPED)
    edited = text_at(details, "commandLine", "userEdited") or text_at(details, "commandLine", "toolEdited")
    if command := edited or text_at(details, "commandLine", "original") or text_at(details, "command"):
        failed = failed or bool(at(details, "terminalCommandState", "exitCode"))
        call = Call(name, Attempt("shell", command, cwd=uri_path(at(details, "cwd"))), None)
        return call.finish(text_at(details, "terminalCommandOutput", "text"), failed=failed)
    said = at(part, "pastTenseMessage") or at(part, "invocationMessage")
    if "readFile" in name and (paths := [p for p in map(uri_path, fields_at(said, "uris").values()) if p]):
        return Call(name, Attempt("read", " ".join(paths), reads=paths), None).finish(failed=failed)
    return Call(name, Attempt("other", text_at(said, "value") or text_at(said)), None).finish(failed=failed)


def _undo(request: object, earlier: list[Message]) -> None:
    """The next request tells which of the last turn's edits the user took back."""
    undone = {
        uri_path(at(e, "uri")) for e in list_at(request, "editedFileEvents") if at(e, "eventKind") == _UNDONE
    }
    for message in earlier:
        if any(edit.path in undone for edit in message.edits):
            message.edits, message.failed = (), True


def _load(file: SourceFile, report: Report) -> Transcript | None:
    session = (
        replay(file.path, report) if file.path.endswith(".jsonl") else read_document(file.path, ANY_JSON)
    )
    if file.path.endswith(".json") and at(session, "requests") is None:
        raise UnreadableSourceError("unknown layout: it has no requests")
    messages: list[Message] = []
    turn: list[Message] = []
    requests = list_at(session, "requests")
    for request in requests:
        _undo(request, turn)
        turn = [message for message in (_prompt(request), *_response(request)) if message.text]
        messages += turn
        if not turn:
            report.skip("record of an unknown shape")
    if not messages:
        return None
    return Transcript(
        f"copilot:{Path(file.path).stem}",
        "copilot",
        messages,
        workspace=busiest_folder(window_folders(Path(file.path).parent.parent), messages),
        title=text_at(session, "customTitle") or None,
        model=text_at(requests[-1], "modelId") or None,
        created_at=instant(at(session, "creationDate")),
        updated_at=instant(at(session, "lastMessageDate")),
        finished=bool(at(requests[-1], "result") or at(requests[-1], "modelState", "completedAt")),
    )


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    preferred = sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.modified_ns))
    for session_id, file in {Path(file.path).stem: file for file in preferred}.items():
        yield Job(f"copilot:{session_id}", fingerprint([file]), file.path, partial(_load, file))


def window_storages(report: Report) -> Iterator[str]:
    # Copilot Chat does not run in Cursor or Windsurf, whose many windows need not be searched.
    for user in user_folders(*VS_CODE):
        yield from (window.path for window in children(os.path.join(user, "workspaceStorage"), report))


def _files(report: Report) -> Iterator[SourceFile]:
    folders = [os.path.join(window, "chatSessions") for window in window_storages(report)]
    folders += [
        os.path.join(user, "globalStorage", "emptyWindowChatSessions") for user in user_folders(*VS_CODE)
    ]
    for folder in folders:
        yield from walk(folder, (".json", ".jsonl"), 0, report)


def _places() -> list[Path]:
    return [Path(user, "workspaceStorage") for user in user_folders(*VS_CODE)]


READER = Reader("copilot-vscode", "Copilot in VS Code", 1, _places, _files, _jobs, "copilot", richness=1)
