"""Projects, recent work, activity over time, and which folders have reasons."""

from starlette.responses import Response

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.store import Filter
from cursor_chat_history.web.data.overview import activity_in, conversations_by_day
from cursor_chat_history.web.data.projects import FolderEntry, Project
from cursor_chat_history.web.rendering.chart import bars_of
from cursor_chat_history.web.screens.visit import Visit

_RECENT_CONVERSATIONS = 8
_RECENT_PROJECTS = 6
_FOLDERS = 12


def show(visit: Visit) -> Response:
    history = visit.history
    recent = history.conversations(limit=_RECENT_CONVERSATIONS)
    main = next((project for project in visit.projects if project.git_dir and project.exists), None)
    if not recent.total_found:
        return visit.page("no_history.html", sources=history.sources(), project=main)
    listed = visit.projects if visit.text("projects") == "all" else visit.projects[:_RECENT_PROJECTS]
    return visit.page(
        "home.html",
        recent=recent,
        projects=[(project, activity_in(history.store, project.top, project.git_dir)) for project in listed],
        project_count=len(visit.projects),
        chart=bars_of(conversations_by_day(history.store, Filter())),
        project=main,
        folders=_folders_of(visit, main) if main else [],
    )


def _folders_of(visit: Visit, project: Project) -> list[FolderEntry]:
    """List a project's largest folders, or none if git fails: that must not break the home page."""
    try:
        return (
            visit.viewer.largest_folders(project, _FOLDERS) or visit.viewer.folder(project).entries[:_FOLDERS]
        )
    except GitError:
        return []
