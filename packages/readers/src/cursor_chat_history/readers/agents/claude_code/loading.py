"""Reading a session's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.backups import add_tracked_changes
from cursor_chat_history.readers.agents.claude_code.conversation import Conversation
from cursor_chat_history.readers.agents.claude_code.threads import MAIN
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.store import Transcript


@dataclass(frozen=True)
class SessionLoader:
    session_id: str
    files: Sequence[SourceFile]

    @property
    def conversation_id(self) -> str:
        return f"claude-code:{self.session_id}"

    def __call__(self, report: Report) -> Transcript | None:
        conversation = Conversation(self.conversation_id, report)
        for file in sorted(self.files, key=lambda file: (self._thread_of(file) != MAIN, file.path)):
            thread = self._thread_of(file)
            for record in read_lines(file.path, wire.RECORD, report):
                conversation.add(record, thread)
        for subagent in conversation.only_relayed():
            for record in conversation.relayed[subagent]:
                conversation.add(record, subagent)
        transcript = conversation.finish()
        if not transcript.messages:
            return None
        add_tracked_changes(transcript.messages, conversation.backups, transcript.workspace)
        transcript.updated_at = max(file.modified_at for file in self.files)
        return transcript

    def _thread_of(self, file: SourceFile) -> str:
        name = Path(file.path).stem
        return MAIN if name == self.session_id else name.removeprefix("agent-")
