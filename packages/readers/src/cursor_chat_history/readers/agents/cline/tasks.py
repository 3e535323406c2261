"""The task folders of older Cline, Roo Code and Kilo Code, in the storage of whichever editor ran them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

import json5

from cursor_chat_history.readers.agents.cline.sessions import data_folder
from cursor_chat_history.readers.agents.cline.task_rows import approvals, messages_of
from cursor_chat_history.readers.contract import Job, Reader
from cursor_chat_history.readers.formats.editor_folders import VS_CODE, user_folders
from cursor_chat_history.readers.formats.files import SourceFile, by_folder, existing, fingerprint, walk
from cursor_chat_history.readers.formats.json_records import read_document, read_whole
from cursor_chat_history.readers.formats.loose_json import ANY_JSON, at, decoded, list_at, text_at, text_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.store import Transcript

_ROWS, _HISTORY, _ITEM = "ui_messages.json", "api_conversation_history.json", "history_item.json"
_STATED_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.+?)\) Files")


def _optional(path: Path) -> object:
    return decoded(read_whole(str(path))) if path.exists() else None


def _task_folders(storage: Path) -> dict[str, str]:
    tasks = list_at(_optional(storage / "state" / "taskHistory.json"))
    return {text_at(task, "id"): text_at(task, "cwdOnTaskInitialization") for task in tasks}


def _load(
    agent: str, folder: Path, listed: Callable[[Path], dict[str, str]], report: Report
) -> Transcript | None:
    rows, history = (
        list_at(read_document(str(folder / _ROWS), ANY_JSON)),
        list_at(_optional(folder / _HISTORY)),
    )
    stated = _STATED_FOLDER.search(text_of(at(history[0], "content"))) if history else None
    recorded = text_at(_optional(folder / _ITEM), "workspace") or listed(folder.parents[1]).get(folder.name)
    cwd = absolute_path(recorded or (stated[1] if stated else None))
    if not (messages := list(messages_of(rows, approvals(history), cwd, report))):
        return None
    finished = "completion_result" in (at(rows[-1], "ask"), at(rows[-1], "say"))
    return Transcript(f"{agent}:{folder.name}", agent, messages, workspace=cwd, finished=finished)


def _jobs(agent: str, files: Sequence[SourceFile], report: Report) -> Iterator[Job]:
    listed = cache(_task_folders)
    for folder, parts in by_folder(files).items():
        if any(part.path.endswith(_ROWS) for part in parts):
            yield Job(
                f"{agent}:{folder.name}",
                fingerprint(parts),
                str(folder),
                partial(_load, agent, folder, listed),
            )


@lru_cache(maxsize=32)
def _chosen_storage(settings: SourceFile, setting: str) -> str:
    try:
        text = Path(settings.path).read_text(encoding="utf-8-sig")
        return text_at(json5.loads(text), setting) if setting in text else ""
    except (OSError, ValueError, RecursionError):
        return ""


def _folders(extension: str, setting: str) -> list[str]:
    users = user_folders(*VS_CODE, "Cursor", "Windsurf")
    storages = [os.path.join(user, "globalStorage", extension) for user in users]
    if setting:
        settings = existing((os.path.join(user, "settings.json") for user in users), Report())
        storages += filter(None, (_chosen_storage(file, setting) for file in settings))
    else:
        storages.append(str(data_folder()))
    return [os.path.join(storage, "tasks") for storage in storages]


def _reader(agent: str, label: str, extension: str, setting: str = "") -> Reader:
    def files(report: Report) -> Iterator[SourceFile]:
        for folder in _folders(extension, setting):
            yield from walk(folder, (_ROWS, _HISTORY), 1, report)

    def places() -> list[Path]:
        return list(map(Path, _folders(extension, setting)))

    return Reader(f"{agent}-tasks", label, 1, places, files, partial(_jobs, agent), agent)


READERS = (
    _reader("cline", "Cline tasks", "saoudrizwan.claude-dev"),
    _reader("roo", "Roo Code", "rooveterinaryinc.roo-cline", "roo-cline.customStoragePath"),
    _reader("kilo", "Kilo Code tasks", "kilocode.kilo-code", "kilo-code.customStoragePath"),
)
