"""The editors and agents that can run our hook or our server, and where each is told so."""

import os
from dataclasses import dataclass
from pathlib import Path

from cursor_chat_history.readers.agents.claude_code.sessions import config_folder
from cursor_chat_history.readers.agents.cursor import places


@dataclass(frozen=True)
class Host:
    name: str
    label: str
    signs: tuple[Path, ...]
    """It is installed if any of these exists."""
    hooks_file: Path
    script: Path
    events: dict[str, str | None]
    """Each with its matcher. Only long-established events: one unknown name can disable a whole file."""
    servers_file: Path | None = None

    @property
    def is_present(self) -> bool:
        return any(sign.exists() for sign in self.signs)


def cursor() -> Host:
    folder = places.home_folder()
    return Host(
        "cursor",
        "Cursor",
        (folder, *places.editor_databases()),
        folder / "hooks.json",
        folder / "hooks" / "cursor-history-link.sh",
        {"afterFileEdit": None, "stop": None},
        folder / "mcp.json",
    )


def claude() -> Host:
    folder = config_folder()
    servers = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    return Host(
        "claude-code",
        "Claude Code",
        (folder, servers),
        folder / "settings.json",
        folder / "hooks" / "chat-history-link.sh",
        {"PostToolUse": "Edit|MultiEdit|Write|NotebookEdit", "Stop": None},
        servers,
    )


def windsurf() -> Host:
    folder = Path.home() / ".codeium" / "windsurf"
    events: dict[str, str | None] = {"post_cascade_response_with_transcript": None}
    return Host(
        "windsurf",
        "Windsurf",
        (folder,),
        folder / "hooks.json",
        folder / "hooks" / "cursor-history-link.sh",
        events,
    )


def all_hosts() -> list[Host]:
    return [cursor(), claude(), windsurf()]
