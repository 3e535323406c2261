"""Browsing a project's files, as they are or as a commit had them."""

from starlette.responses import Response

from cursor_chat_history.web.screens.visit import Visit


def show(visit: Visit) -> Response:
    project = visit.project
    commit = visit.viewer.commit(project, visit.revision) if visit.revision else None
    revision = commit.commit_hash if commit else None
    return visit.page(
        "folder.html",
        project=project,
        folder=visit.viewer.folder(project, visit.named("path").removesuffix("/"), revision),
        commit=commit,
        revision=revision,
    )
