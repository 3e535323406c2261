"""Finding Copilot's chats in VS Code, and its event logs."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from cursor_chat_history.readers.agents.common.folders import agent_folders
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.editor_folders import VS_CODE, remote_user_folders, user_folders
from cursor_chat_history.readers.formats.files import SourceFile, children, walk
from cursor_chat_history.readers.formats.report import Report


def _user_folders() -> list[str]:
    # Copilot Chat does not run in Cursor or Windsurf, whose many windows need not be searched.
    return [*user_folders(*VS_CODE), *remote_user_folders(*VS_CODE)]


def _vscode_places() -> list[Path]:
    return [Path(user, "workspaceStorage") for user in _user_folders()]


def _windows(report: Report) -> list[str]:
    return [window.path for storage in _vscode_places() for window in children(storage, report)]


def _vscode_files(report: Report) -> Iterator[SourceFile]:
    folders = [os.path.join(window, "chatSessions") for window in _windows(report)]
    for user in _user_folders():
        folders.append(os.path.join(user, "globalStorage", "emptyWindowChatSessions"))
    for folder in folders:
        yield from walk(folder, (".json", ".jsonl"), 0, report)


def _vscode_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.copilot import vscode

    return vscode.jobs(files)


def _event_places() -> list[Path]:
    return [folder / "session-state" for folder in agent_folders("COPILOT_HOME", Path.home() / ".copilot")]


def _event_files(report: Report) -> Iterator[SourceFile]:
    for place in _event_places():
        yield from walk(place, (".jsonl",), 1, report)
    for window in _windows(report):
        yield from walk(os.path.join(window, "GitHub.copilot-chat", "transcripts"), (".jsonl",), 0, report)


def _event_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.copilot import events

    return events.jobs(files)


READERS = (
    Reader(
        name="copilot-vscode",
        label="Copilot in VS Code",
        agent="copilot",
        version=2,
        richness=1,
        places=_vscode_places,
        files=_vscode_files,
        jobs=_vscode_jobs,
    ),
    Reader(
        name="copilot-cli",
        label="Copilot CLI",
        agent="copilot",
        version=2,
        places=_event_places,
        files=_event_files,
        jobs=_event_jobs,
        folder_variables=("COPILOT_HOME",),
    ),
)
