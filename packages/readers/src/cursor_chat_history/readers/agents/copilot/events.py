"""Reading Copilot's event logs: `~/.copilot/session-state/<id>/events.jsonl`, and VS Code's transcripts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec

from cursor_chat_history.readers.agents.copilot import wire
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.editor_windows import window_folders
from cursor_chat_history.readers.formats.files import (
    UNKNOWN_TYPE,
    Report,
    SourceFile,
    absolute_path,
    fingerprint,
)
from cursor_chat_history.readers.formats.json_records import fit, instant, read_lines, text_at
from cursor_chat_history.readers.messages import IMAGE, note_tokens, prompt
from cursor_chat_history.readers.tools import (
    Call,
    EditTool,
    PlanDrafts,
    Tools,
    answer,
    arguments_of,
    delegates,
    exchange,
    patches,
    questions_in,
    reads,
    runs,
)
from cursor_chat_history.store import Message, Tokens, Transcript

_EVENT = msgspec.json.Decoder(wire.Event)

_TOOLS: Tools = {
    "create": EditTool(whole="file_text"),
    "edit": EditTool("old_str", "new_str"),
    "create_file": EditTool(whole="content"),
    "replace_string_in_file": EditTool("oldString", "newString"),
    "insert_edit_into_file": EditTool(new="code"),
    "apply_patch": patches,
    "view": reads,
    "read_file": reads,
    "bash": runs,
    "powershell": runs,
    "run_in_terminal": runs,
    "task": delegates,
}
_QUESTION_TOOLS = ("ask_user", "vscode_askQuestions")
_ANSWER_OPENINGS = ("User selected: ", "User responded: ")
_FIXED_OPENINGS = ("<system_notification>", "<skill-context", "[Terminal ")
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# The families of events that Copilot's SDK declares. Those that hold what was said are picked out first.
_BOOKKEEPING = frozenset({
    "abort", "assistant", "auto_mode_switch", "capabilities", "command", "commands", "elicitation",
    "exit_plan_mode", "external_tool", "factory", "hook", "mcp", "mcp_app", "model", "pending_messages",
    "permission", "sampling", "session", "session_limits_exhausted", "skill", "subagent", "system", "tool",
    "tool_search", "ui", "user_input",
})  # fmt: skip


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each session."""
    # Of a session that is in two folders, the newer copy sorts last, and so wins.
    sessions = {_session_id(file): file for file in sorted(files, key=lambda file: file.modified_ns)}
    for session_id, file in sessions.items():
        conversation_id = f"copilot:{session_id}"
        yield Job(conversation_id, fingerprint([file]), file.path, partial(_load, conversation_id, file.path))


def _session_id(file: SourceFile) -> str:
    path = Path(file.path)
    return path.parent.name if path.name == "events.jsonl" else path.stem


def _load(conversation_id: str, path: str, report: Report) -> Transcript | None:
    # A transcript that VS Code wrote is in the storage of its window.
    workspace = next(iter(window_folders(Path(path).parents[2])), None)
    transcript = Transcript(conversation_id, "copilot", [], workspace=workspace)
    builder = _TranscriptBuilder(transcript)
    for event in read_lines(path, _EVENT, report):
        builder.add(event, report)
    return transcript if transcript.messages else None


class _TranscriptBuilder:
    """Fills in a transcript from a session's events, one at a time."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._calls: dict[str, Call] = {}
        self._questions: dict[str, str] = {}
        """The tool of each call that waits for an answer."""
        self._drafts = PlanDrafts()
        self._usage: dict[str | None, list[Tokens]] = defaultdict(list)
        """Tokens by subagent. They are written before the messages they paid for, and wait for the first."""
        self._has_usage_records = False

    def add(self, event: wire.Event, report: Report) -> None:
        match event.type:
            case "session.start":
                self._start_session(event)
            case "user.message":
                self._add_prompt(event)
            case "assistant.message":
                self._add_reply(event)
            case "tool.execution_start":
                self._start_call(event)
            case "tool.execution_complete":
                self._finish_call(event)
            case "permission.completed":
                self._add_refusal_reason(event)
            case "session.compaction_complete":
                self._add_summary(event)
            case "session.usage_record":
                self._has_usage_records = True
                self._usage[event.agent_id].append(_tokens(fit(event.data, wire.UsageRecord).usage))
            case other if other.partition(".")[0] not in _BOOKKEEPING:
                report.skip(UNKNOWN_TYPE)

    def _add_messages(self, event: wire.Event, messages: Iterable[Message]) -> None:
        for message in messages:
            if not (message.text or message.tool):
                continue
            message.subagent = event.agent_id
            self._transcript.messages.append(message)
            if message.role in ("assistant", "tool"):
                for tokens in self._usage.pop(event.agent_id, ()):
                    note_tokens([message], tokens)

    def _start_session(self, event: wire.Event) -> None:
        context = fit(event.data, wire.SessionStart).context
        self._transcript.workspace = absolute_path(context.cwd) or self._transcript.workspace
        self._transcript.branch = context.branch or None
        self._transcript.created_at = instant(event.timestamp)

    def _add_prompt(self, event: wire.Event) -> None:
        said = fit(event.data, wire.Prompt)
        text = said.content.strip()
        if not text and any(map(_is_image, said.attachments)):
            text = IMAGE
        is_automatic = (
            event.agent_id  # a subagent's prompt was written by its parent
            or said.source not in ("", "user")
            or said.is_autopilot_continuation
            or text.startswith(_FIXED_OPENINGS)
        )
        self._add_messages(event, [prompt(text, instant(event.timestamp), is_typed=not is_automatic)])
        self._transcript.finished = False

    def _add_reply(self, event: wire.Event) -> None:
        said = fit(event.data, wire.Reply)
        if not self._has_usage_records:  # older versions count only the output of each call
            self._usage[event.agent_id].append(Tokens(output=said.output_tokens))
        self._add_messages(event, [Message("assistant", said.content.strip(), instant(event.timestamp))])
        self._transcript.model = said.model or self._transcript.model
        self._transcript.finished = not (event.agent_id or said.tool_requests)

    def _add_summary(self, event: wire.Event) -> None:
        compaction = fit(event.data, wire.Compaction)
        summary = Message("notice", compaction.summary_content.strip(), instant(event.timestamp))
        note_tokens([summary], _tokens(compaction.compaction_tokens_used))
        self._add_messages(event, [summary])

    def _start_call(self, event: wire.Event) -> None:
        start = fit(event.data, wire.ToolStart)
        name = start.tool_name
        arguments = arguments_of(start.arguments)
        time = instant(event.timestamp)
        if name in _QUESTION_TOOLS:
            self._questions[start.tool_call_id] = name
            self._add_messages(event, exchange(name, questions_in(arguments), asked_at=time))
            return
        if name == "exit_plan_mode":
            call = Call(name, self._drafts.plan("/plan.md", fallback=text_at(arguments, "summary")), time)
        else:
            call = Call.of(_TOOLS, name, arguments, self._transcript.workspace, time)
        self._calls[start.tool_call_id] = call
        self._add_messages(event, [call.message])

    def _finish_call(self, event: wire.Event) -> None:
        end = fit(event.data, wire.ToolEnd)
        time = instant(event.timestamp)
        output = end.result.content or end.error.message
        call = self._calls.pop(end.tool_call_id, None)
        if call:
            call.finish(output, failed=not end.success, time=time)
            self._drafts.note(call)
        asking_tool = self._questions.pop(end.tool_call_id, None)
        if asking_tool and output.startswith(_ANSWER_OPENINGS):
            self._add_messages(event, answer(asking_tool, output.partition(": ")[2], time))

    def _add_refusal_reason(self, event: wire.Event) -> None:
        """Add what the user said when they refused a call."""
        permission = fit(event.data, wire.Permission)
        if permission.result.kind == "denied-interactively-by-user":
            call = self._calls.get(permission.tool_call_id)
            if call:
                call.finish(refused=True)
            tool = call.message.tool if call else None
            self._add_messages(
                event, answer(tool or "permission", permission.result.feedback, instant(event.timestamp))
            )


def _tokens(usage: wire.Usage) -> Tokens:
    return Tokens(usage.input_tokens - usage.cache_read_tokens, usage.output_tokens, usage.cache_read_tokens)


def _is_image(attachment: wire.Attachment) -> bool:
    return attachment.mime_type.startswith("image/") or attachment.path.lower().endswith(_IMAGE_SUFFIXES)
