"""Reading a session's files, whole or from a resume point."""

from collections.abc import Collection, Sequence
from pathlib import Path

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.backups import add_tracked_changes
from cursor_chat_history.readers.agents.claude_code.resuming import (
    Point,
    files_checksum,
    follows_cleanly,
    point_at_last_prompt,
)
from cursor_chat_history.readers.agents.claude_code.scanning import Scan
from cursor_chat_history.readers.contract import Reading, ResumableLoader
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.growing_file import open_growing
from cursor_chat_history.readers.formats.json_records import read_lines
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.resume_points import checksum, decode_point, encode_point
from cursor_chat_history.store import Transcript


class SessionLoader(ResumableLoader):
    def __init__(self, session_id: str, files: Sequence[SourceFile]) -> None:
        self.conversation_id = f"claude-code:{session_id}"
        self._updated_at = max(file.modified_at for file in files)
        self._main_files: list[SourceFile] = []  # several if the session is in several projects' folders
        self._subagent_files: dict[str, list[SourceFile]] = {}
        for file in sorted(files):
            name = Path(file.path).stem
            if name == session_id:
                self._main_files.append(file)
            else:
                self._subagent_files.setdefault(name.removeprefix("agent-"), []).append(file)

    def read_whole(self, report: Report) -> Reading:
        scan = Scan(self.conversation_id, report)
        for source in self._main_files:
            with open_growing(source.path) as file:
                scan.add_main_file(file)
        transcript = self._finish(scan, report)
        if not transcript.messages:
            return Reading(None)
        began = transcript.messages[0].time
        if began is None:
            return Reading(transcript)
        add_tracked_changes(transcript.messages, scan.conversation.backups, transcript.workspace, began)
        return Reading(transcript, self._next_point(scan, Point(began)))

    def read_from(self, resume_point: str, report: Report) -> Reading | None:
        point = decode_point(resume_point, Point, self.conversation_id)
        if point is None or len(self._main_files) != 1:
            return None
        if files_checksum(self._subagent_files, point.subagents) != point.subagent_files:
            return None
        report.skipped.update(point.skipped)
        scan = Scan(self.conversation_id, report)
        with open_growing(self._main_files[0].path) as file:
            if not file.begins_with(point.main_file):
                return None
            scan.recall(file, point.workspace_offset, point.snapshot_offset)
            file.go_to(point.before_prompt)
            scan.add_main_file(file)
        transcript = self._finish(scan, report, leaving_out=point.subagents)
        if not follows_cleanly(scan, point):
            return None
        transcript.continues = True
        transcript.title = None
        next_point = self._next_point(scan, point)
        return Reading(transcript, next_point, point.message_count, point.has_subagent_messages)

    def _finish(self, scan: Scan, report: Report, leaving_out: Collection[int] = ()) -> Transcript:
        """Add the subagents to a scan of the main file, but for those with these checksums."""
        for name, files in self._subagent_files.items():
            if checksum(name) not in leaving_out:
                for file in files:
                    scan.add_subagent(name, read_lines(file.path, wire.RECORD, report))
        conversation = scan.conversation
        for name in conversation.only_relayed():
            scan.add_subagent(name, conversation.relayed[name])
        transcript = conversation.finish()
        transcript.updated_at = self._updated_at
        return transcript

    def _next_point(self, scan: Scan, start: Point) -> str | None:
        if len(self._main_files) != 1:
            return None
        point = point_at_last_prompt(scan, start, self._subagent_files)
        return encode_point(point, self.conversation_id) if point else None
