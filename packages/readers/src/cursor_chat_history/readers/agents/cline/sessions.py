"""Reading Cline's current store: `~/.cline/data/sessions/<id>/`, a description and lists of messages."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import (
    UNKNOWN_TYPE,
    Report,
    SourceFile,
    UnreadableSourceError,
    absolute_path,
    by_folder,
    fingerprint,
)
from cursor_chat_history.readers.formats.json_records import (
    ANY_JSON,
    Fields,
    decoded,
    fit,
    fit_each,
    instant,
    list_at,
    read_document,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.text import inside, without
from cursor_chat_history.readers.messages import IMAGE, note_tokens, prompt, with_subagents
from cursor_chat_history.readers.tools import (
    Attempt,
    Call,
    EditTool,
    Tools,
    answer,
    arguments_of,
    delegates,
    exchange,
    patches,
    questions_in,
)
from cursor_chat_history.store import Message, Tokens, Touch, Transcript

_THREAD_SUFFIX = ".messages.json"
_PROMPT_WRAPPER = re.compile(r"</?user_input(?: [^<>]{0,100})?>")
_FIXED_OPENINGS = (
    "The user approved switching to act mode. Continue with the approved plan now.",
    "[TASK RESUMPTION]",
    "[SYSTEM] ",
    "<hook_context",
)
_QUESTION_TOOL = "ask_question"


def _reads_files(arguments: Fields, cwd: str | None) -> Attempt:
    paths = []
    for file in list_at(arguments, "files") + list_at(arguments, "file_paths"):
        path = absolute_path(text_at(file, "path") or text_at(file), cwd)
        if path:
            paths.append(path)
    return Attempt("read", " ".join(paths), reads=paths)


def _runs_commands(arguments: Fields, cwd: str | None) -> Attempt:
    return Attempt("shell", text_of(arguments.get("commands")), cwd=cwd)


_TOOLS: Tools = {
    "editor": EditTool("old_text", "new_text"),
    "apply_patch": patches,
    "read_files": _reads_files,
    "run_commands": _runs_commands,
    "spawn_agent": delegates,
}


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each session's folder."""
    for folder, parts in newest_folders(files).items():
        yield Job(f"cline:{folder.name}", fingerprint(parts), str(folder), partial(_load, folder, parts))


def newest_folders(files: Iterable[SourceFile]) -> dict[Path, list[SourceFile]]:
    """Group the files by folder. Of folders with the same name, only the one written last is kept.

    There are such copies of a session or a task when an editor has imported another's storage.
    """
    folders = by_folder(files)
    ranked = sorted(folders, key=lambda folder: max(file.modified_ns for file in folders[folder]))
    newest = {folder.name: folder for folder in ranked}
    return {folder: folders[folder] for folder in newest.values()}


def _load(folder: Path, files: list[SourceFile], report: Report) -> Transcript | None:
    session = _read_session(folder / f"{folder.name}.json")
    cwd = absolute_path(session.cwd or session.workspace_root)
    threads = {}
    for file in files:
        if file.path.endswith(_THREAD_SUFFIX):
            name = os.path.basename(file.path).removesuffix(_THREAD_SUFFIX)
            threads[name] = list(_read_thread(file.path, cwd, report))
    own = threads.pop(folder.name, [])
    messages = with_subagents(own, threads)
    if not messages:
        return None
    return Transcript(
        f"cline:{folder.name}",
        "cline",
        messages,
        workspace=absolute_path(session.workspace_root) or cwd,
        title=session.metadata.title or None,
        model=session.model or None,
        created_at=instant(session.started_at),
        finished=session.status == "completed",
    )


def _read_session(path: Path) -> wire.Session:
    if not path.exists():
        return wire.Session()
    return fit(read_document(str(path), ANY_JSON), wire.Session)


def _read_thread(path: str, cwd: str | None, report: Report) -> Iterator[Message]:
    """Read the messages of the session's main thread, or of one subagent."""
    thread = fit(read_document(path, ANY_JSON), wire.Thread)
    if thread.messages is None:
        raise UnreadableSourceError("unknown layout: it has no messages")
    calls: dict[str, Call] = {}
    for record in fit_each(thread.messages, wire.Record):
        if record.role in ("user", "assistant"):
            said = list(_record_messages(record, calls, cwd))
            note_tokens(said, _tokens(record.metrics))
            yield from said
        else:
            report.skip(UNKNOWN_TYPE)


def _tokens(metrics: wire.Metrics) -> Tokens:
    cached = metrics.cache_read_tokens
    return Tokens(metrics.input_tokens - cached, metrics.output_tokens, cached)


def _record_messages(record: wire.Record, calls: dict[str, Call], cwd: str | None) -> Iterator[Message]:
    """The thoughts, words and calls in a record. A result completes its call, which waits in `calls`."""
    time = instant(record.ts)
    blocks = fit_each(record.content, wire.Block)
    for block in blocks:
        if block.thinking:
            yield Message("thinking", block.thinking, time)

    text = _PROMPT_WRAPPER.sub("", text_of(record.content)).strip()
    paths = [absolute_path(block.path, cwd) for block in blocks if block.type == "file"]
    touches = [Touch(path, "attached") for path in paths if path]
    if record.role == "user":
        yield from _prompt_messages(record, text, blocks, touches)
    elif text:
        yield Message("assistant", text, time, touches=touches)

    for block in blocks:
        if block.type == "tool_use":
            arguments = arguments_of(block.input)
            calls[block.id] = Call.of(_TOOLS, block.name, arguments, cwd, time)
            if block.name == _QUESTION_TOOL:
                yield from exchange(block.name, questions_in(arguments), asked_at=time)
            else:
                yield calls[block.id].message
        elif block.type == "tool_result" and block.tool_use_id in calls:
            call = calls.pop(block.tool_use_id)
            _finish_call(call, block, time)
            yield from answer(call.message.tool or "", _said_in_result(call.message, block), time)


def _prompt_messages(
    record: wire.Record, text: str, blocks: list[wire.Block], touches: list[Touch]
) -> Iterator[Message]:
    time = instant(record.ts)
    typed = without(text, "mode_notice")
    if not typed and any(block.type == "image" for block in blocks):
        typed = IMAGE
    is_automatic = record.metadata.display_role in ("system", "status") or typed.startswith(_FIXED_OPENINGS)
    if typed and not is_automatic:
        yield prompt(typed, time, touches=touches)
    elif text:
        yield Message("notice", text, time, touches=touches)


def _finish_call(call: Call, block: wire.Block, time: datetime | None) -> None:
    content = block.content
    if isinstance(content, str):
        content = decoded(content)
    # A tool that takes several files or commands gives a result for each.
    results = fit_each(content, wire.ToolResult) or [fit(content, wire.ToolResult)]
    output = "\n".join(result.result or result.error for result in results).strip()
    failed = bool(block.is_error) or any(result.success is False for result in results)
    call.finish(output or text_of(block.content), failed=failed, time=time)


def _said_in_result(call: Message, result: wire.Block) -> str:
    """The user's answer to a question, or their reason for rejecting a call."""
    if call.tool == _QUESTION_TOOL and not call.failed:
        return text_of(result.content)
    if call.failed and "The user provided the following feedback:" in call.output:
        return inside(call.output, "feedback") or ""
    return ""
