"""One Codex thread, in either dialect of events, reduced to a transcript."""

from collections.abc import Iterable
from datetime import datetime

from cursor_chat_history.readers.agents.codex import speech, wire
from cursor_chat_history.readers.agents.codex.calls import Calls
from cursor_chat_history.readers.agents.codex.copies import Copies
from cursor_chat_history.readers.agents.codex.entries import Entries, Entry
from cursor_chat_history.readers.agents.codex.rollouts import Origin
from cursor_chat_history.readers.agents.codex.usage import RunningTotal
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, text_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Role, Transcript

_EVENT_SPEAKERS: dict[str, Role] = {
    "user_message": "user",
    "agent_message": "assistant",
    "agent_reasoning": "thinking",
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "Reasoning": "thinking",
}
_ITEM_SPEAKERS: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_BOOKKEEPING = (
    "world_state",
    "inter_agent_communication_metadata",
    "reasoning",
    "token_usage_record",
    "timing_record",
    "realtime_item",
    "retained_context",
    "security_risk_score",
)


class Thread:
    """Takes a thread's lines in order. For a fork, `original` has those of the thread that it came from."""

    def __init__(self, origin: Origin, original: Iterable[wire.Line], report: Report) -> None:
        self._origin = origin
        self._copies = Copies(origin, original)
        self._report = report
        self._transcript = Transcript(f"codex:{origin.thread_id}", "codex", [])
        self._entries = Entries()
        self._calls = Calls()
        self._tokens = RunningTotal()
        self._cwd: str | None = None
        self._ordinal = -1

    def add(self, line: wire.Line) -> None:
        kind = text_at(line.payload, "type")
        self._ordinal = line.ordinal if isinstance(line.ordinal, int) else -1
        is_copy = self._copies.includes(line)
        if line.type == "session_meta":
            self._note_session(fit(line.payload, wire.SessionMeta))
        elif line.type == "turn_context":
            self._note_context(fit(line.payload, wire.Context))
        elif line.type == "event_msg" and kind == "token_count":
            tokens = self._tokens.advance(fit(line.payload, wire.TokenCount))
            if tokens and not is_copy:
                self._entries.add_tokens(tokens)
        elif is_copy or line.type in _BOOKKEEPING:
            return
        elif line.type == "event_msg" and kind == "item_completed":
            item = fields_at(line.payload, "item")
            self._add_event(text_at(item, "type"), item, instant(line.timestamp))
        elif line.type == "event_msg":
            self._add_event(kind, line.payload, instant(line.timestamp))
        elif line.type == "response_item":
            self._add_item(kind, line.payload, instant(line.timestamp))
        elif line.type == "compacted":
            self._add_summary(fit(line.payload, wire.Speech), instant(line.timestamp))
        elif line.type == "inter_agent_communication":
            self._keep(speech.between_agents(fit(line.payload, wire.ModelMessage), instant(line.timestamp)))
        else:
            self._report.skip(UNKNOWN_TYPE)

    def finish(self) -> Transcript:
        """Put the transcript together, once every line has been added."""
        self._transcript.messages = self._entries.finish()
        return self._transcript

    def _note_session(self, meta: wire.SessionMeta) -> None:
        # A rewind goes on in a new file, which says where the history before it now ends.
        end = meta.history_base.end_ordinal_exclusive
        if meta.id == self._origin.thread_id and end is not None:
            self._entries.undo_from(end)
        if not self._transcript.workspace:  # a later one may be the original's, replayed into a fork
            self._note_context(meta)

    def _note_context(self, context: wire.Context) -> None:
        transcript = self._transcript
        self._cwd = absolute_path(context.cwd) or self._cwd
        transcript.workspace = transcript.workspace or self._cwd
        if self._cwd and self._cwd not in transcript.other_projects:
            transcript.other_projects = [*transcript.other_projects, self._cwd]
        transcript.branch = transcript.branch or context.git.branch or None
        transcript.model = context.model or transcript.model

    def _add_event(self, kind: str, event: Fields, time: datetime | None) -> None:
        if kind in _EVENT_SPEAKERS:
            self._add_speech(_EVENT_SPEAKERS[kind], fit(event, wire.Speech), time)
        elif kind == "Plan":
            plan = text_of(fit(event, wire.Speech).text).strip()
            if plan:
                self._keep(Message("tool", plan, time, tool=kind, tool_kind="plan"), speaker="assistant")
        elif kind in ("patch_apply_end", "FileChange"):
            self._keep(self._calls.end_patch(fit(event, wire.PatchEnd), self._cwd, time))
        elif kind in ("exec_command_end", "CommandExecution"):
            self._keep(self._calls.end_command(fit(event, wire.CommandEnd), event, self._cwd, time))
        elif kind in ("mcp_tool_call_end", "McpToolCall"):
            invocation = fit(event.get("invocation", event), wire.McpInvocation)
            self._keep(self._calls.end_mcp_call(fit(event, wire.McpCallEnd), invocation, self._cwd, time))
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self._transcript.finished = kind != "task_started"
        elif kind == "thread_name_updated":
            self._transcript.title = fit(event, wire.ThreadRenamed).thread_name or None
        elif kind == "thread_rolled_back":
            self._entries.undo_turns(fit(event, wire.RolledBack).num_turns)

    def _add_speech(self, speaker: Role, said: wire.Speech, time: datetime | None) -> None:
        content = said.message or said.text or said.content or said.summary_text
        has_images = bool(said.images or said.local_images)
        self._keep(speech.spoken(speaker, content, time, has_images=has_images), speaker=speaker)

    def _add_summary(self, compacted: wire.Speech, time: datetime | None) -> None:
        summary = speech.compaction_summary(compacted)
        if summary:
            self._transcript.ai_summary = summary
            self._keep(Message("notice", summary, time))

    def _add_item(self, kind: str, item: Fields, time: datetime | None) -> None:
        if kind in _CALLS:
            call = fit(item, wire.ToolCall)
            # A custom tool has its `input` on the item itself.
            arguments = fields_at(call.arguments) or fields_at(call.action) or item
            self._keep(self._calls.begin(call, arguments, self._cwd, time))
        elif kind in _RESULTS:
            for message in self._calls.answer(fit(item, wire.ToolResult), time):
                self._keep(message)
        elif kind == "agent_message":
            self._keep(speech.between_agents(fit(item, wire.ModelMessage), time))
        elif kind == "message":
            said = fit(item, wire.ModelMessage)
            speaker = _ITEM_SPEAKERS.get(said.role)
            if speaker:
                self._keep(speech.spoken(speaker, said.content, time), speaker=speaker, is_fallback=True)

    def _keep(
        self, message: Message | None, *, speaker: Role | None = None, is_fallback: bool = False
    ) -> None:
        if message is None:
            return
        if message.role == "user":
            message.cwd = self._cwd
        if message.role == "user" and speaker and self._origin.is_started_by_codex:
            message.role = "notice"
        self._entries.add(Entry(message, self._ordinal, speaker, is_fallback))
