"""The one box: going to what it names, searching, or with no words, listing conversations."""

import os
import re

from starlette.responses import Response

from cursor_chat_history.linker.side_by_side import other_threads
from cursor_chat_history.linker.time_phrases import time_span
from cursor_chat_history.store import (
    AmbiguousError,
    ConversationList,
    Filter,
    HistoryError,
    InvalidInputError,
    Search,
    SearchResults,
)
from cursor_chat_history.store.read.conversations import stored_agents
from cursor_chat_history.web.data.commit_list import has_branch
from cursor_chat_history.web.data.overview import labels_of, stored_branches
from cursor_chat_history.web.rendering import addresses
from cursor_chat_history.web.screens.opening import Place, place_of
from cursor_chat_history.web.screens.visit import Visit

_PAGE_SIZE = 20
_FIELDS = ("q", "project", "agent", "branch", "since", "until")
_LONGEST_NAME = 2000
_PROJECTS_TRIED = 6
_HASH = re.compile(r"[0-9a-f]{7,64}")
_MAY_BE_ONLY_A_NAME = re.compile(rf"{_HASH.pattern}|^HEAD|[:#]|\.\.|^(?:localhost|127\.0\.0\.1)/")
"""Any other text is searched for whatever it names, so its search need not wait for git."""
_POINTS_AT_SOMETHING = re.compile(r"\S[:#]\d+(?:-\d+)?$|\w\.\.\.?\w")


def show(visit: Visit) -> Response:
    asked = {name: visit.text(name).strip() for name in _FIELDS}
    page = visit.number("page") or 1
    found = None
    mistake = None
    with other_threads() as pool:  # git looks for a branch or a file of that name meanwhile
        naming = pool.submit(_places_named, visit, asked) if page == 1 else None
        if naming and _MAY_BE_ONLY_A_NAME.search(asked["q"]):
            places, _ = naming.result()
            if places and _is_only_a_name(places[0], asked["q"]):
                return visit.go_to(places[0].address)
        try:
            found = _find(visit, asked, offset=(page - 1) * _PAGE_SIZE)
            visit.history.add_commits(found.conversations)
        except InvalidInputError as error:  # it is shown under the form, where it can be put right
            mistake = str(error)
    places, note = naming.result() if naming else ([], None)
    return visit.page(
        "search.html",
        400 if mistake else 200,
        asked=asked,
        places=places,
        note=note,
        found=found,
        mistake=mistake,
        page=page,
        has_more=bool(found and found.total_found > page * _PAGE_SIZE),
        projects=visit.projects,
        agents=sorted(stored_agents(visit.store)),
        branches=stored_branches(visit.store),
    )


def show_fates(visit: Visit) -> Response:
    """Give the fates of some conversations, for the script to put into a list that is open."""
    names = list(labels_of(visit.store, visit.texts("id")[:_PAGE_SIZE]))
    return visit.page("fates.html", fates=visit.history.fates_of(names, visit.site.folder))


def _places_named(visit: Visit, asked: dict[str, str]) -> tuple[list[Place], str | None]:
    """Find what `open` would take the words for, and any branches of that name.

    Also gives the cause, if they name something but cannot be followed.
    """
    text = asked["q"]
    projects = [project for project in visit.projects if asked["project"] in ("", project.key)]
    folder = projects[0].top if projects and asked["project"] else visit.site.folder
    is_a_file = os.path.lexists(os.path.join(folder, text.partition(":")[0]))
    if not text or len(text) > _LONGEST_NAME or "\0" in text or (len(text.split()) > 1 and not is_a_file):
        return [], None
    places = [
        Place("branch", f"{text} in {project.name}", addresses.commits(project, text))
        for project in projects[:_PROJECTS_TRIED]
        if has_branch(project, text)
    ]
    # Most searches are for one plain word, and need not wait for git to look through the files.
    if places or (text.isalpha() and not is_a_file and text != "HEAD" and not _HASH.fullmatch(text)):
        return places, None
    try:
        return [place_of(visit.history, text, folder)], None
    except (HistoryError, OSError) as error:
        is_worth_saying = isinstance(error, AmbiguousError) or _POINTS_AT_SOMETHING.search(text)
        return [], str(error) if is_worth_saying and not text.isalnum() else None


def _is_only_a_name(place: Place, text: str) -> bool:
    """Tell whether the text can only be meant as a name. A file's or a branch's may well be searched for."""
    if place.kind in ("commit", "conversation"):
        return bool(_HASH.search(text)) or text.startswith("HEAD")
    return place.kind in ("address", "range", "lines", "message")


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
