"""The table of every source of history: what it is called, where its files are, and what reads them.

The richer of two sources that can hold the same conversation comes first.
"""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from cursor_chat_history.readers import locations
from cursor_chat_history.readers.contract import Reader


class _LazyName:
    """Stands for a dotted name. Calling it imports the name's module, and calls the function of that name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> "_LazyName":
        if attribute.startswith("_"):  # `copy` and `inspect` probe for special names
            raise AttributeError(attribute)
        return _LazyName(f"{self._name}.{attribute}")

    def __call__(self, *arguments: object) -> object:
        module, _, function = self._name.rpartition(".")
        return getattr(import_module(module), function)(*arguments)


# The table is loaded before every question, and parsers are slow to import. So only mypy imports them here.
if TYPE_CHECKING:
    import cursor_chat_history.readers.agents.antigravity.transcripts
    import cursor_chat_history.readers.agents.claude_code.sessions
    import cursor_chat_history.readers.agents.cline.sessions
    import cursor_chat_history.readers.agents.cline.tasks
    import cursor_chat_history.readers.agents.codex.sessions
    import cursor_chat_history.readers.agents.copilot.events
    import cursor_chat_history.readers.agents.copilot.vscode
    import cursor_chat_history.readers.agents.cursor.chat_tabs
    import cursor_chat_history.readers.agents.cursor.cli
    import cursor_chat_history.readers.agents.cursor.editor
    import cursor_chat_history.readers.agents.cursor.transcripts
    import cursor_chat_history.readers.agents.gemini_cli.sessions
    import cursor_chat_history.readers.agents.opencode.sessions
    import cursor_chat_history.readers.agents.windsurf.transcripts

    agents = cursor_chat_history.readers.agents
else:
    agents = _LazyName("cursor_chat_history.readers.agents")

READERS = (
    Reader(
        name="cursor-editor",
        label="Cursor editor",
        agent="cursor",
        version=2,
        richness=3,
        locations=locations.cursor_editor_databases,
        files=locations.cursor_editor_files,
        jobs=agents.cursor.editor.jobs,
        incremental_scan=agents.cursor.editor.listing,
    ),
    Reader(
        name="cursor-chat-tabs",
        label="Cursor chat tabs",
        agent="cursor",
        version=2,
        richness=2,
        locations=locations.cursor_chat_tab_folders,
        files=locations.cursor_chat_tab_files,
        jobs=agents.cursor.chat_tabs.jobs,
    ),
    Reader(
        name="cursor-cli",
        label="Cursor CLI",
        agent="cursor",
        version=2,
        richness=2,
        folder_variables=("CURSOR_CONFIG_DIR",),
        locations=locations.cursor_cli_folders,
        files=locations.cursor_cli_files,
        jobs=agents.cursor.cli.jobs,
    ),
    Reader(
        name="cursor-transcripts",
        label="Cursor transcripts",
        agent="cursor",
        version=2,
        richness=1,
        folder_variables=("CURSOR_DATA_DIR",),
        locations=locations.cursor_transcript_folders,
        files=locations.cursor_transcript_files,
        jobs=agents.cursor.transcripts.jobs,
    ),
    Reader(
        name="claude-code",
        label="Claude Code",
        agent="claude-code",
        version=3,
        marks_undone=True,
        folder_variables=("CLAUDE_CONFIG_DIR",),
        locations=locations.claude_code_folders,
        files=locations.claude_code_files,
        jobs=agents.claude_code.sessions.jobs,
    ),
    Reader(
        name="codex",
        label="Codex",
        agent="codex",
        version=3,
        marks_undone=True,
        folder_variables=("CODEX_HOME",),
        locations=locations.codex_folders,
        files=locations.codex_files,
        jobs=agents.codex.sessions.jobs,
    ),
    Reader(
        name="copilot-vscode",
        label="Copilot in VS Code",
        agent="copilot",
        version=2,
        richness=1,
        locations=locations.copilot_vscode_folders,
        files=locations.copilot_vscode_files,
        jobs=agents.copilot.vscode.jobs,
    ),
    Reader(
        name="copilot-cli",
        label="Copilot CLI",
        agent="copilot",
        version=2,
        folder_variables=("COPILOT_HOME",),
        locations=locations.copilot_cli_folders,
        files=locations.copilot_cli_files,
        jobs=agents.copilot.events.jobs,
    ),
    Reader(
        name="opencode",
        label="OpenCode",
        agent="opencode",
        version=2,
        richness=1,
        locations=partial(locations.opencode_database_locations, "opencode"),
        files=partial(locations.opencode_database_files, "opencode"),
        jobs=partial(agents.opencode.sessions.database_jobs, "opencode"),
    ),
    Reader(
        name="kilo",
        label="Kilo Code",
        agent="kilo",
        version=2,
        richness=1,
        locations=partial(locations.opencode_database_locations, "kilo"),
        files=partial(locations.opencode_database_files, "kilo"),
        jobs=partial(agents.opencode.sessions.database_jobs, "kilo"),
    ),
    Reader(
        name="opencode-files",
        label="OpenCode JSON files",
        agent="opencode",
        version=2,
        locations=locations.opencode_json_folders,
        files=locations.opencode_json_files,
        jobs=agents.opencode.sessions.json_files_jobs,
    ),
    Reader(
        name="cline",
        label="Cline",
        agent="cline",
        version=2,
        richness=1,
        folder_variables=("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"),
        locations=locations.cline_session_folders,
        files=locations.cline_session_files,
        jobs=agents.cline.sessions.jobs,
    ),
    Reader(
        name="cline-tasks",
        label="Cline tasks",
        agent="cline",
        version=2,
        locations=locations.CLINE.task_folders,
        files=locations.CLINE.task_files,
        jobs=partial(agents.cline.tasks.jobs, "cline"),
    ),
    Reader(
        name="roo-tasks",
        label="Roo Code",
        agent="roo",
        version=2,
        locations=locations.ROO_CODE.task_folders,
        files=locations.ROO_CODE.task_files,
        jobs=partial(agents.cline.tasks.jobs, "roo"),
    ),
    Reader(
        name="kilo-tasks",
        label="Kilo Code tasks",
        agent="kilo",
        version=2,
        locations=locations.KILO_CODE.task_folders,
        files=locations.KILO_CODE.task_files,
        jobs=partial(agents.cline.tasks.jobs, "kilo"),
    ),
    Reader(
        name="gemini-cli",
        label="Gemini CLI",
        agent="gemini-cli",
        version=3,
        marks_undone=True,
        folder_variables=("GEMINI_CLI_HOME",),
        locations=locations.gemini_cli_folders,
        files=locations.gemini_cli_files,
        jobs=agents.gemini_cli.sessions.jobs,
    ),
    Reader(
        name="antigravity",
        label="Antigravity",
        agent="antigravity",
        version=1,
        locations=locations.antigravity_folders,
        files=locations.antigravity_files,
        jobs=agents.antigravity.transcripts.jobs,
    ),
    Reader(
        name="windsurf",
        label="Windsurf",
        agent="windsurf",
        version=2,
        locations=locations.windsurf_folders,
        files=locations.windsurf_files,
        jobs=agents.windsurf.transcripts.jobs,
    ),
)

AGENTS = tuple(dict.fromkeys(reader.agent for reader in READERS))
