"""One Codex thread, in either dialect of events, reduced to a transcript."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.agents.codex.calls import Calls
from cursor_chat_history.readers.agents.codex.rollouts import Origin
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Role, Transcript

_INJECTED = (
    "<environment_context>",
    "# AGENTS.md",
    "<user_instructions>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<user_shell_command>",
)
_IDE_REQUEST = "## My request for Codex:"
_EVENT_SPEAKERS: dict[str, Role] = {
    "user_message": "user",
    "agent_message": "assistant",
    "agent_reasoning": "thinking",
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "Reasoning": "thinking",
    "Plan": "assistant",
}
_ITEM_SPEAKERS: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_BOOKKEEPING = ("compacted", "world_state", "inter_agent_communication_metadata", "reasoning")


class _Entry(NamedTuple):
    message: Message
    ordinal: int
    """The number of its line, or -1 in a version that numbers none."""
    is_fallback: bool
    """It is from the model's items, which repeat what the events say among injected text."""


class Thread:
    """Takes a thread's lines in order. For a fork, `original_turns` are those of the thread it came from."""

    def __init__(self, origin: Origin, original_turns: Collection[str], report: Report) -> None:
        self._origin = origin
        self._original_turns = original_turns
        self._report = report
        self._transcript = Transcript(f"codex:{origin.thread_id}", "codex", [])
        self._entries: list[_Entry] = []
        self._calls = Calls()
        self._cwd: str | None = None
        self._ordinal = -1
        self._is_replaying = False

    def add(self, line: wire.Line) -> None:
        payload = fit(line.payload, wire.Payload)
        self._ordinal = line.ordinal if isinstance(line.ordinal, int) else -1
        if payload.turn_id:
            self._is_replaying = self._is_replayed(payload.turn_id)
        if line.type == "session_meta":
            self._note_session(fit(line.payload, wire.SessionMeta))
        elif line.type == "turn_context":
            self._note_context(fit(line.payload, wire.Context))
        elif self._is_replaying or line.type in _BOOKKEEPING:
            return
        elif line.type == "event_msg" and payload.type == "item_completed":
            item = fields_at(line.payload, "item")
            self._add_event(fit(item, wire.Payload).type, item, instant(line.timestamp))
        elif line.type == "event_msg":
            self._add_event(payload.type, line.payload, instant(line.timestamp))
        elif line.type == "response_item":
            self._add_item(payload.type, line.payload, instant(line.timestamp))
        else:
            self._report.skip(UNKNOWN_TYPE)

    def transcript(self) -> Transcript:
        self._transcript.messages = self._messages()
        return self._transcript

    def _messages(self) -> list[Message]:
        """The messages so far. Fallbacks count only for a role that no event has spoken for."""
        roles_in_events = {entry.message.role for entry in self._entries if not entry.is_fallback}
        return [
            entry.message
            for entry in self._entries
            if not entry.is_fallback or entry.message.role not in roles_in_events
        ]

    def _is_replayed(self, turn_id: str) -> bool:
        """Whether a fork copied this turn from the thread that it came from."""
        if not self._origin.forked_from:
            return False
        return turn_id in self._original_turns or _is_older(turn_id, self._origin.thread_id)

    def _note_session(self, meta: wire.SessionMeta) -> None:
        # A rewind goes on in a new file, which says where the history before it now ends.
        end = meta.history_base.end_ordinal_exclusive
        if meta.id == self._origin.thread_id and end is not None:
            for entry in self._entries:
                if entry.ordinal >= end:
                    entry.message.undone = True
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
            speech = fit(event, wire.Speech)
            content = speech.message or speech.text or speech.content or speech.summary_text
            self._keep(_spoken(_EVENT_SPEAKERS[kind], content, time))
        elif kind in ("patch_apply_end", "FileChange"):
            self._keep(self._calls.end_patch(fit(event, wire.PatchEnd), self._cwd, time))
        elif kind in ("exec_command_end", "CommandExecution"):
            self._keep(self._calls.end_command(fit(event, wire.CommandEnd), event, self._cwd, time))
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self._transcript.finished = kind != "task_started"
        elif kind == "thread_name_updated":
            self._transcript.title = fit(event, wire.ThreadRenamed).thread_name or None
        elif kind == "thread_rolled_back":
            self._roll_back(fit(event, wire.RolledBack).num_turns)

    def _add_item(self, kind: str, item: Fields, time: datetime | None) -> None:
        if kind in _CALLS:
            call = fit(item, wire.ToolCall)
            # A custom tool has its `input` on the item itself.
            arguments = fields_at(call.arguments) or fields_at(call.action) or item
            self._keep(self._calls.begin(call, arguments, self._cwd, time))
        elif kind in _RESULTS:
            self._calls.answer(fit(item, wire.ToolResult), time)
        elif kind == "message":
            said = fit(item, wire.ModelMessage)
            if said.role in _ITEM_SPEAKERS:
                self._keep(_spoken(_ITEM_SPEAKERS[said.role], said.content, time), is_fallback=True)

    def _keep(self, message: Message | None, *, is_fallback: bool = False) -> None:
        if message:
            self._entries.append(_Entry(message, self._ordinal, is_fallback))

    def _roll_back(self, turns: int) -> None:
        prompts = [message for message in self._messages() if message.role == "user" and not message.undone]
        if turns <= 0 or not prompts:
            return
        first_undone = prompts[-turns:][0]
        for entry in reversed(self._entries):
            entry.message.undone = True
            if entry.message is first_undone:
                break


def _spoken(role: Role, content: object, time: datetime | None) -> Message | None:
    """A message, unless it is empty or Codex injected it."""
    text = text_of(content)
    if role == "user":
        text = text.rpartition(_IDE_REQUEST)[2]
    text = text.strip()
    if not text or text.startswith(_INJECTED):
        return None
    return Message(role, text, time)


def _is_older(turn_id: str, thread_id: str) -> bool:
    """Compare two UUIDs of version 7, which begin with their time. False for any others."""
    are_version_7 = turn_id[14:15] == thread_id[14:15] == "7"
    return are_version_7 and turn_id[:13] < thread_id[:13]
