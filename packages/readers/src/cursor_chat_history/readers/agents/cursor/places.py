"""Where Cursor keeps things."""

import os
from collections.abc import Iterator
from pathlib import Path

from cursor_chat_history.readers.agents.common.folders import agent_folders
from cursor_chat_history.readers.formats.editor_folders import user_folders
from cursor_chat_history.readers.formats.files import SourceFile, children, walk
from cursor_chat_history.readers.formats.report import Report

TRANSCRIPTS = "agent-transcripts"
"""The folder of transcripts in each of `~/.cursor/projects/`."""


def editor_databases() -> list[Path]:
    """The editor's main database. Under WSL there may be one on the Windows side too."""
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen:
        return [Path(chosen).expanduser().absolute()]
    return [Path(user, "globalStorage", "state.vscdb") for user in user_folders("Cursor")]


def workspace_storage(database: Path) -> Path:
    """The folder that has the state of each window, given the main database."""
    return database.parent.parent / "workspaceStorage"


def cli_chat_folders() -> list[Path]:
    """Where the command-line agent may keep its chats: its own, and those that it ran for another editor."""
    configuration = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    folders = agent_folders("CURSOR_CONFIG_DIR", Path(configuration, "cursor"), Path.home() / ".cursor")
    return [folder / name for folder in folders for name in ("chats", "acp-sessions")]


def project_folders() -> list[Path]:
    """The folders that have one for each project, with its transcripts."""
    return [folder / "projects" for folder in agent_folders("CURSOR_DATA_DIR", Path.home() / ".cursor")]


def transcript_files(report: Report) -> Iterator[SourceFile]:
    for folder in project_folders():
        for project in children(folder, report):
            yield from walk(os.path.join(project.path, TRANSCRIPTS), (".jsonl", ".txt"), 2, report)
