"""An agent's folder, of which someone with two accounts has two."""

import os
from collections.abc import Iterable
from pathlib import Path

from cursor_chat_history.store.disk import folders_named_by


def agent_folders(variable: str, default: Path) -> list[Path]:
    """List each folder that the variable names or has named, and then the default one."""
    return [*map(Path, folders_named_by(variable)), default]


def distinct(paths: Iterable[Path]) -> list[Path]:
    """Keep the first of paths that lead to one place. Accounts often share a history through a link."""
    by_target: dict[str, Path] = {}
    for path in paths:
        by_target.setdefault(os.path.realpath(path), path)
    return list(by_target.values())
