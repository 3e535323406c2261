"""The editors and agents that can run our hook or our server, and where each is told so."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path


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


def cursor() -> Host:
    folder = Path.home() / ".cursor"
    return Host(
        "cursor",
        "Cursor",
        (folder,),
        folder / "hooks.json",
        folder / "hooks" / "cursor-history-link.sh",
        {"afterFileEdit": None, "stop": None},
        folder / "mcp.json",
    )


def claude() -> Host:
    chosen = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(chosen or Path.home() / ".claude")
    servers = Path(chosen or Path.home(), ".claude.json")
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


def present_hosts(agents_with_history: Collection[str]) -> list[Host]:
    """List those that are installed. One may have kept history before it has made a folder of settings."""
    return [
        host for host in all_hosts() if host.name in agents_with_history or any(map(Path.exists, host.signs))
    ]
