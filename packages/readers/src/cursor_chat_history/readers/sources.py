"""The table of every source of history: what it is called, where its files are, and what reads them.

The richer of two sources that can hold the same conversation comes first.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from cursor_chat_history.readers import locations
from cursor_chat_history.readers.contract import Reader


def _in_agents(name: str) -> Callable[..., Any]:
    """Give a function of `agents/` that is imported when it is called, since parsers are slow to load."""
    module, _, function = f"cursor_chat_history.readers.agents.{name}".rpartition(".")

    def call(*arguments: object) -> object:
        return getattr(import_module(module), function)(*arguments)

    return call


READERS = (
    Reader(
        name="cursor-editor",
        label="Cursor editor",
        agent="cursor",
        version=3,
        richness=3,
        locations=locations.cursor_editor_databases,
        files=locations.cursor_editor_files,
        jobs=_in_agents("cursor.editor_scan.jobs"),
        incremental_scan=_in_agents("cursor.editor_scan.listing"),
    ),
    Reader(
        name="cursor-chat-tabs",
        label="Cursor chat tabs",
        agent="cursor",
        version=2,
        richness=2,
        locations=locations.cursor_chat_tab_folders,
        files=locations.cursor_chat_tab_files,
        jobs=_in_agents("cursor.chat_tabs.jobs"),
    ),
    Reader(
        name="cursor-cli",
        label="Cursor CLI",
        agent="cursor",
        version=3,
        richness=2,
        folder_variables=("CURSOR_CONFIG_DIR",),
        locations=locations.cursor_cli_folders,
        files=locations.cursor_cli_files,
        jobs=_in_agents("cursor.cli.jobs"),
    ),
    Reader(
        name="cursor-transcripts",
        label="Cursor transcripts",
        agent="cursor",
        version=3,
        richness=1,
        folder_variables=("CURSOR_DATA_DIR",),
        locations=locations.cursor_transcript_folders,
        files=locations.cursor_transcript_files,
        jobs=_in_agents("cursor.transcripts.jobs"),
    ),
    Reader(
        name="claude-code",
        label="Claude Code",
        agent="claude-code",
        version=4,
        marks_undone=True,
        folder_variables=("CLAUDE_CONFIG_DIR",),
        locations=locations.claude_code_folders,
        files=locations.claude_code_files,
        jobs=_in_agents("claude_code.sessions.jobs"),
    ),
    Reader(
        name="codex",
        label="Codex",
        agent="codex",
        version=4,
        marks_undone=True,
        folder_variables=("CODEX_HOME",),
        locations=locations.codex_folders,
        files=locations.codex_files,
        jobs=_in_agents("codex.sessions.jobs"),
    ),
    Reader(
        name="copilot-vscode",
        label="Copilot in VS Code",
        agent="copilot",
        version=3,
        richness=1,
        locations=locations.copilot_vscode_folders,
        files=locations.copilot_vscode_files,
        jobs=_in_agents("copilot.vscode.jobs"),
    ),
    Reader(
        name="copilot-cli",
        label="Copilot CLI",
        agent="copilot",
        version=3,
        folder_variables=("COPILOT_HOME",),
        locations=locations.copilot_cli_folders,
        files=locations.copilot_cli_files,
        jobs=_in_agents("copilot.events.jobs"),
    ),
    Reader(
        name="opencode",
        label="OpenCode",
        agent="opencode",
        version=3,
        richness=1,
        locations=partial(locations.opencode_database_locations, "opencode"),
        files=partial(locations.opencode_database_files, "opencode"),
        jobs=partial(_in_agents("opencode.sessions.database_jobs"), "opencode"),
    ),
    Reader(
        name="kilo",
        label="Kilo Code",
        agent="kilo",
        version=3,
        richness=1,
        locations=partial(locations.opencode_database_locations, "kilo"),
        files=partial(locations.opencode_database_files, "kilo"),
        jobs=partial(_in_agents("opencode.sessions.database_jobs"), "kilo"),
    ),
    Reader(
        name="opencode-files",
        label="OpenCode JSON files",
        agent="opencode",
        version=3,
        locations=locations.opencode_json_folders,
        files=locations.opencode_json_files,
        jobs=_in_agents("opencode.sessions.json_files_jobs"),
    ),
    Reader(
        name="cline",
        label="Cline",
        agent="cline",
        version=3,
        richness=1,
        folder_variables=("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"),
        locations=locations.cline_session_folders,
        files=locations.cline_session_files,
        jobs=_in_agents("cline.sessions.jobs"),
    ),
    Reader(
        name="cline-tasks",
        label="Cline tasks",
        agent="cline",
        version=3,
        locations=locations.CLINE.task_folders,
        files=locations.CLINE.task_files,
        jobs=partial(_in_agents("cline.tasks.jobs"), "cline"),
    ),
    Reader(
        name="roo-tasks",
        label="Roo Code",
        agent="roo",
        version=3,
        locations=locations.ROO_CODE.task_folders,
        files=locations.ROO_CODE.task_files,
        jobs=partial(_in_agents("cline.tasks.jobs"), "roo"),
    ),
    Reader(
        name="kilo-tasks",
        label="Kilo Code tasks",
        agent="kilo",
        version=3,
        locations=locations.KILO_CODE.task_folders,
        files=locations.KILO_CODE.task_files,
        jobs=partial(_in_agents("cline.tasks.jobs"), "kilo"),
    ),
    Reader(
        name="gemini-cli",
        label="Gemini CLI",
        agent="gemini-cli",
        version=4,
        marks_undone=True,
        folder_variables=("GEMINI_CLI_HOME",),
        locations=locations.gemini_cli_folders,
        files=locations.gemini_cli_files,
        jobs=_in_agents("gemini_cli.sessions.jobs"),
    ),
    Reader(
        name="antigravity",
        label="Antigravity",
        agent="antigravity",
        version=2,
        locations=locations.antigravity_folders,
        files=locations.antigravity_files,
        jobs=_in_agents("antigravity.transcripts.jobs"),
    ),
    Reader(
        name="windsurf",
        label="Windsurf",
        agent="windsurf",
        version=3,
        locations=locations.windsurf_folders,
        files=locations.windsurf_files,
        jobs=_in_agents("windsurf.transcripts.jobs"),
    ),
)

AGENTS = tuple(dict.fromkeys(reader.agent for reader in READERS))
