"""Every reader. The richer of two that can hold the same conversation comes first."""

# MERGED readers.registry: Every reader. The richer of two that can hold the same conversation comes first.
# MERGED readers.agents.antigravity.sources: Finding Antigravity's transcripts, in `~/.gemini/<product>/brain/<id>/.system_generated/logs/`.
# MERGED readers.agents.claude_code.sources: Where Claude Code keeps its history: `~/.claude/projects/<slug>/<session>.jsonl`.
# MERGED readers.agents.cline.sources: Finding Cline's sessions, and the task folders of older Cline, Roo Code and Kilo Code.
# MERGED readers.agents.codex.sources: Where Codex keeps its history: `~/.codex/sessions/**/rollout-*.jsonl`, perhaps archived or compressed.
# MERGED readers.agents.copilot.sources: Finding Copilot's chats in VS Code, and its event logs.
# MERGED readers.agents.cursor.sources: Finding Cursor's four kinds of history, the richest first.
# MERGED readers.agents.gemini_cli.sources: Finding Gemini CLI's chats, in `~/.gemini/tmp/<project>/chats/`.
# MERGED readers.agents.opencode.sources: Finding the databases of OpenCode and Kilo Code, and OpenCode's older JSON files.
# MERGED readers.agents.windsurf.sources: Finding Windsurf's transcripts, which it writes only once our hook is installed.

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cursor_chat_history.readers.contract import Job, Listing, Reader
from cursor_chat_history.readers.formats.files import Report, SourceFile, children, existing, walk
from cursor_chat_history.readers.formats.sqlite_files import database_files
from cursor_chat_history.readers.locations import (
    FOLDER_VARIABLE,
    FOLDER_VARIABLES,
    TASK_HISTORY,
    TASK_ROWS,
    VS_CODE,
    agent_folders_agent_folders,
    cli_chat_folders,
    distinct,
    editor_databases,
    folders_agent_folders,
    project_folders,
    projects_folders,
    remote_user_folders,
    session_folders,
    task_folders,
    transcript_files,
    user_folders,
    workspace_storage,
)

_PRODUCTS = ("antigravity-cli", "antigravity", "antigravity-ide")
# The second has long values cut short, but early versions wrote nothing else.
_TRANSCRIPTS = ("transcript_full.jsonl", "transcript.jsonl")

_TITLES = "session_index.jsonl"
_FOLDER_VARIABLE = "CODEX_HOME"


def _editor_files(report: Report) -> list[SourceFile]:
    files = [file for path in editor_databases() for file in database_files(path, report)]
    chosen = os.environ.get("CURSOR_DB_PATH")
    if chosen and not files:
        report.problem(chosen, "CURSOR_DB_PATH names a file that does not exist")
    return files


def _editor_jobs(files: Sequence[SourceFile], report: Report) -> Sequence[Job]:
    return _editor_glance(files, None, report).jobs


def _editor_glance(files: Sequence[SourceFile], bookmark: str | None, report: Report) -> Listing:
    from cursor_chat_history.readers.agents.cursor import editor

    return editor.listing(files, bookmark, report)


def _chat_tab_places() -> list[Path]:
    return [workspace_storage(database) for database in editor_databases()]


def _chat_tab_files(report: Report) -> Iterator[SourceFile]:
    for storage in _chat_tab_places():
        for window in children(storage, report):
            yield from database_files(os.path.join(window.path, "state.vscdb"), report)


def _chat_tab_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cursor import chat_tabs

    return chat_tabs.jobs(files, report)


def _cli_files(report: Report) -> Iterator[SourceFile]:
    for place in cli_chat_folders():
        yield from (file for file in walk(place, ("store.db", "store.db-wal"), 2, report) if file.size)


def _cli_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cursor import cli

    return cli.jobs(files)


def _transcript_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cursor import transcripts as cursor_transcripts

    return cursor_transcripts.jobs(files)


_CURSOR = (
    Reader(
        name="cursor-editor",
        label="Cursor editor",
        agent="cursor",
        version=2,
        richness=3,
        places=editor_databases,
        files=_editor_files,
        jobs=_editor_jobs,
        glance=_editor_glance,
    ),
    Reader(
        name="cursor-chat-tabs",
        label="Cursor chat tabs",
        agent="cursor",
        version=2,
        richness=2,
        places=_chat_tab_places,
        files=_chat_tab_files,
        jobs=_chat_tab_jobs,
    ),
    Reader(
        name="cursor-cli",
        label="Cursor CLI",
        agent="cursor",
        version=2,
        richness=2,
        places=cli_chat_folders,
        files=_cli_files,
        jobs=_cli_jobs,
        folder_variables=("CURSOR_CONFIG_DIR",),
    ),
    Reader(
        name="cursor-transcripts",
        label="Cursor transcripts",
        agent="cursor",
        version=2,
        richness=1,
        places=project_folders,
        files=transcript_files,
        jobs=_transcript_jobs,
        folder_variables=("CURSOR_DATA_DIR",),
    ),
)


def _claude_code_files(report: Report) -> Iterator[SourceFile]:
    for folder in projects_folders():
        yield from walk(folder, (".jsonl",), 5, report)


def _claude_code_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.claude_code import sessions

    return sessions.jobs(files, report)


_CLAUDE_CODE = (
    Reader(
        name="claude-code",
        label="Claude Code",
        version=3,
        places=projects_folders,
        files=_claude_code_files,
        jobs=_claude_code_jobs,
        agent="claude-code",
        marks_undone=True,
        folder_variables=(FOLDER_VARIABLE,),
    ),
)


def _codex_places() -> list[Path]:
    return _in_each_home("sessions", "archived_sessions")


def _codex_files(report: Report) -> Iterator[SourceFile]:
    for place in _codex_places():
        yield from walk(place, (".jsonl", ".jsonl.zst"), 3, report)
    yield from existing(_in_each_home(_TITLES), report)


def _codex_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.codex import sessions as codex_sessions

    indexes = [file for file in files if file.path.endswith(_TITLES)]
    rollouts = [file for file in files if not file.path.endswith(_TITLES)]
    return codex_sessions.jobs(rollouts, indexes, report)


_CODEX = (
    Reader(
        name="codex",
        label="Codex",
        version=3,
        places=_codex_places,
        files=_codex_files,
        jobs=_codex_jobs,
        agent="codex",
        marks_undone=True,
        folder_variables=(_FOLDER_VARIABLE,),
    ),
)


def _vscode_places() -> list[Path]:
    return [Path(user, "workspaceStorage") for user in _user_folders()]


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
    return [
        folder / "session-state" for folder in folders_agent_folders("COPILOT_HOME", Path.home() / ".copilot")
    ]


def _event_files(report: Report) -> Iterator[SourceFile]:
    for place in _event_places():
        yield from walk(place, (".jsonl",), 1, report)
    for window in _windows(report):
        yield from walk(os.path.join(window, "GitHub.copilot-chat", "transcripts"), (".jsonl",), 0, report)


def _event_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.copilot import events

    return events.jobs(files)


_COPILOT = (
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


def _database_reader(*, agent: str, label: str) -> Reader:
    def places() -> list[Path]:
        return [_data_folder(agent), *_chosen_databases(agent)]

    def files(report: Report) -> set[SourceFile]:
        paths = [str(path) for path in _chosen_databases(agent)]
        paths += [file.path for file in walk(_data_folder(agent), (".db",), 0, report)]
        return {file for path in paths for file in database_files(path, report)}

    def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
        from cursor_chat_history.readers.agents.opencode.sessions import database_jobs

        return database_jobs(agent, files, report)

    return Reader(
        name=agent, label=label, agent=agent, version=2, richness=1, places=places, files=files, jobs=jobs
    )


def _json_places() -> list[Path]:
    return [_storage()]


def _json_files(report: Report) -> Iterator[SourceFile]:
    # A session's file is rewritten with each message, so the many files of messages need not be listed.
    return walk(_storage() / "session", (".json",), 1, report)


def _json_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.opencode.sessions import json_files_jobs

    return json_files_jobs(_storage(), files, report)


_OPENCODE = (
    _database_reader(agent="opencode", label="OpenCode"),
    _database_reader(agent="kilo", label="Kilo Code"),
    Reader(
        name="opencode-files",
        label="OpenCode JSON files",
        agent="opencode",
        version=2,
        places=_json_places,
        files=_json_files,
        jobs=_json_jobs,
    ),
)


def _session_files(report: Report) -> Iterator[SourceFile]:
    for folder in session_folders():
        yield from walk(folder, (".json",), 1, report)


def _session_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.cline.sessions import jobs

    return jobs(files)


def _task_reader(*, agent: str, label: str, extension: str, storage_setting: str = "") -> Reader:
    def places() -> list[Path]:
        return [Path(folder) for folder in task_folders(extension, storage_setting)]

    def files(report: Report) -> Iterator[SourceFile]:
        for folder in task_folders(extension, storage_setting):
            yield from walk(folder, (TASK_ROWS, TASK_HISTORY), 1, report)

    def jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
        from cursor_chat_history.readers.agents.cline import tasks

        return tasks.jobs(agent, files)

    return Reader(
        name=f"{agent}-tasks", label=label, agent=agent, version=2, places=places, files=files, jobs=jobs
    )


_CLINE = (
    Reader(
        name="cline",
        label="Cline",
        agent="cline",
        version=2,
        richness=1,
        places=session_folders,
        files=_session_files,
        jobs=_session_jobs,
        folder_variables=FOLDER_VARIABLES,
    ),
    _task_reader(agent="cline", label="Cline tasks", extension="saoudrizwan.claude-dev"),
    _task_reader(
        agent="roo",
        label="Roo Code",
        extension="rooveterinaryinc.roo-cline",
        storage_setting="roo-cline.customStoragePath",
    ),
    _task_reader(
        agent="kilo",
        label="Kilo Code tasks",
        extension="kilocode.kilo-code",
        storage_setting="kilo-code.customStoragePath",
    ),
)


def _gemini_cli_places() -> list[Path]:
    return [home / ".gemini" / "tmp" for home in folders_agent_folders("GEMINI_CLI_HOME", Path.home())]


def _gemini_cli_files(report: Report) -> Iterator[SourceFile]:
    for place in _gemini_cli_places():
        for project in children(place, report):
            yield from walk(os.path.join(project.path, "chats"), (".json", ".jsonl"), 1, report)


def _gemini_cli_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.gemini_cli import sessions as gemini_cli_sessions

    return gemini_cli_sessions.jobs(files)


_GEMINI_CLI = (
    Reader(
        name="gemini-cli",
        label="Gemini CLI",
        agent="gemini-cli",
        version=3,
        places=_gemini_cli_places,
        files=_gemini_cli_files,
        jobs=_gemini_cli_jobs,
        marks_undone=True,
        folder_variables=("GEMINI_CLI_HOME",),
    ),
)


def _antigravity_places() -> list[Path]:
    return [Path.home() / ".gemini" / product / "brain" for product in _PRODUCTS]


def _antigravity_files(report: Report) -> Iterator[SourceFile]:
    for place in _antigravity_places():
        for chat in children(place, report):
            paths = (os.path.join(chat.path, ".system_generated", "logs", name) for name in _TRANSCRIPTS)
            yield from islice(existing(paths, report), 1)


def _antigravity_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.antigravity import transcripts

    return transcripts.jobs(files)


_ANTIGRAVITY = (
    Reader(
        name="antigravity",
        label="Antigravity",
        agent="antigravity",
        version=1,
        places=_antigravity_places,
        files=_antigravity_files,
        jobs=_antigravity_jobs,
    ),
)


def _windsurf_places() -> list[Path]:
    return [Path.home() / ".windsurf" / "transcripts"]


def _windsurf_files(report: Report) -> Iterator[SourceFile]:
    for place in _windsurf_places():
        yield from walk(place, (".jsonl",), 0, report)


def _windsurf_jobs(files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    from cursor_chat_history.readers.agents.windsurf import transcripts as windsurf_transcripts

    return windsurf_transcripts.jobs(files)


_WINDSURF = (
    Reader(
        name="windsurf",
        label="Windsurf",
        agent="windsurf",
        version=2,
        places=_windsurf_places,
        files=_windsurf_files,
        jobs=_windsurf_jobs,
    ),
)

READERS = (
    *_CURSOR,
    *_CLAUDE_CODE,
    *_CODEX,
    *_COPILOT,
    *_OPENCODE,
    *_CLINE,
    *_GEMINI_CLI,
    *_ANTIGRAVITY,
    *_WINDSURF,
)
AGENTS = tuple(dict.fromkeys(reader.agent for reader in READERS))


def _in_each_home(*names: str) -> list[Path]:
    homes = agent_folders_agent_folders(_FOLDER_VARIABLE, Path.home() / ".codex")
    return distinct(home / name for home in homes for name in names)


def _user_folders() -> list[str]:
    # Copilot Chat does not run in Cursor or Windsurf, whose many windows need not be searched.
    return [*user_folders(*VS_CODE), *remote_user_folders(*VS_CODE)]


def _windows(report: Report) -> list[str]:
    return [window.path for storage in _vscode_places() for window in children(storage, report)]


def _data_folder(agent: str) -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", agent)


def _chosen_databases(agent: str) -> list[Path]:
    """The database that `OPENCODE_DB` or `KILO_DB` names, if it is set."""
    chosen = os.environ.get(f"{agent.upper()}_DB")
    if not chosen:
        return []
    return [_data_folder(agent) / chosen]


def _storage() -> Path:
    return _data_folder("opencode") / "storage"
