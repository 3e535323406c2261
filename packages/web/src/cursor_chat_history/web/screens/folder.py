"""Browsing a project's files, as they are or as a commit had them."""

from starlette.responses import Response

from cursor_chat_history.web.data.commits import commit_named
from cursor_chat_history.web.data.projects import FileListing, list_folder
from cursor_chat_history.web.screens.visit import Visit


def show(visit: Visit) -> Response:
    project = visit.project
    commit = commit_named(visit.store, project, visit.revision) if visit.revision else None
    revision = commit.commit_hash if commit else None
    return visit.page(
        "folder.html",
        project=project,
        folder=list_folder(
            FileListing(visit.store, project, revision), visit.named("path").removesuffix("/")
        ),
        commit=commit,
        revision=revision,
    )
