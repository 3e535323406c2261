"""The messages of a session's main thread and of its subagents."""

from collections import defaultdict
from datetime import datetime

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.calls import TOOLS, add_details
from cursor_chat_history.readers.agents.claude_code.prompts import is_from_person, typed_text
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import decoded, fields_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.readers.transcripts.tool_calls import Call
from cursor_chat_history.store import Message, Role, Touch

MAIN = ""
"""The main thread's name. A subagent's is its id."""

_REPLY_ROLES: dict[str, Role] = {"text": "assistant", "thinking": "thinking", "redacted_thinking": "thinking"}


class Threads:
    def __init__(self, report: Report) -> None:
        self.own: list[Message] = []
        self.subagents: dict[str, list[Message]] = defaultdict(list)
        self.has_result_without_call = False
        self._report = report
        self._unanswered: dict[str, Call] = {}

    def add(self, record: wire.Record, thread: str, cwd: str | None) -> None:
        """Take a record of type `user`, `assistant` or `attachment`."""
        time = instant(record.timestamp)
        if record.type == "attachment":
            attachment = fit(fields_at(record.attachment), wire.Attachment)
            _add_attachment(self._messages_of(thread), attachment, cwd, time)
        elif record.message is None:
            self._report.skip("message with no content")
        elif record.type == "assistant":
            self._add_reply(self._messages_of(thread), record.message.blocks, cwd, time)
        else:
            blocks = record.message.blocks
            self._finish_calls(blocks, record.tool_use_result, time)
            if not record.is_compact_summary and not record.is_meta and is_from_person(record):
                _add_prompt(self._messages_of(thread), blocks, time)

    def _messages_of(self, thread: str) -> list[Message]:
        return self.own if thread == MAIN else self.subagents[thread]

    def _add_reply(
        self, messages: list[Message], blocks: list[wire.Block], cwd: str | None, time: datetime | None
    ) -> None:
        for block in blocks:
            if block.type == "tool_use":
                call = Call.of(TOOLS, block.name, fields_at(block.input), cwd, time)
                self._unanswered[block.id] = call
                messages.append(call.message)
            elif block.type in _REPLY_ROLES:
                text = (block.text or block.thinking).strip()
                if text:
                    messages.append(Message(_REPLY_ROLES[block.type], text, time))
            else:
                self._report.skip(UNKNOWN_TYPE)

    def _finish_calls(self, blocks: list[wire.Block], details: object, time: datetime | None) -> None:
        for block in blocks:
            if block.type != "tool_result":
                continue
            call = self._unanswered.pop(block.tool_use_id, None)
            if call is None:
                self.has_result_without_call = True
                continue
            failed = bool(block.is_error)
            output = ""
            if failed or call.keeps_output:  # the others are large, and not worth decoding
                output = text_of(decoded(block.content))
            add_details(call.finish(output, failed=failed, time=time), details)


def _add_prompt(messages: list[Message], blocks: list[wire.Block], time: datetime | None) -> None:
    typed = (typed_text(block.text) for block in blocks if block.type == "text")
    text = "\n".join(filter(None, typed))
    if text:
        messages.append(Message("user", text, time))


def _add_attachment(
    messages: list[Message], attachment: wire.Attachment, cwd: str | None, time: datetime | None
) -> None:
    if attachment.type == "queued_command" and attachment.command_mode == "prompt":  # typed during a turn
        text = typed_text(text_of(attachment.prompt))
        if text:
            messages.append(Message("user", text, time))
    elif attachment.type == "file" and messages and messages[-1].role == "user":
        path = absolute_path(attachment.filename, cwd)
        if path:
            messages[-1].touches = [*messages[-1].touches, Touch(path, "attached")]
