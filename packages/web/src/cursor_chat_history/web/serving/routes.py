"""Which screen answers at which address, and what a failure looks like."""

from collections.abc import Callable
from typing import TypeAlias

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cursor_chat_history.store import AmbiguousError, HistoryError, InvalidInputError, NotFoundError
from cursor_chat_history.store.disk import log_fault, log_path
from cursor_chat_history.web.rendering.pages import static_text
from cursor_chat_history.web.screens import (
    commit,
    commit_range,
    conversation,
    file,
    folder,
    home,
    lines,
    links,
    search,
)
from cursor_chat_history.web.screens.visit import Site, Visit

Screen: TypeAlias = Callable[[Visit], Response]

_PAGES: dict[str, Screen] = {
    "/": home.show,
    "/search": search.show,
    "/conversation/{conversation:path}": conversation.show,
    "/commit/{commit}": commit.show,
    "/project/{project}/range": commit_range.show,
    "/project/{project}/folder/{path:path}": folder.show,
    "/project/{project}/file/{path:path}": file.show,
    "/project/{project}/work/{path:path}": file.show_work,
}
# These go on from a page that is open, so they wait for no sync.
_STEPS: dict[str, Screen] = {
    "/project/{project}/reasons/{path:path}": lines.show_reasons,
    "/project/{project}/before/{path:path}": lines.step_back,
    "/project/{project}/diff": commit_range.show_file,
}
_CHANGES: dict[str, Screen] = {
    "/commit/{commit}/link": links.add,
    "/commit/{commit}/unlink": links.remove,
}
_STATIC_TYPES = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


def application(site: Site) -> Starlette:
    return Starlette(
        routes=[
            *(_static_route(name, media_type) for name, media_type in _STATIC_TYPES.items()),
            *(_route(site, path, _after_sync(screen), "GET") for path, screen in _PAGES.items()),
            *(_route(site, path, screen, "GET") for path, screen in _STEPS.items()),
            *(_route(site, path, screen, "POST") for path, screen in _CHANGES.items()),
        ],
        exception_handlers={404: lambda request, _: _no_such_page(Visit(site, request))},
    )


def _static_route(name: str, media_type: str) -> Route:
    return Route(f"/static/{name}", lambda _: Response(static_text(name), media_type=media_type))


def _route(site: Site, path: str, screen: Screen, method: str) -> Route:
    def answer(request: Request) -> Response:
        visit = Visit(site, request)
        try:
            return screen(visit)
        except NotFoundError as error:
            return visit.problem("Not found", str(error), 404)
        except (InvalidInputError, AmbiguousError) as error:
            return visit.problem("That cannot be done", str(error), 400)
        except (HistoryError, OSError) as error:
            return visit.problem("That did not work", str(error), 503)
        except Exception as error:
            log_fault(f"serving {path}", error)
            advice = f"Please report this {type(error).__name__}, with {log_path()}."
            return visit.problem("A fault of ours", advice, 500)

    return Route(path, answer, methods=[method])


def _after_sync(screen: Screen) -> Screen:
    """Read what is new first. During a first sync, its progress stands in for every screen."""

    def synced(visit: Visit) -> Response:
        visit.sync = visit.site.refresher.catch_up()
        if not visit.sync.is_first:
            return screen(visit)
        response = visit.page("first_sync.html")
        response.headers["Refresh"] = "1"
        return response

    return synced


def _no_such_page(visit: Visit) -> Response:
    return visit.problem("Not found", "There is no page at this address.", 404)
