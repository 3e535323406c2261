"""Reading Cursor's chats of 2024, which each window kept in a database of its own.

All of a window's chats are in two records, which listing has to decode. So a job carries its chat with it.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.agents.cursor.database import StateDatabase
from cursor_chat_history.readers.agents.cursor.messages import plain_text, selected_files
from cursor_chat_history.readers.agents.cursor.threads import inline_bubbles, transcript_of
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.editor_windows import window_folders
from cursor_chat_history.readers.formats.files import UNKNOWN_TYPE, Report, SourceFile
from cursor_chat_history.readers.formats.json_records import fit, instant, text_at
from cursor_chat_history.readers.formats.sqlite_files import each_database
from cursor_chat_history.readers.messages import IMAGE, prompt
from cursor_chat_history.store import Message, Transcript

_FORMAT = "legacy"


def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    """Make a job for each chat tab, and for each composer that has its messages in the window's database."""
    return each_database(files, _jobs_in, report)


def _jobs_in(path: Path, connection: sqlite3.Connection) -> Iterator[Job]:
    database = StateDatabase(connection)
    tabs = database.item("workbench.panel.aichat.view.aichat.chatdata", wire.TabList).tabs
    composers = database.item("composer.composerData", wire.ComposerList).all_composers
    for record in tabs:
        tab = fit(record, wire.Tab)
        if tab.tab_id:
            yield Job(tab.tab_id, _fingerprint(record), str(path), partial(_load_tab, tab, path.parent))
    for record in composers:
        composer = fit(record, wire.Composer)
        if composer.composer_id and composer.conversation:  # later ones are in the main database
            load = partial(_load_composer, composer, path.parent)
            yield Job(composer.composer_id, _fingerprint(record), str(path), load)


def _fingerprint(record: object) -> str:
    return f"{crc32(json.dumps(record).encode()):x}"


def _load_tab(tab: wire.Tab, window: Path, report: Report) -> Transcript | None:
    workspace = next(iter(window_folders(window)), None)
    messages = [message for message in _tab_messages(tab, workspace, report) if message.text]
    if not messages:
        return None
    return Transcript(
        tab.tab_id,
        "cursor",
        messages,
        workspace=workspace,
        title=tab.chat_title or None,
        updated_at=instant(tab.last_send_time),
        finished=True,
        format=_FORMAT,
    )


def _tab_messages(tab: wire.Tab, workspace: str | None, report: Report) -> Iterator[Message]:
    for bubble in tab.bubbles:
        if bubble.type == "user":
            text = bubble.text or text_at(bubble.delegate, "a") or plain_text(bubble.init_text)
            image = IMAGE if bubble.selected_images else ""
            yield prompt(text.strip() or image, touches=selected_files(bubble, workspace))
        elif bubble.type == "ai":
            yield Message("assistant", (bubble.raw_text or bubble.text).strip())
        else:
            report.skip(UNKNOWN_TYPE)


def _load_composer(composer: wire.Composer, window: Path, report: Report) -> Transcript | None:
    bubbles = inline_bubbles(composer, report)
    folders = window_folders(window)
    transcript = transcript_of(composer.composer_id, composer, bubbles, folders, file_text=lambda key: None)
    transcript.format = _FORMAT
    return transcript if transcript.messages else None
