"""Which conversations belong to a project, named by its folder or by its name."""

import os

from cursor_chat_history.store.answers.conversations import ProjectMatch
from cursor_chat_history.store.conversations.finding import StoredConversation
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.sql import Sql, contains, under
from cursor_chat_history.store.text.folders import as_folder


def opened_in(folder: str) -> Sql:
    """Ask whether a conversation was opened in the folder, below it, or in another checkout of it."""
    return Sql(
        """:is_inside OR repository_key IN (
            SELECT key FROM repositories WHERE top = :real
            UNION SELECT repository_key FROM files WHERE location = :folder AND path = '')""",
        is_inside=under("workspace_root", folder),
        real=real_folder(folder),
        folder=folder,
    )


def real_folder(folder: str) -> str:
    return as_folder(os.path.realpath(folder)) or folder


def in_project(reading: Reading, project: str) -> Sql:
    folder = as_folder(project)
    if folder is not None:
        return Sql(
            """:was_opened_there OR conversations.key IN (
                SELECT conversation_key
                FROM files
                CROSS JOIN conversation_files ON file_key = files.key
                WHERE :is_inside AND kind = 'edited')""",
            was_opened_there=opened_in(folder),
            is_inside=under("location", folder),
        )
    has_that_name = Sql("project_name = :name COLLATE NOCASE", name=project)
    if reading.exists("SELECT 1 FROM conversations WHERE :has_that_name", has_that_name=has_that_name):
        return has_that_name
    return contains("workspace_root", project)


def project_match(
    conversation: StoredConversation, project: str, files: list[str]
) -> tuple[float, ProjectMatch]:
    """Tell how closely a conversation that passed the filter belongs to the project."""
    workspace = (conversation.workspace_root or "").lower()
    wanted = (as_folder(project) or project).lower()
    if wanted in (workspace, (conversation.project_name or "").lower()):
        how = "exact"
    elif f"/{wanted.lstrip('/')}/" in f"/{workspace}/":
        how = "partial"
    elif as_folder(project) is not None:
        how = "files"
    else:
        how = "fuzzy"
    details = ProjectMatch(
        exact_path_match=how == "exact",
        partial_path_match=how == "partial",
        file_path_match=how == "files",
        fuzzy_match=how == "fuzzy",
        matched_paths=[conversation.workspace_root] if conversation.workspace_root and how != "files" else [],
        matched_files=files if how == "files" else [],
    )
    return {"exact": 1.0, "partial": 0.8, "files": 0.6, "fuzzy": 0.4}[how], details
