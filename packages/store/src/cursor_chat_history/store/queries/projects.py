"""Which conversations belong to a project, named by its folder or by its name."""

import os
import re

from cursor_chat_history.store.answers.conversations import ProjectMatch
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.queries.sql import Where, containing, under
from cursor_chat_history.store.schema.tables import Conversation

_ABSOLUTE = re.compile(r"/|[a-zA-Z]:[\\/]")


def as_folder(project: str) -> str | None:
    """None if `project` is a name."""
    project = os.path.expanduser(project)
    if not _ABSOLUTE.match(project) or "\0" in project:
        return None
    if project[1:2] == ":":
        project = project[0].lower() + project[1:].replace("\\", "/")
    return project.rstrip("/")


def opened_in(folder: str) -> tuple[str, list[str]]:
    """A condition for conversations opened in the folder, below it, or in another checkout of it."""
    real = as_folder(os.path.realpath(folder)) or folder
    repositories = """SELECT key FROM repositories WHERE top = ? UNION SELECT repository_key FROM files
        WHERE location = ? AND path = ''"""
    return f"{under('workspace_root')} OR repository_key IN ({repositories})", [*[folder] * 3, real, folder]


def narrow_to_project(transaction: Transaction, where: Where, project: str) -> None:
    if (folder := as_folder(project)) is not None:
        condition, parameters = opened_in(folder)
        edited = f"""SELECT conversation_key FROM files CROSS JOIN conversation_files ON file_key = files.key
            WHERE {under("location")} AND kind = 'edited'"""
        where.add(f"{condition} OR conversations.key IN ({edited})", *parameters, *[folder] * 3)
        return
    exact = Where()
    exact.add("project_name = ? COLLATE NOCASE", project)
    if transaction.value(f"SELECT 1 FROM conversations WHERE {exact}", exact.parameters):
        where.add(str(exact), *exact.parameters)
    else:
        where.add("workspace_root LIKE ? ESCAPE '^'", containing(project))


def project_match(conversation: Conversation, project: str, files: list[str]) -> tuple[float, ProjectMatch]:
    """How closely a conversation that passed the filter belongs to the project."""
    workspace, wanted = (conversation.workspace_root or "").lower(), (as_folder(project) or project).lower()
    exact = wanted in (workspace, (conversation.project_name or "").lower())
    partial = not exact and f"/{wanted.lstrip('/')}/" in f"/{workspace}/"
    by_files = not exact and not partial and as_folder(project) is not None
    details = ProjectMatch(
        exact_path_match=exact,
        partial_path_match=partial,
        file_path_match=by_files,
        fuzzy_match=not (exact or partial or by_files),
        matched_paths=[conversation.workspace_root] if conversation.workspace_root and not by_files else [],
        matched_files=files if by_files else [],
    )
    return 1.0 if exact else 0.8 if partial else 0.6 if by_files else 0.4, details
