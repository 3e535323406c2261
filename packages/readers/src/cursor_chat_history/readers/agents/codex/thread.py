"""One Codex thread, in either dialect of events."""

from collections.abc import Callable
from datetime import datetime
from itertools import dropwhile

import msgspec

from cursor_chat_history.readers.agents.codex.calls import Calls
from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, text_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Role, Transcript

_INJECTED = (
    *("<environment_context>", "# AGENTS.md", "<user_instructions>", "<turn_aborted>", "<skill>"),
    *("<subagent_notification>", "<user_shell_command>"),
)
_IDE_REQUEST = "## My request for Codex:"
_SPEAKERS: dict[str, Role] = {
    "user_message": "user",
    "agent_message": "assistant",
    "agent_reasoning": "thinking",
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "Reasoning": "thinking",
    "Plan": "assistant",
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_BOOKKEEPING = ("compacted", "world_state", "inter_agent_communication_metadata", "reasoning")


class Line(msgspec.Struct):
    type: str
    payload: dict[str, object]
    timestamp: object = None
    ordinal: object = None


class Thread:
    def __init__(self, thread_id: str, is_replayed: Callable[[str], bool], report: Report) -> None:
        self._transcript = Transcript(f"codex:{thread_id}", "codex", [])
        self._is_replayed, self._report = is_replayed, report
        self._messages: list[Message] = []
        self._repeats: set[int] = set()
        self._calls = Calls()
        self._cwd: str | None = None
        self._replaying = False
        self._thread_id = thread_id
        self._ordinal: int | None = None
        self._ordinals: dict[int, int] = {}

    def add(self, line: Line) -> None:
        payload, time = line.payload, instant(line.timestamp)
        self._ordinal = line.ordinal if isinstance(line.ordinal, int) else None
        if line.type == "session_meta" and payload.get("id") == self._thread_id:
            self._cut_at(at(payload, "history_base", "end_ordinal_exclusive"))
        if turn := text_at(payload, "turn_id"):
            self._replaying = self._is_replayed(turn)
        if line.type in ("session_meta", "turn_context"):
            self._note_place(payload, line.type)
        elif self._replaying or line.type in _BOOKKEEPING:
            return
        elif line.type == "event_msg":
            self._add_event(
                fields_at(payload, "item") if payload.get("type") == "item_completed" else payload, time
            )
        elif line.type == "response_item":
            self._add_item(payload, time)
        else:
            self._report.skip(UNKNOWN_TYPE)

    def transcript(self) -> Transcript:
        """The model's items repeat what the events say, among injected text, so they are only a fallback."""
        told = {message.role for message in self._messages if id(message) not in self._repeats}
        self._transcript.messages = [
            m for m in self._messages if id(m) not in self._repeats or m.role not in told
        ]
        return self._transcript

    def _note_place(self, payload: Fields, kind: str) -> None:
        transcript = self._transcript
        if kind == "session_meta" and transcript.workspace:
            return  # the parent's, replayed into a fork
        self._cwd = absolute_path(text_at(payload, "cwd")) or self._cwd
        transcript.workspace = transcript.workspace or self._cwd
        if self._cwd and self._cwd not in transcript.other_projects:
            transcript.other_projects = [*transcript.other_projects, self._cwd]
        transcript.branch = transcript.branch or text_at(payload, "git", "branch") or None
        transcript.model = text_at(payload, "model") or transcript.model

    def _add_event(self, event: Fields, time: datetime | None) -> None:
        kind = text_at(event, "type")
        if kind in _SPEAKERS:
            text = text_of(
                event.get("message") or event.get("text") or event.get("content") or event.get("summary_text")
            )
            self._say(_SPEAKERS[kind], text, time)
        elif kind in ("patch_apply_end", "FileChange"):
            self._keep(self._calls.changed_files(event, self._cwd, time))
        elif kind in ("exec_command_end", "CommandExecution"):
            self._keep(self._calls.ran_command(event, self._cwd, time))
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            self._transcript.finished = kind != "task_started"
        elif kind == "thread_name_updated":
            self._transcript.title = text_at(event, "thread_name") or None
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))

    def _add_item(self, item: Fields, time: datetime | None) -> None:
        kind, role = item.get("type"), item.get("role")
        if kind in _CALLS:
            self._keep(self._calls.begin(item, self._cwd, time))
        elif kind in _RESULTS:
            self._calls.answer(item, time)
        elif kind == "message" and role in ("user", "assistant"):
            said = self._say("user" if role == "user" else "assistant", text_of(item.get("content")), time)
            self._repeats |= {id(said)} if said else set()

    def _say(self, role: Role, text: str, time: datetime | None) -> Message | None:
        text = (text.rpartition(_IDE_REQUEST)[2] if role == "user" else text).strip()
        return self._keep(Message(role, text, time)) if text and not text.startswith(_INJECTED) else None

    def _keep(self, message: Message | None) -> Message | None:
        if message:
            self._messages.append(message)
            if self._ordinal is not None:
                self._ordinals[id(message)] = self._ordinal
        return message

    def _cut_at(self, end: object) -> None:
        """A rewind goes on in a new file, which says where the history before it now ends."""
        if isinstance(end, int):
            for message in self._messages:
                message.undone |= self._ordinals.get(id(message), -1) >= end

    def _roll_back(self, turns: object) -> None:
        prompts = [m for m in self.transcript().messages if m.role == "user" and not m.undone]
        if isinstance(turns, int) and turns > 0 and prompts:
            first = prompts[max(0, len(prompts) - turns)]
            for message in dropwhile(lambda message: message is not first, self._messages):
                message.undone = True
