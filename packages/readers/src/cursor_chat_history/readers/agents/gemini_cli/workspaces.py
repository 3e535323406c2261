"""Which folder a Gemini CLI chat ran in. None of its records says."""

from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.agents.gemini_cli.log import Log
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, text_at
from cursor_chat_history.readers.formats.paths import absolute_path


class _CalledPath(NamedTuple):
    asked: str
    """As the model gave it, which may be relative."""
    resolved: str | None


def workspace_of(project: Path, log: Log) -> str | None:
    """Find the folder that `tmp/<project>` stands for: from a file that names it, or else by its hash."""
    marker = project / ".project_root"
    if marker.is_file():
        return absolute_path(marker.read_text(encoding="utf-8-sig").strip())

    project_names = _project_names(project.parents[1] / "projects.json")
    paths = [_called_path(call) for record in log.records.values() for call in record.tool_calls]
    candidates = list(project_names)
    for path in paths:
        candidates += map(str, PurePosixPath(path.resolved or path.asked).parents)
    project_hash = log.header.project_hash or project.name
    for folder in candidates:
        if project_names.get(folder) == project.name or sha256(folder.encode()).hexdigest() == project_hash:
            return absolute_path(folder)

    for path in paths:
        if path.resolved and path.resolved.endswith(f"/{path.asked}"):
            return path.resolved.removesuffix(f"/{path.asked}")
    return None


def _project_names(index: Path) -> Fields:
    """The name under `tmp` of each folder that Gemini CLI has run in."""
    if not index.is_file():
        return {}
    return fields_at(fields_at(index.read_bytes()), "projects")


def _called_path(call: wire.ToolCall) -> _CalledPath:
    changed = fit(call.result_display, wire.ChangedFile)
    return _CalledPath(text_at(call.args, "file_path"), absolute_path(changed.file_path))
