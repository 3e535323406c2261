"""Claude Code's folders."""

from pathlib import Path

from cursor_chat_history.readers.formats.agent_folders import agent_folders, distinct

FOLDER_VARIABLE = "CLAUDE_CONFIG_DIR"


def projects_folders() -> list[Path]:
    """List the folders of transcripts, one for each account."""
    folders = agent_folders(FOLDER_VARIABLE, Path.home() / ".claude")
    return distinct(folder / "projects" for folder in folders)
