"""Cursor's editor: every chat of every project, in one database that may be tens of gigabytes."""

import os
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from zlib import crc32

import msgspec

from cursor_chat_history.readers.agents.cursor import places
from cursor_chat_history.readers.agents.cursor.bubbles import BUBBLE, Bubble
from cursor_chat_history.readers.agents.cursor.composers import inline_bubbles, transcript_of
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.agents.cursor.workspaces import Workspaces, source_repository
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.files import SourceFile
from cursor_chat_history.readers.formats.json_records import MAX_RECORD_BYTES, parse_or_skip
from cursor_chat_history.readers.formats.loose_json import Fields, at, decoded, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.readers.formats.sqlite_files import database_files, each_database
from cursor_chat_history.readers.transcripts.subagents import descendants, with_subagents
from cursor_chat_history.store import Transcript

_BRANCH = re.compile(r"On branch (\S+)")
_RECENT_MS = 86_400_000
# Cursor updates a running turn's bubbles in place, which moves no row number, so the last ones are hashed.
_HASHED_WHEN_RECENT, _HASHED_OTHERWISE = 50, 2


class _Outline(msgspec.Struct, rename="camel"):
    last_updated_at: object = None
    header_log: object = None
    subagent_info: object = None
    subagent_composer_ids: object = None
    sub_composer_ids: object = None


_OUTLINE = msgspec.json.Decoder(_Outline)


class _Chats:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._database = path, Database(connection)
        self._workspaces = Workspaces(self._database, places.workspace_storage(path))

    def jobs(self, report: Report) -> Iterator[Job]:
        if "cursorDiskKV" not in self._database.tables:
            if self._database.tables and "ItemTable" not in self._database.tables:
                raise UnreadableSourceError("unknown layout: it has no cursorDiskKV table")
            return
        fingerprints: dict[str, str] = {}
        parents: dict[str, str] = {}
        for composer_id, value in self._database.under("composerData"):
            if value and (outline := parse_or_skip(value, _OUTLINE, report)):
                fingerprints[composer_id] = self._fingerprint(composer_id, value, outline)
                children = list_at(outline.subagent_composer_ids) + list_at(outline.sub_composer_ids)
                parents |= dict.fromkeys(map(text_at, children), composer_id)
                if parent := text_at(outline.subagent_info, "parentComposerId"):
                    parents[composer_id] = parent
        if (
            not fingerprints
            and self._database.row_numbers("bubbleId")
            and not self._database.row_numbers("composerData")
        ):
            raise UnreadableSourceError("unknown layout: it has messages but no composerData rows")
        for composer_id, subagents in descendants(fingerprints, parents).items():
            whole = " ".join(fingerprints[part] for part in (composer_id, *subagents))
            yield Job(
                composer_id,
                whole,
                f"{self._path} ({composer_id})",
                partial(self._load, composer_id, subagents),
            )

    def _fingerprint(self, composer_id: str, value: bytes, outline: _Outline) -> str:
        rows = self._database.row_numbers(f"bubbleId:{composer_id}")
        updated = outline.last_updated_at
        is_recent = isinstance(updated, int | float) and updated > time.time() * 1000 - _RECENT_MS
        parts = self._database.values_at(rows[-(_HASHED_WHEN_RECENT if is_recent else _HASHED_OTHERWISE) :])
        if outline.header_log:
            parts += [page or b"" for _, page in self._database.under(f"composerConvHeaders:{composer_id}")]
        checksum = crc32(value)
        for part in parts:
            checksum = crc32(part, checksum)
        return f"{len(rows)}:{sum(rows)}:{checksum:x}"

    def _load(self, composer_id: str, subagents: list[str], report: Report) -> Transcript | None:
        transcript = self._one(composer_id, [], report)
        folders = [transcript.workspace] if transcript.workspace else []
        threads = {child: self._one(child, folders, report).messages for child in subagents}
        transcript.messages = with_subagents(transcript.messages, threads)
        return transcript if transcript.messages else None

    def _one(self, composer_id: str, parent_folders: list[str], report: Report) -> Transcript:
        composer = fields_at(self._database.value(f"composerData:{composer_id}"))
        header = self._workspaces.header(composer_id)
        folders = self._workspaces.folders(composer_id, composer, header) or parent_folders
        bubbles = self._bubbles(composer_id, composer, report)
        transcript = transcript_of(composer_id, composer, bubbles, folders, self._stored_text)
        transcript.title = transcript.title or text_at(header, "name") or None
        transcript.project_root = source_repository(header)
        if transcript.messages and not transcript.branch:
            status = _BRANCH.match(text_at(self._workspaces.request_context(composer_id), "gitStatusRaw"))
            transcript.branch = status[1] if status else None
        return transcript

    def _stored_text(self, key: str) -> bytes | None:
        text = self._database.value(key) if key.startswith("composer.content.") else None
        return text if text is None or len(text) < MAX_RECORD_BYTES else None

    def _bubbles(self, composer_id: str, composer: Fields, report: Report) -> Iterator[Bubble]:
        """In the order of the list. Rows that it leaves out are what retries and rollbacks left behind."""
        headers = list_at(composer, "fullConversationHeadersOnly") or self._paged_headers(
            composer_id, composer
        )
        copied = at(composer, "subagentInfo", "conversationLengthAtSpawn")
        is_forked_subagent = at(composer, "subagentInfo", "forkedFromComposerId") and at(
            composer, "subagentInfo", "parentComposerId"
        )
        own = headers[copied if is_forked_subagent and isinstance(copied, int) else 0 :]
        keys = [f"bubbleId:{composer_id}:{text_at(header, 'bubbleId')}" for header in own]
        for header, value in zip(own, self._database.values(keys), strict=True):
            if not value:
                report.skip("listed message with no row")
            elif bubble := parse_or_skip(value, BUBBLE, report):
                bubble.created_at = bubble.created_at or at(header, "createdAt")
                yield bubble
        if not headers and composer.get("conversation"):
            yield from inline_bubbles(composer, report)
        elif not headers:
            rows = self._database.under(f"bubbleId:{composer_id}")
            unlisted = [bubble for _, row in rows if row and (bubble := parse_or_skip(row, BUBBLE, report))]
            yield from sorted(unlisted, key=lambda bubble: bubble.time or datetime.min.replace(tzinfo=UTC))

    def _paged_headers(self, composer_id: str, composer: Fields) -> list[object]:
        count = at(composer, "headerLog", "chunkCount")  # pages beyond it are stale
        pages = [page for _, page in self._database.under(f"composerConvHeaders:{composer_id}")]
        pages = pages[:count] if isinstance(count, int) else pages
        return [header for page in pages for header in list_at(decoded(page or b""))]


def _files(report: Report) -> list[SourceFile]:
    files = [file for path in places.editor_databases() for file in database_files(path, report)]
    if not files and (chosen := os.environ.get("CURSOR_DB_PATH")):
        report.problem(chosen, "CURSOR_DB_PATH names a file that does not exist")
    return files


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    return each_database(files, lambda path, connection: _Chats(path, connection).jobs(report), report)


READER = Reader(
    "cursor-editor", "Cursor editor", 1, places.editor_databases, _files, _jobs, "cursor", richness=3
)
