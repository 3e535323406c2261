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
        places=locations.editor_databases,
        files=locations.cursor_editor_files,
        jobs=lambda files, report: agents.cursor.editor.listing(files, None, report).jobs,
        incremental_scan=agents.cursor.editor.listing,
    ),
    Reader(
        name="cursor-chat-tabs",
        label="Cursor chat tabs",
        agent="cursor",
        version=2,
        richness=2,
        places=locations.cursor_chat_tab_folders,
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
        places=locations.cursor_cli_folders,
        files=locations.cursor_cli_files,
        jobs=lambda files, report: agents.cursor.cli.jobs(files),
    ),
    Reader(
        name="cursor-transcripts",
        label="Cursor transcripts",
        agent="cursor",
        version=2,
        richness=1,
        folder_variables=("CURSOR_DATA_DIR",),
        places=locations.cursor_transcript_folders,
        files=locations.transcript_files,
        jobs=lambda files, report: agents.cursor.transcripts.jobs(files),
    ),
    Reader(
        name="claude-code",
        label="Claude Code",
        agent="claude-code",
        version=3,
        marks_undone=True,
        folder_variables=("CLAUDE_CONFIG_DIR",),
        places=locations.projects_folders,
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
        places=locations.codex_folders,
        files=locations.codex_files,
        jobs=lambda files, report: agents.codex.sessions.jobs(
            [file for file in files if not file.path.endswith(locations.CODEX_TITLES)],
            [file for file in files if file.path.endswith(locations.CODEX_TITLES)],
            report,
        ),
    ),
    Reader(
        name="copilot-vscode",
        label="Copilot in VS Code",
        agent="copilot",
        version=2,
        richness=1,
        places=locations.copilot_vscode_folders,
        files=locations.copilot_vscode_files,
        jobs=lambda files, report: agents.copilot.vscode.jobs(files),
    ),
    Reader(
        name="copilot-cli",
        label="Copilot CLI",
        agent="copilot",
        version=2,
        folder_variables=("COPILOT_HOME",),
        places=locations.copilot_cli_folders,
        files=locations.copilot_cli_files,
        jobs=lambda files, report: agents.copilot.events.jobs(files),
    ),
    Reader(
        name="opencode",
        label="OpenCode",
        agent="opencode",
        version=2,
        richness=1,
        places=partial(locations.opencode_database_locations, "opencode"),
        files=partial(locations.opencode_database_files, "opencode"),
        jobs=partial(agents.opencode.sessions.database_jobs, "opencode"),
    ),
    Reader(
        name="kilo",
        label="Kilo Code",
        agent="kilo",
        version=2,
        richness=1,
        places=partial(locations.opencode_database_locations, "kilo"),
        files=partial(locations.opencode_database_files, "kilo"),
        jobs=partial(agents.opencode.sessions.database_jobs, "kilo"),
    ),
    Reader(
        name="opencode-files",
        label="OpenCode JSON files",
        agent="opencode",
        version=2,
        places=locations.opencode_json_folders,
        files=locations.opencode_json_files,
        jobs=lambda files, report: agents.opencode.sessions.json_files_jobs(
            locations.opencode_json_storage(), files, report
        ),
    ),
    Reader(
        name="cline",
        label="Cline",
        agent="cline",
        version=2,
        richness=1,
        folder_variables=("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"),
        places=locations.cline_session_folders,
        files=locations.cline_session_files,
        jobs=lambda files, report: agents.cline.sessions.jobs(files),
    ),
    Reader(
        name="cline-tasks",
        label="Cline tasks",
        agent="cline",
        version=2,
        places=locations.CLINE.task_folders,
        files=locations.CLINE.task_files,
        jobs=lambda files, report: agents.cline.tasks.jobs("cline", files),
    ),
    Reader(
        name="roo-tasks",
        label="Roo Code",
        agent="roo",
        version=2,
        places=locations.ROO_CODE.task_folders,
        files=locations.ROO_CODE.task_files,
        jobs=lambda files, report: agents.cline.tasks.jobs("roo", files),
    ),
    Reader(
        name="kilo-tasks",
        label="Kilo Code tasks",
        agent="kilo",
        version=2,
        places=locations.KILO_CODE.task_folders,
        files=locations.KILO_CODE.task_files,
        jobs=lambda files, report: agents.cline.tasks.jobs("kilo", files),
    ),
    Reader(
        name="gemini-cli",
        label="Gemini CLI",
        agent="gemini-cli",
        version=3,
        marks_undone=True,
        folder_variables=("GEMINI_CLI_HOME",),
        places=locations.gemini_cli_folders,
        files=locations.gemini_cli_files,
        jobs=lambda files, report: agents.gemini_cli.sessions.jobs(files),
    ),
    Reader(
        name="antigravity",
        label="Antigravity",
        agent="antigravity",
        version=1,
        places=locations.antigravity_folders,
        files=locations.antigravity_files,
        jobs=lambda files, report: agents.antigravity.transcripts.jobs(files),
    ),
    Reader(
        name="windsurf",
        label="Windsurf",
        agent="windsurf",
        version=2,
        places=locations.windsurf_folders,
        files=locations.windsurf_files,
        jobs=lambda files, report: agents.windsurf.transcripts.jobs(files),
    ),
)

AGENTS = tuple(dict.fromkeys(reader.agent for reader in READERS))

_CURSOR = tuple(reader for reader in READERS if reader.agent == "cursor")
_CLAUDE_CODE = tuple(reader for reader in READERS if reader.agent == "claude-code")
_CODEX = tuple(reader for reader in READERS if reader.agent == "codex")
