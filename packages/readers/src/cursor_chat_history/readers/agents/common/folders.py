"""Where an agent keeps its state. This is used before every question, so it imports no parser."""

from pathlib import Path

from cursor_chat_history.store.disk import folders_named_by


def agent_folders(variable: str, *usual: Path) -> list[Path]:
    """The folders that the variable names or has named, and then the usual ones."""
    return list(dict.fromkeys([*map(Path, folders_named_by(variable)), *usual]))
