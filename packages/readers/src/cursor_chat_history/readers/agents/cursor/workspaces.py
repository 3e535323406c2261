"""Which project a chat belongs to. No one place says so for a whole history, so each is asked in turn."""

import base64
import binascii
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import protobuf
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.formats.editor_folders import (
    uri_path,
    window_folders,
    workspace_file_folders,
)
from cursor_chat_history.readers.formats.files import children
from cursor_chat_history.readers.formats.loose_json import Fields, at, fields_at, list_at, text_at
from cursor_chat_history.readers.formats.report import Report
from cursor_chat_history.readers.formats.sqlite_files import read_only

_PANE = "workbench.panel.aichat.view."


class Workspaces:
    def __init__(self, database: Database, storage: Path) -> None:
        self._database, self._storage = database, storage

    def header(self, composer_id: str) -> Fields:
        return self._database.header(composer_id) or self._listed_headers.get(composer_id, {})

    def folders(self, composer_id: str, composer: Fields, header: Fields) -> list[str]:
        return next(filter(None, self._answers(composer_id, composer, header)), [])

    def request_context(self, composer_id: str) -> Fields:
        rows = self._database.under(f"messageRequestContext:{composer_id}")
        contexts = (fields_at(value) for _, value in rows)
        return next((c for c in contexts if c.get("projectLayouts") or c.get("gitStatusRaw")), {})

    def _answers(self, composer_id: str, composer: Fields, header: Fields) -> Iterator[list[str]]:
        records = (composer, header)
        yield _paths(
            at(r, place, "worktreePath") for r in records for place in ("gitWorktree", "agentLocation")
        )
        for record in records:
            identifier = record.get("workspaceIdentifier")
            yield _paths([at(identifier, "uri")])
            yield workspace_file_folders(uri_path(at(identifier, "configPath")))
            if window := text_at(identifier, "id") or text_at(record, "workspaceId"):
                yield window_folders(self._storage / Path(window).name)
        yield self._windows.get(composer_id, [])
        yield _paths(at(repo, "repoPath") for r in records for repo in list_at(r, "trackedGitRepos"))
        yield workspaces_in(_state(text_at(composer, "conversationState")))
        layouts = map(fields_at, list_at(self.request_context(composer_id), "projectLayouts"))
        yield _paths(at(layout, "listDirV2Result", "directoryTreeRoot", "absPath") for layout in layouts)

    @cached_property
    def _listed_headers(self) -> dict[str, Fields]:
        headers = list_at(self._database.item("composer.composerHeaders"), "allComposers")
        return {text_at(header, "composerId"): fields_at(header) for header in headers}

    @cached_property
    def _windows(self) -> dict[str, list[str]]:
        windows: dict[str, list[str]] = {}
        for name in sorted(entry.path for entry in children(self._storage, Report())):
            if folders := window_folders(Path(name)):
                windows |= dict.fromkeys(_chats_of_window(Path(name, "state.vscdb")), folders)
        return windows


def source_repository(header: Fields) -> str | None:
    """The repository that one of Cursor's own worktrees was made from."""
    return uri_path(at(header, "agentLocation", "sourceRepoRootPath"))


def workspaces_in(state: bytes) -> list[str]:
    return _paths(uri.decode(errors="replace") for uri in protobuf.values(state, protobuf.WORKSPACE_FIELD))


def _chats_of_window(path: Path) -> list[str]:
    try:
        with read_only(path) as connection:
            database = Database(connection)
            listed = database.item("composer.composerData")
            panes = database.items("workbench.panel.composerChatViewPane")
    except sqlite3.Error:
        return []  # the reader of chat tabs opens the same file, and reports it
    return [
        *(text_at(composer, "composerId") for composer in list_at(listed, "allComposers")),
        *map(text_at, list_at(listed, "selectedComposerIds")),
        *(key.removeprefix(_PANE) for pane in panes for key in pane),
    ]


def _paths(uris: Iterable[object]) -> list[str]:
    return [path for path in map(uri_path, uris) if path]


def _state(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded[1:]) if encoded.startswith("~") else bytes.fromhex(encoded)
    except (binascii.Error, ValueError):
        return b""
