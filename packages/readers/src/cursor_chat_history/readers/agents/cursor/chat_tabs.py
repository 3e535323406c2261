"""Cursor's chats of 2024, which each window kept in a database of its own."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

from cursor_chat_history.readers.agents.cursor import places
from cursor_chat_history.readers.agents.cursor.bubbles import rich_text, selections
from cursor_chat_history.readers.agents.cursor.composers import inline_bubbles, transcript_of
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.editor_folders import window_folders
from cursor_chat_history.readers.formats.files import SourceFile, children
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report
from cursor_chat_history.readers.formats.sqlite_files import database_files, each_database
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message, Transcript


def _tab(tab: Fields, window: Path, report: Report) -> Transcript | None:
    workspace, messages = next(iter(window_folders(window)), None), []
    for bubble in list_at(tab, "bubbles"):
        kind, text = text_at(bubble, "type"), text_at(bubble, "text")
        if kind == "user":
            text = text or text_at(bubble, "delegate", "a") or rich_text(fields_at(bubble, "initText"))
            messages.append(Message("user", text.strip(), touches=selections(bubble, workspace)))
        elif kind == "ai":
            messages.append(Message("assistant", (text_at(bubble, "rawText") or text).strip()))
        else:
            report.skip(UNKNOWN_TYPE)
    if not (messages := [message for message in messages if message.text]):
        return None
    title, time = text_at(tab, "chatTitle") or None, instant(tab.get("lastSendTime"))
    return Transcript(
        text_at(tab, "tabId"),
        "cursor",
        messages,
        workspace=workspace,
        title=title,
        updated_at=time,
        finished=True,
    )


def _composer(composer: Fields, window: Path, report: Report) -> Transcript | None:
    bubbles, folders = inline_bubbles(composer, report), window_folders(window)
    transcript = transcript_of(text_at(composer, "composerId"), composer, bubbles, folders, lambda _: None)
    return transcript if transcript.messages else None


def _chats(path: Path, connection: sqlite3.Connection) -> Iterator[Job]:
    database = Database(connection)
    tabs = list_at(database.item("workbench.panel.aichat.view.aichat.chatdata"), "tabs")
    composers = list_at(database.item("composer.composerData"), "allComposers")
    chats = [(text_at(tab, "tabId"), tab, partial(_tab, fields_at(tab))) for tab in tabs]
    chats += [
        (text_at(c, "composerId"), c, partial(_composer, fields_at(c)))
        for c in composers
        if list_at(c, "conversation")
    ]
    for chat_id, chat, load in chats:
        if chat_id:
            yield Job(chat_id, f"{crc32(json.dumps(chat).encode()):x}", str(path), partial(load, path.parent))


def _jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    return each_database(files, _chats, report)


def _places() -> list[Path]:
    return [places.workspace_storage(database) for database in places.editor_databases()]


def _files(report: Report) -> Iterator[SourceFile]:
    for storage in _places():
        for window in children(storage, report):
            yield from database_files(os.path.join(window.path, "state.vscdb"), report)


READER = Reader("cursor-chat-tabs", "Cursor chat tabs", 1, _places, _files, _jobs, "cursor", richness=2)
