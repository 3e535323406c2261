"""Which project a chat of Cursor's editor belongs to. No one place says so for a whole history."""

import base64
from collections.abc import Iterator
from pathlib import Path

from cursor_chat_history.readers.agents.cursor import protobuf, wire
from cursor_chat_history.readers.agents.cursor.database import Database
from cursor_chat_history.readers.agents.cursor.profiles import Profile, folders_of_window_with
from cursor_chat_history.readers.formats.editor_windows import (
    uri_path,
    uri_paths,
    window_folders,
    workspace_file_folders,
)
from cursor_chat_history.readers.formats.fitting import fit_json
from cursor_chat_history.readers.formats.loose_json import at, fields_at


def folders_of(
    profile: Profile, database: Database, composer_id: str, composer: wire.Composer, header: wire.Header
) -> list[str]:
    """The chat's folders, according to the first place that knows them."""
    for folders in _candidates(profile, database, composer_id, composer, header):
        if folders:
            return folders
    return []


def request_context(database: Database, composer_id: str) -> wire.RequestContext:
    """The first of the chat's request contexts that tells anything of the project."""
    for value in database.values_under(f"messageRequestContext:{composer_id}"):
        context = fit_json(value, wire.RequestContext)
        if context.project_layouts or context.git_status_raw:
            return context
    return wire.RequestContext()


def workspaces_in(state: bytes) -> list[str]:
    """The folders that a conversation state, in protobuf, names."""
    return uri_paths(uri.decode(errors="replace") for uri in protobuf.values(state, protobuf.WORKSPACE_FIELD))


def _candidates(
    profile: Profile, database: Database, composer_id: str, composer: wire.Composer, header: wire.Header
) -> Iterator[list[str]]:
    """What each place says, the most trusted first. A place is only read if those before it had nothing."""
    worktrees = (composer.git_worktree, composer.agent_location, header.git_worktree, header.agent_location)
    yield uri_paths(worktree.worktree_path for worktree in worktrees)
    for record in (composer, header):
        identifier = record.workspace_identifier
        yield uri_paths([identifier.uri])
        yield workspace_file_folders(uri_path(identifier.config_path))
        window = identifier.id or record.workspace_id
        if window:
            yield window_folders(profile.window_storage / Path(window).name)
    yield folders_of_window_with(profile, composer_id)
    repositories = (*composer.tracked_git_repos, *header.tracked_git_repos)
    yield uri_paths(repository.repo_path for repository in repositories)
    yield workspaces_in(_decoded_state(composer.conversation_state))
    layouts = map(fields_at, request_context(database, composer_id).project_layouts)
    yield uri_paths(at(layout, "listDirV2Result", "directoryTreeRoot", "absPath") for layout in layouts)


def _decoded_state(encoded: str) -> bytes:
    try:
        if encoded.startswith("~"):
            return base64.b64decode(encoded[1:])
        return bytes.fromhex(encoded)
    except ValueError:
        return b""
