"""Where each agent keeps its history, and which files there belong to it.

A function named for folders or databases says where to look, whether or not anything is there. One named for
files lists what is there now. They run before every question, so this module imports no parser.
"""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.readers.formats.files import Report, SourceFile, children, existing, walk
from cursor_chat_history.readers.formats.sqlite_files import database_files
from cursor_chat_history.store.paths import folders_named_by

CURSOR_TRANSCRIPTS = "agent-transcripts"
"""The folder of transcripts in each of `~/.cursor/projects/`."""

CODEX_TITLES = "session_index.jsonl"

CLINE_TASK_ROWS = "ui_messages.json"
CLINE_TASK_HISTORY = "api_conversation_history.json"

_ANTIGRAVITY_PRODUCTS = ("antigravity-cli", "antigravity", "antigravity-ide")
# The second has long values cut short, but early versions wrote nothing else.
_ANTIGRAVITY_TRANSCRIPTS = ("transcript_full.jsonl", "transcript.jsonl")

_VS_CODE = ("Code", "Code - Insiders", "VSCodium")
_EDITORS = (*_VS_CODE, "Cursor", "Windsurf", "Devin")
_EDITOR_SERVERS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "VSCodium": ".vscodium-server",
    "Cursor": ".cursor-server",
    "Windsurf": ".windsurf-server",
}


# Cursor


def cursor_editor_databases() -> list[Path]:
    """List the editor's main database. Under WSL there may be one on the Windows side too."""
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen:
        return [Path(chosen).expanduser().absolute()]
    return [Path(user, "globalStorage", "state.vscdb") for user in user_folders("Cursor")]


def cursor_editor_files(report: Report) -> list[SourceFile]:
    files = [file for path in cursor_editor_databases() for file in database_files(path, report)]
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen and not files:
        report.problem(chosen, "CURSOR_DB_PATH names a file that does not exist")
    return files


def cursor_workspace_storage(database: Path) -> Path:
    """Give the folder that has the state of each window, from the editor's main database."""
    return database.parent.parent / "workspaceStorage"


def cursor_chat_tab_folders() -> list[Path]:
    return [cursor_workspace_storage(database) for database in cursor_editor_databases()]


def cursor_chat_tab_files(report: Report) -> Iterator[SourceFile]:
    for window in _entries_of(cursor_chat_tab_folders(), report):
        yield from database_files(os.path.join(window, "state.vscdb"), report)


def cursor_cli_folders() -> list[Path]:
    """List the folders of the command line's chats: its own, and those that it ran for another editor."""
    configuration = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    folders = _agent_folders("CURSOR_CONFIG_DIR", Path(configuration, "cursor"), Path.home() / ".cursor")
    return [folder / name for folder in folders for name in ("chats", "acp-sessions")]


def cursor_cli_files(report: Report) -> Iterator[SourceFile]:
    files = _walk_each(cursor_cli_folders(), ("store.db", "store.db-wal"), 2, report)
    return (file for file in files if file.size)


def cursor_transcript_folders() -> list[Path]:
    return [folder / "projects" for folder in _agent_folders("CURSOR_DATA_DIR", Path.home() / ".cursor")]


def cursor_transcript_files(report: Report) -> Iterator[SourceFile]:
    for project in _entries_of(cursor_transcript_folders(), report):
        yield from walk(os.path.join(project, CURSOR_TRANSCRIPTS), (".jsonl", ".txt"), 2, report)


# Claude Code


def claude_code_folders() -> list[Path]:
    """List each account's `projects`, which holds `<slug>/<session>.jsonl`."""
    folders = _agent_folders("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    return _distinct(folder / "projects" for folder in folders)


def claude_code_files(report: Report) -> Iterator[SourceFile]:
    return _walk_each(claude_code_folders(), (".jsonl",), 5, report)


# Codex


def codex_folders() -> list[Path]:
    return _in_each_codex_home("sessions", "archived_sessions")


def codex_files(report: Report) -> Iterator[SourceFile]:
    """List each `rollout-*.jsonl`, perhaps archived or compressed, and the indexes that hold the titles."""
    yield from _walk_each(codex_folders(), (".jsonl", ".jsonl.zst"), 3, report)
    yield from existing(_in_each_codex_home(CODEX_TITLES), report)


def _in_each_codex_home(*names: str) -> list[Path]:
    homes = _agent_folders("CODEX_HOME", Path.home() / ".codex")
    return _distinct(home / name for home in homes for name in names)


# Copilot


def copilot_vscode_folders() -> list[Path]:
    return [Path(user, "workspaceStorage") for user in _copilot_user_folders()]


def copilot_vscode_files(report: Report) -> Iterator[SourceFile]:
    windows = _entries_of(copilot_vscode_folders(), report)
    folders = [os.path.join(window, "chatSessions") for window in windows]
    for user in _copilot_user_folders():
        folders.append(os.path.join(user, "globalStorage", "emptyWindowChatSessions"))
    yield from _walk_each(folders, (".json", ".jsonl"), 0, report)


def copilot_cli_folders() -> list[Path]:
    return [folder / "session-state" for folder in _agent_folders("COPILOT_HOME", Path.home() / ".copilot")]


def copilot_cli_files(report: Report) -> Iterator[SourceFile]:
    """List the event logs: the command line's, and those that VS Code keeps for each window."""
    yield from _walk_each(copilot_cli_folders(), (".jsonl",), 1, report)
    windows = _entries_of(copilot_vscode_folders(), report)
    folders = [os.path.join(window, "GitHub.copilot-chat", "transcripts") for window in windows]
    yield from _walk_each(folders, (".jsonl",), 0, report)


def _copilot_user_folders() -> list[str]:
    # Copilot Chat does not run in Cursor or Windsurf, whose many windows need not be searched.
    return [*user_folders(*_VS_CODE), *_remote_user_folders(*_VS_CODE)]


# OpenCode, and Kilo Code, whose databases are the same


def opencode_database_locations(agent: str) -> list[Path]:
    return [_opencode_data_folder(agent), *_chosen_opencode_databases(agent)]


def opencode_database_files(agent: str, report: Report) -> set[SourceFile]:
    paths = [str(path) for path in _chosen_opencode_databases(agent)]
    paths += [file.path for file in walk(_opencode_data_folder(agent), (".db",), 0, report)]
    return {file for path in paths for file in database_files(path, report)}


def opencode_json_storage() -> Path:
    """Give the folder of the JSON files that OpenCode wrote before it had a database."""
    return _opencode_data_folder("opencode") / "storage"


def opencode_json_folders() -> list[Path]:
    return [opencode_json_storage()]


def opencode_json_files(report: Report) -> Iterator[SourceFile]:
    # A session's file is rewritten with each message, so the many files of messages need not be listed.
    return walk(opencode_json_storage() / "session", (".json",), 1, report)


def _opencode_data_folder(agent: str) -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", agent)


def _chosen_opencode_databases(agent: str) -> list[Path]:
    """List the database that `OPENCODE_DB` or `KILO_DB` names, if it is set."""
    chosen = os.environ.get(f"{agent.upper()}_DB")
    if not chosen:
        return []
    return [_opencode_data_folder(agent) / chosen]


# Cline, and its forks Roo Code and Kilo Code


def cline_session_folders() -> list[Path]:
    usual = [folder / "sessions" for folder in _cline_data_folders()]
    return _agent_folders("CLINE_SESSION_DATA_DIR", *usual)


def cline_session_files(report: Report) -> Iterator[SourceFile]:
    return _walk_each(cline_session_folders(), (".json",), 1, report)


class _TaskExtension(NamedTuple):
    """An editor's extension that keeps a folder for each task, as older Cline does."""

    id: str
    storage_setting: str = ""
    """The setting that moves a fork's tasks. Cline has none, and uses its data folder."""

    def task_folders(self) -> list[Path]:
        return [Path(folder) for folder in self._task_folders()]

    def task_files(self, report: Report) -> Iterator[SourceFile]:
        return _walk_each(self._task_folders(), (CLINE_TASK_ROWS, CLINE_TASK_HISTORY), 1, report)

    def _task_folders(self) -> list[str]:
        """List its `tasks` folder in each editor, and wherever else it may have been told to put one."""
        local = user_folders(*_EDITORS)
        remote = _remote_user_folders(*_EDITORS)
        storages = [os.path.join(user, "globalStorage", self.id) for user in (*local, *remote)]
        if self.storage_setting:
            folders = [*local, *(os.path.join(os.path.dirname(user), "Machine") for user in remote)]
            for settings in existing((os.path.join(folder, "settings.json") for folder in folders), Report()):
                storages.append(_custom_storage(settings, self.storage_setting))
        else:
            storages += map(str, _cline_data_folders())
        return [os.path.join(storage, "tasks") for storage in dict.fromkeys(storages) if storage]


CLINE = _TaskExtension("saoudrizwan.claude-dev")
ROO_CODE = _TaskExtension("rooveterinaryinc.roo-cline", "roo-cline.customStoragePath")
KILO_CODE = _TaskExtension("kilocode.kilo-code", "kilo-code.customStoragePath")


def _cline_data_folders() -> list[Path]:
    homes = _agent_folders("CLINE_DIR", Path.home() / ".cline")
    return _agent_folders("CLINE_DATA_DIR", *(home / "data" for home in homes))


@lru_cache(maxsize=32)
def _custom_storage(settings: SourceFile, setting: str) -> str:
    """Give the path that an editor's settings have for `setting`, or an empty string."""
    try:
        text = Path(settings.path).read_text(encoding="utf-8-sig")
        # json5 is slow to import and to run, and nearly everyone leaves the setting out or empty.
        if not re.search(re.escape(setting) + r'(?!"\s*:\s*"")', text):
            return ""
        import json5

        values = json5.loads(text)
    except (OSError, ValueError, RecursionError):
        return ""
    if isinstance(values, dict) and isinstance(values.get(setting), str):
        return str(values[setting])
    return ""


# Gemini CLI


def gemini_cli_folders() -> list[Path]:
    return [home / ".gemini" / "tmp" for home in _agent_folders("GEMINI_CLI_HOME", Path.home())]


def gemini_cli_files(report: Report) -> Iterator[SourceFile]:
    for project in _entries_of(gemini_cli_folders(), report):
        yield from walk(os.path.join(project, "chats"), (".json", ".jsonl"), 1, report)


# Antigravity


def antigravity_folders() -> list[Path]:
    return [Path.home() / ".gemini" / product / "brain" for product in _ANTIGRAVITY_PRODUCTS]


def antigravity_files(report: Report) -> Iterator[SourceFile]:
    """List the fullest transcript of each chat."""
    for chat in _entries_of(antigravity_folders(), report):
        paths = (os.path.join(chat, ".system_generated", "logs", name) for name in _ANTIGRAVITY_TRANSCRIPTS)
        yield from islice(existing(paths, report), 1)


# Windsurf


def windsurf_folders() -> list[Path]:
    return [Path.home() / ".windsurf" / "transcripts"]


def windsurf_files(report: Report) -> Iterator[SourceFile]:
    """List the transcripts, which Windsurf writes only once our hook is installed."""
    return _walk_each(windsurf_folders(), (".jsonl",), 0, report)


# Any editor that is built on VS Code


def user_folders(*editors: str) -> list[str]:
    """List the `User` folder of each editor, whether or not it is installed."""
    return [os.path.join(root, editor, "User") for root in _configuration_roots() for editor in editors]


def _remote_user_folders(*editors: str) -> list[str]:
    """List the `User` folder of each editor's server, which runs extensions under SSH, WSL and containers."""
    home = os.path.expanduser("~")
    servers = [_EDITOR_SERVERS[editor] for editor in editors if editor in _EDITOR_SERVERS]
    return [os.path.join(home, server, "data", "User") for server in servers]


def _configuration_roots() -> list[str]:
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        roots = [os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming")]
    elif sys.platform == "darwin":
        roots = [os.path.join(home, "Library", "Application Support")]
    else:
        roots = [os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")]
        if os.environ.get("WSL_DISTRO_NAME"):  # the window, and so its state, is on the Windows side
            profiles = [os.path.join(user, "AppData", "Roaming") for user in glob.glob("/mnt/c/Users/*")]
            roots += [profile for profile in profiles if os.access(profile, os.W_OK)]
    return roots


# Any agent


def _agent_folders(variable: str, *usual: Path) -> list[Path]:
    """List the folders that the variable names or has named, and then the usual ones.

    Someone with two accounts has two.
    """
    return list(dict.fromkeys([*map(Path, folders_named_by(variable)), *usual]))


def _distinct(paths: Iterable[Path]) -> list[Path]:
    """Keep the first of the paths that have one target. Accounts often share a history through a link."""
    by_target: dict[str, Path] = {}
    for path in paths:
        by_target.setdefault(os.path.realpath(path), path)
    return list(by_target.values())


def _entries_of(folders: Iterable[Path], report: Report) -> Iterator[str]:
    """Give the path of everything that is directly inside these folders."""
    for folder in folders:
        for entry in children(folder, report):
            yield entry.path


def _walk_each(
    folders: Iterable[str | Path], suffixes: tuple[str, ...], depth: int, report: Report
) -> Iterator[SourceFile]:
    for folder in folders:
        yield from walk(folder, suffixes, depth, report)
