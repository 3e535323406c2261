"""Reading the task folders of older Cline, Roo Code and Kilo Code."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from cursor_chat_history.readers.agents.cline import wire
from cursor_chat_history.readers.agents.cline.approvals import approvals_in
from cursor_chat_history.readers.agents.cline.copies import newest_folders
from cursor_chat_history.readers.agents.cline.places import TASK_HISTORY, TASK_ROWS
from cursor_chat_history.readers.agents.cline.task_rows import messages_of
from cursor_chat_history.readers.contract import Job
from cursor_chat_history.readers.formats.files import SourceFile, fingerprint
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.json_records import read_document, read_whole
from cursor_chat_history.readers.formats.loose_json import ANY_JSON, decoded, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.store import Transcript

_STATED_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.+?)\) Files")


def jobs(agent: str, files: Sequence[SourceFile]) -> Iterator[Job]:
    with_rows = {os.path.dirname(file.path) for file in files if file.path.endswith(TASK_ROWS)}
    tasks = newest_folders(file for file in files if os.path.dirname(file.path) in with_rows)
    for folder, parts in tasks.items():
        yield Job(f"{agent}:{folder.name}", fingerprint(parts), str(folder), partial(_load, agent, folder))


def _load(agent: str, folder: Path, report: Report) -> Transcript | None:
    rows = fit_each(read_document(str(folder / TASK_ROWS), ANY_JSON), wire.Row)
    history = fit_each(_optional_json(folder / TASK_HISTORY), wire.Record)
    item = fit(_optional_json(folder / "history_item.json"), wire.HistoryItem)
    cwd = absolute_path(item.workspace or _indexed_workspace(folder) or _stated_workspace(history))
    messages = messages_of(rows, approvals_in(history, cwd), cwd, report)
    if not messages:
        return None
    if item.parent_task_id and messages[0].role == "user":
        messages[0].role = "notice"  # the brief that the parent task wrote
    finished = "completion_result" in (rows[-1].ask, rows[-1].say)
    return Transcript(f"{agent}:{folder.name}", agent, messages, workspace=cwd, finished=finished)


def _optional_json(path: Path) -> object:
    if not path.exists():
        return None
    return decoded(read_whole(str(path)))


def _indexed_workspace(task: Path) -> str | None:
    """The task's folder according to Cline's index of all its tasks."""
    index = task.parents[1] / "state" / "taskHistory.json"
    if not index.exists():
        return None
    status = index.stat()
    return _workspaces_by_task(SourceFile(str(index), status.st_size, status.st_mtime_ns)).get(task.name)


@lru_cache(maxsize=8)
def _workspaces_by_task(index: SourceFile) -> dict[str, str]:
    """Read the index, once for all the tasks. Its size and time are in the key, so a change is seen."""
    items = fit_each(decoded(read_whole(index.path)), wire.HistoryItem)
    return {item.id: item.cwd_on_task_initialization for item in items}


def _stated_workspace(history: list[wire.Record]) -> str | None:
    """The folder that the model was told of with the first prompt."""
    if not history:
        return None
    stated = _STATED_FOLDER.search(text_of(history[0].content))
    return stated[1] if stated else None
