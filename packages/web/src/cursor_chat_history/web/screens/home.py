"""Projects, recent work, activity over time, and which folders have reasons."""

from functools import partial

from starlette.responses import Response

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.web.data.overview import (
    activity_in,
    conversations_between,
    first_and_last_day,
    recent_shared_work,
)
from cursor_chat_history.web.data.projects import (
    FileListing,
    FolderEntry,
    Project,
    largest_folders,
    list_folder,
)
from cursor_chat_history.web.rendering.chart import chart_of
from cursor_chat_history.web.screens.visit import Visit

_RECENT_CONVERSATIONS = 8
_RECENT_PROJECTS = 6
_FOLDERS = 12


def show(visit: Visit) -> Response:
    history = visit.history
    recent = history.conversations(limit=_RECENT_CONVERSATIONS)
    main = next((project for project in visit.projects if project.git_dir and project.exists), None)
    git_dirs = [project.git_dir for project in visit.projects if project.git_dir]
    shared = recent_shared_work(history.store, git_dirs, _RECENT_CONVERSATIONS)
    if not (recent.total_found or shared):
        return visit.page("no_history.html", sources=history.sources(), project=main)
    listed = visit.projects if visit.text("projects") == "all" else visit.projects[:_RECENT_PROJECTS]
    history.add_commits(recent.conversations)
    chart = None
    if recent.total_found:
        chart = chart_of(*first_and_last_day(history.store), partial(conversations_between, history.store))
    return visit.page(
        "home.html",
        recent=recent,
        shared=shared,
        projects=[(project, activity_in(history.store, project.top, project.git_dir)) for project in listed],
        project_count=len(visit.projects),
        chart=chart,
        project=main,
        folders=_folders_of(visit, main) if main else [],
    )


def _folders_of(visit: Visit, project: Project) -> list[FolderEntry]:
    """List a project's largest folders, or none if git fails: that must not break the home page."""
    listing = FileListing(visit.store, project)
    try:
        return largest_folders(listing, _FOLDERS) or list_folder(listing).entries[:_FOLDERS]
    except GitError:
        return []
