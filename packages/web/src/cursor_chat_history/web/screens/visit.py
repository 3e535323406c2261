"""One request, with what every screen needs to answer it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from cursor_chat_history.linker import History
from cursor_chat_history.store import InvalidInputError, NotFoundError
from cursor_chat_history.web.data.projects import FileListing, Project, ShownFile, list_projects
from cursor_chat_history.web.data.versions import ShownVersions
from cursor_chat_history.web.refreshing import Refresher, SyncState
from cursor_chat_history.web.rendering.colours import Palette
from cursor_chat_history.web.rendering.pages import render

CanResume: TypeAlias = Callable[[str, str], bool]
"""Takes an agent and a conversation's id, and tells whether the `resume` command works for it."""

_NUMBER = re.compile(r"[1-9][0-9]{0,7}")
_LINES = re.compile(rf"({_NUMBER.pattern})(?:-({_NUMBER.pattern}))?")
_HASH = re.compile(r"[0-9a-f]{4,64}")
_THEMES = ("light", "dark")


@dataclass(frozen=True)
class Site:
    """What all the requests to one server share."""

    history: History
    folder: str
    """Where the user is."""
    can_resume: CanResume
    refresher: Refresher
    is_demo: bool = False
    versions: ShownVersions = field(default_factory=ShownVersions)


class Visit:
    """One request. All that comes from it is parsed here."""

    def __init__(self, site: Site, request: Request) -> None:
        self.site = site
        self.history = site.history
        self.store = site.history.store
        self.sync: SyncState | None = None
        self._request = request

    def named(self, name: str) -> str:
        """Give a part of the address's path."""
        return str(self._request.path_params[name])

    def text(self, name: str) -> str:
        """Give a value from the query. Empty if there is none."""
        return self._request.query_params.get(name, "")

    def texts(self, name: str) -> list[str]:
        """Give the values of a name that the query may repeat."""
        return list(filter(None, self._request.query_params.getlist(name)))

    def number(self, name: str) -> int | None:
        """Give a number from the query, counted from 1. None if there is none."""
        given = self.text(name)
        return _checked_number(name, given) if given else None

    def numbers(self, name: str) -> list[int]:
        """Give the numbers of a name that the query may repeat."""
        return [_checked_number(name, given) for given in self.texts(name)]

    @cached_property
    def lines(self) -> tuple[int, int] | None:
        """The first and the last line that were chosen."""
        given = "".join(self.text("line").split()).replace("–", "-")
        if not given:
            return None
        found = _LINES.fullmatch(given)
        if not found:
            raise InvalidInputError("Give a line as 12, or some lines as 12-20.")
        ends = int(found[1]), int(found[2] or found[1])
        return min(ends), max(ends)

    @property
    def revision(self) -> str | None:
        """The commit whose files are asked for. None for those on disk."""
        return _checked_hash(self.text("at")) if self.text("at") else None

    @property
    def commit_hash(self) -> str:
        return _checked_hash(self.named("commit"))

    @cached_property
    def projects(self) -> list[Project]:
        return list_projects(self.store, self.site.folder)

    @cached_property
    def project(self) -> Project:
        """The project that the address names."""
        for project in self.projects:
            if project.key == self.named("project") and project.exists:
                return project
        raise NotFoundError("No project has this address. It may have been moved, deleted or excluded.")

    @cached_property
    def file(self) -> ShownFile:
        """The file that the address names, on disk or in a commit, if it may be shown."""
        return FileListing(self.store, self.project, self.revision).file(self.named("path"))

    def page(
        self, template: str, status: int = 200, palette: Palette | None = None, /, **values: object
    ) -> Response:
        """Render a template, with the values that every page needs."""
        theme = self._request.cookies.get("chat-history-theme")
        html = render(
            template,
            palette,
            standalone=False,
            is_demo=self.site.is_demo,
            theme=theme if theme in _THEMES else None,
            query=self.text("q"),
            sync=self.sync,
            **values,
        )
        return HTMLResponse(html, status)

    def problem(self, heading: str, message: str, status: int) -> Response:
        """Render a page that says what went wrong."""
        return self.page("problem.html", status, heading=heading, message=message)

    def go_to(self, address: str) -> Response:
        return RedirectResponse(address, status_code=303)


def _checked_number(name: str, given: str) -> int:
    if not _NUMBER.fullmatch(given):
        raise InvalidInputError(f"`{name}` must be a number, counted from 1.")
    return int(given)


def _checked_hash(given: str) -> str:
    """Accept only a hash. A name such as HEAD would mean another commit tomorrow."""
    if not _HASH.fullmatch(given):
        raise NotFoundError("That is not a commit's hash.")
    return given
