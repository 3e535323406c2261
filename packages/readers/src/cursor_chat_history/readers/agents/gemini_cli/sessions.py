"""Reading Gemini CLI's sessions, each with its subagents.

A session's file is a log of changes to the chat. It is replayed so that nothing that was said is dropped,
and the records that result are turned into messages.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

import msgspec

from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.edits import edit_from_diff
from cursor_chat_history.readers.formats.files import (
    UNKNOWN_TYPE,
    Report,
    SourceFile,
    UnreadableSourceError,
    absolute_path,
    fingerprint,
)
from cursor_chat_history.readers.formats.json_records import (
    ANY_OBJECT,
    Fields,
    at,
    fields_at,
    fit,
    fit_each,
    instant,
    list_at,
    read_document,
    read_lines,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.text import inside, without
from cursor_chat_history.readers.messages import IMAGE, note_tokens, prompt, with_subagents
from cursor_chat_history.readers.tools import (
    Call,
    EditTool,
    PlanDrafts,
    Tools,
    answer,
    delegates,
    exchange,
    first_text,
    questions_in,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Tokens, Transcript

_IDENTITY = msgspec.json.Decoder(wire.Identity)

_SNAPSHOT = "<state_snapshot>"
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"

_TOOLS: Tools = {
    "write_file": EditTool(whole="content"),
    "replace": EditTool(),
    "read_file": reads,
    "run_shell_command": runs,
    "invoke_agent": delegates,
}
_STATUS_LINES = ("info", "warning", "error")
_PLAN_FEEDBACK = "Feedback: "

_FIXED_OPENINGS = (
    "System: Please continue.",
    "System: Potential loop detected.",
    "Background execution update:",
    "I ran the following shell command:\n```",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
    "<state_snapshot>",
)
# Around what was typed while the agent was at work.
_STEERING_OPENINGS = ("User steering update:", "User hints:")


class _CalledPath(NamedTuple):
    """The file that a tool call names."""

    asked: str
    """The path as the model gave it, which may be relative."""
    resolved: str | None


class _Compaction(NamedTuple):
    """A summary that took over from the earlier messages in the model's context."""

    summary: wire.Record
    follows: str
    """The id of the message before it, if there is one."""


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each session, with the files of its subagents."""
    sessions: dict[str, SourceFile] = {}
    subagents_of = defaultdict(list)
    # Resuming an old document makes a log of the same session. The log sorts last, and so wins.
    for file in sorted(files, key=lambda file: (file.path.endswith(".jsonl"), file.size)):
        folder = os.path.basename(os.path.dirname(file.path))
        if folder == "chats":
            sessions[_session_id(file)] = file
        else:
            subagents_of[folder].append(file)
    for session_id, own in sessions.items():
        conversation_id = f"gemini-cli:{session_id}"
        subagents = subagents_of[session_id]
        load = partial(_load, conversation_id, own, subagents)
        yield Job(conversation_id, fingerprint([own, *subagents]), own.path, load)


@lru_cache(maxsize=50_000)
def _session_id(file: SourceFile) -> str:
    try:
        if file.path.endswith(".jsonl"):
            return next(read_lines(file.path, _IDENTITY, Report())).session_id
        return read_document(file.path, _IDENTITY).session_id
    except (OSError, UnreadableSourceError, StopIteration):
        return Path(file.path).stem  # loading it reports the cause


def _load(
    conversation_id: str, own: SourceFile, subagents: list[SourceFile], report: Report
) -> Transcript | None:
    log = _replay_log(own.path, report)
    workspace = _workspace_of(Path(own.path).parents[1], log)
    threads = {
        Path(file.path).stem: _log_messages(_replay_log(file.path, report), workspace, report)
        for file in subagents
    }
    messages = with_subagents(_log_messages(log, workspace, report), threads)
    if not messages:
        return None
    latest_models = (record.model for record in reversed(log.records.values()) if record.model)
    return Transcript(
        conversation_id,
        "gemini-cli",
        messages,
        workspace=workspace,
        title=log.header.summary or None,
        ai_summary=inside(log.summary, "state_snapshot") or log.summary or None,
        model=next(latest_models, None),
        created_at=instant(log.header.start_time),
    )


# Replaying the log.


@dataclass
class _ChatLog:
    """A chat as the changes so far have left it."""

    records: dict[str, wire.Record] = field(default_factory=dict)
    """The messages by id. A message is written again under its id, and the last copy wins."""
    undone: set[str] = field(default_factory=set)
    compactions: dict[str, _Compaction] = field(default_factory=dict)
    """The compactions, by the id of their summary."""
    _header_fields: dict[str, object] = field(default_factory=dict)
    _original_ids: dict[str, str] = field(default_factory=dict)
    """The id that a message had before a compaction copied it."""

    @property
    def header(self) -> wire.Header:
        return fit(self._header_fields, wire.Header)

    @property
    def summary(self) -> str:
        """The summary of the latest compaction, if any."""
        texts = (_shown_text(compaction.summary) for compaction in reversed(self.compactions.values()))
        return next(texts, "")

    def apply(self, change: Fields, report: Report) -> None:
        """Apply one line of the log."""
        if "$rewindTo" in change:
            self._rewind(str(change["$rewindTo"]))
        elif "$patch" in change:
            self._patch(fit(change["$patch"], wire.Patch))
        elif "$set" in change or "sessionId" in change:
            self._set(fields_at(change, "$set") or change)
        else:
            self._add(fit(change, wire.Record), report)

    def _add(self, record: wire.Record, report: Report) -> None:
        if record.id:
            self.records[record.id] = record
        else:
            report.skip(UNKNOWN_TYPE)

    def _set(self, fields: Fields) -> None:
        self._header_fields.update(fields)
        listed = fit_each(self._header_fields.pop("messages", None), wire.Record)
        records = {record.id or str(index): record for index, record in enumerate(listed)}
        new_ids = [record_id for record_id in records if record_id not in self.records]
        self.records |= records
        self._fold_compaction(new_ids)

    def _patch(self, patch: wire.Patch) -> None:
        """Look in a patch for a compaction.

        Its updates and removals only change what the model is sent, and not what was said.
        """
        removed = set(patch.remove_ids)
        if removed:
            self._fold_compaction([record_id for record_id in self.records if record_id not in removed])

    def _rewind(self, target: str) -> None:
        ids = list(self.records)
        target = self._original_ids.get(target, target)
        if target in ids:
            self.undone.update(ids[ids.index(target) :])

    def _fold_compaction(self, ids: list[str]) -> None:
        """Take out what a compaction adds: a summary as a prompt, a fixed reply, and copies of messages."""
        texts = [_shown_text(self.records[record_id]) for record_id in ids]
        for index, text in enumerate(texts[:-1]):
            if text.startswith(_SNAPSHOT) or texts[index + 1] == _ACKNOWLEDGEMENT:
                self._note_compaction(ids[index])
                del self.records[ids[index]]
                del self.records[ids[index + 1]]
                self._drop_copies(ids[index + 2 :])
                return

    def _note_compaction(self, summary_id: str) -> None:
        ids = ["", *self.records]
        follows = ids[ids.index(summary_id, 1) - 1]
        self.compactions.setdefault(summary_id, _Compaction(self.records[summary_id], follows))

    def _drop_copies(self, copies: list[str]) -> None:
        """Delete the records that a compaction copied from earlier ones, and remember their originals."""
        earlier = [other for other in self.records if other not in copies and other not in self.undone]
        for copy in reversed(copies):
            text = self._sent_text(copy)
            matches = [
                index for index, other in enumerate(earlier) if text and self._sent_text(other) == text
            ]
            if matches:
                self._original_ids[copy] = earlier[matches[-1]]
                del earlier[matches[-1] :]
                del self.records[copy]

    def _sent_text(self, record_id: str) -> str:
        """What the model was sent, which is all that a copy has."""
        return text_of(self.records[record_id].content).strip()


def _replay_log(path: str, report: Report) -> _ChatLog:
    """Read a log, or the single document that older versions wrote."""
    log = _ChatLog()
    if path.endswith(".jsonl"):
        for change in read_lines(path, ANY_OBJECT, report):
            log.apply(change, report)
    else:
        log.apply(read_document(path, ANY_OBJECT), report)
    return log


def _shown_text(record: wire.Record) -> str:
    """The message as the user saw it."""
    return text_of(record.display_content or record.content).strip()


# Finding the workspace.


def _workspace_of(project: Path, log: _ChatLog) -> str | None:
    """Find the folder that a chat ran in, which none of its records says.

    It is the one that `tmp/<project>` stands for: from a file that names it, or else by its hash.
    """
    marker = project / ".project_root"
    if marker.is_file():
        return absolute_path(marker.read_text(encoding="utf-8-sig").strip())

    project_names = _project_names(project.parents[1] / "projects.json")
    paths = [_called_path(call) for record in log.records.values() for call in record.tool_calls]
    candidates = list(project_names)
    for path in paths:
        candidates += map(str, PurePosixPath(path.resolved or path.asked).parents)
    project_hash = log.header.project_hash or project.name
    for folder in candidates:
        if project_names.get(folder) == project.name or sha256(folder.encode()).hexdigest() == project_hash:
            return absolute_path(folder)

    for path in paths:
        if path.resolved and path.resolved.endswith(f"/{path.asked}"):
            return path.resolved.removesuffix(f"/{path.asked}")
    return None


def _project_names(index: Path) -> Fields:
    """The name under `tmp` of each folder that Gemini CLI has run in."""
    if not index.is_file():
        return {}
    return fields_at(fields_at(index.read_bytes()), "projects")


def _called_path(call: wire.ToolCall) -> _CalledPath:
    changed = fit(call.result_display, wire.ChangedFile)
    return _CalledPath(text_at(call.args, "file_path"), absolute_path(changed.file_path))


# Turning records into messages.


def _log_messages(log: _ChatLog, workspace: str | None, report: Report) -> list[Message]:
    """Every message of the chat, with those that were rewound marked as undone."""
    summaries = defaultdict(list)
    for summary, follows in log.compactions.values():
        summaries[follows].append(Message("notice", _shown_text(summary), instant(summary.timestamp)))
    drafts = PlanDrafts()
    messages = summaries.pop("", [])
    for record_id, record in log.records.items():
        said = list(_record_messages(record, workspace, drafts, report))
        if record.tokens:
            note_tokens(said, _tokens(record.tokens))
        for message in (*said, *summaries.get(record_id, ())):
            message.undone = record_id in log.undone
            messages.append(message)
    return messages


def _tokens(usage: wire.Usage) -> Tokens:
    return Tokens(usage.input - usage.cached + usage.tool, usage.output + usage.thoughts, usage.cached)


def _record_messages(
    record: wire.Record, workspace: str | None, drafts: PlanDrafts, report: Report
) -> Iterator[Message]:
    if record.type == "user":
        yield from _prompt_messages(record)
    elif record.type == "gemini":
        yield from _response_messages(record, workspace, drafts)
    elif record.type not in _STATUS_LINES:
        report.skip(UNKNOWN_TYPE)


def _prompt_messages(record: wire.Record) -> Iterator[Message]:
    """Give what the person said in a `user` record. Such records also hold results and added context."""
    text = _shown_text(record)
    if text.startswith("<session_context>"):
        return
    text = without(text, "hook_context")
    if text.startswith(_STEERING_OPENINGS):
        text = inside(text, "user_input") or text
    if not text and _is_image(record):
        text = IMAGE
    if text:
        yield prompt(text, instant(record.timestamp), is_typed=not _is_automatic(record))


def _is_automatic(record: wire.Record) -> bool:
    """Whether Gemini CLI wrote the prompt itself.

    Only what was sent tells: a prompt to go on is shown with the words of the user's last one.
    """
    sent = without(text_of(record.content), "hook_context")
    return sent in ("Please continue.", "?") or sent.startswith(_FIXED_OPENINGS)


def _is_image(record: wire.Record) -> bool:
    parts = list_at(record.content)
    if any(at(part, "functionResponse") for part in parts):
        return False  # a tool read it
    return any(text_at(part, "inlineData", "mimeType").startswith("image/") for part in parts)


def _response_messages(record: wire.Record, workspace: str | None, drafts: PlanDrafts) -> Iterator[Message]:
    time = instant(record.timestamp)
    thoughts = [f"{thought.subject}: {thought.description}" for thought in record.thoughts]
    if thoughts:
        yield Message("thinking", "\n".join(thoughts), time)
    text = _shown_text(record)
    if text:
        yield Message("assistant", text, time)
    for tool_call in record.tool_calls:
        if tool_call.name == "ask_user":
            yield from _question_messages(tool_call, time)
        elif tool_call.name == "exit_plan_mode":
            yield from _plan_messages(tool_call, drafts, time)
        else:
            yield _tool_message(tool_call, workspace, drafts, time)


def _question_messages(tool_call: wire.ToolCall, time: datetime | None) -> Iterator[Message]:
    questions = questions_in(fields_at(tool_call.args))
    by_position = fields_at(_output_of(tool_call)).get("answers")
    answers = [text_at(by_position, str(position)) for position in range(len(questions))]
    return exchange(tool_call.name, questions, answers, time, instant(tool_call.timestamp))


def _plan_messages(tool_call: wire.ToolCall, drafts: PlanDrafts, time: datetime | None) -> Iterator[Message]:
    path = first_text(fields_at(tool_call.args), ("plan_filename", "plan_path"))
    file_name = PureWindowsPath(path).name  # it splits at either kind of slash
    call = Call(tool_call.name, drafts.plan(f"/{file_name}", fallback=path), time)
    verdict = text_at(tool_call.result_display)
    ended_at = instant(tool_call.timestamp)
    failed = not verdict.startswith("Plan approved")
    yield call.finish(failed=failed, refused=verdict.startswith(_PLAN_FEEDBACK), time=ended_at)
    if verdict.startswith(_PLAN_FEEDBACK):
        yield from answer(tool_call.name, verdict.removeprefix(_PLAN_FEEDBACK), ended_at)


def _tool_message(
    tool_call: wire.ToolCall, workspace: str | None, drafts: PlanDrafts, time: datetime | None
) -> Message:
    changed = fit(tool_call.result_display, wire.ChangedFile)
    arguments = dict(fields_at(tool_call.args))
    if changed.file_path:
        arguments["file_path"] = changed.file_path

    call = Call.of(_TOOLS, tool_call.name, arguments, workspace, time)
    failed = tool_call.status != "success"
    message = call.finish(_output_of(tool_call), failed=failed, time=instant(tool_call.timestamp))
    drafts.note(call)
    if message.edits and changed.file_diff:
        asked = message.edits[0]
        message.edits = [edit_from_diff(asked.path, changed.file_diff, asked.action)]
    return message


def _output_of(tool_call: wire.ToolCall) -> str:
    """What the tool gave, without what hooks added and the tags that warn the model of it."""
    responses = [result.function_response.response for result in tool_call.result]
    output = "\n".join(response.output or response.error for response in responses)
    if "<hook_context>" in output:
        output = without(output, "hook_context")
    if output.startswith("<untrusted_context>"):
        output = inside(output, "untrusted_context") or ""
    return output.removeprefix("Output: ")
