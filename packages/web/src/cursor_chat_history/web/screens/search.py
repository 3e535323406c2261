"""Searching, or with no words, listing conversations."""

from starlette.responses import Response

from cursor_chat_history.linker.time_phrases import time_span
from cursor_chat_history.store import ConversationList, Filter, InvalidInputError, Search, SearchResults
from cursor_chat_history.store.read.conversations import stored_agents
from cursor_chat_history.web.data.overview import stored_branches
from cursor_chat_history.web.screens.visit import Visit

_PAGE_SIZE = 20
_FIELDS = ("q", "project", "agent", "branch", "since", "until")


def show(visit: Visit) -> Response:
    asked = {name: visit.text(name).strip() for name in _FIELDS}
    page = visit.number("page") or 1
    found = None
    mistake = None
    try:
        found = _find(visit, asked, offset=(page - 1) * _PAGE_SIZE)
    except InvalidInputError as error:  # it is shown under the form, where it can be put right
        mistake = str(error)
    return visit.page(
        "search.html",
        400 if mistake else 200,
        asked=asked,
        found=found,
        mistake=mistake,
        page=page,
        has_more=bool(found and found.total_found > page * _PAGE_SIZE),
        projects=visit.projects,
        agents=sorted(stored_agents(visit.history.store)),
        branches=stored_branches(visit.history.store),
    )


def _find(visit: Visit, asked: dict[str, str], offset: int) -> SearchResults | ConversationList:
    since, until = time_span(start=asked["since"], end=asked["until"])
    only = Filter(
        project=_folder_of(visit, asked["project"]),
        agent=asked["agent"] or None,
        branch=asked["branch"] or None,
        since=since,
        until=until,
    )
    if not asked["q"]:
        return visit.history.conversations(only, limit=_PAGE_SIZE, offset=offset)
    search = Search(asked["q"], near=visit.site.folder)
    return visit.history.search(search, only, limit=_PAGE_SIZE, offset=offset)


def _folder_of(visit: Visit, key: str) -> str | None:
    folders = {project.key: project.top for project in visit.projects}
    if key and key not in folders:
        raise InvalidInputError("That project is no longer known. Choose another.")
    return folders.get(key)
