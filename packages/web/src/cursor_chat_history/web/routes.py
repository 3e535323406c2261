"""Which screen answers at which address, and how a failure looks."""

from collections.abc import Callable
from typing import TypeAlias

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cursor_chat_history.store import AmbiguousError, HistoryError, InvalidInputError, NotFoundError
from cursor_chat_history.store.paths import log_fault, log_path
from cursor_chat_history.web.rendering.pages import script_names, static_text, stylesheet
from cursor_chat_history.web.screens import (
    commit,
    commit_list,
    commit_range,
    conversation,
    file,
    folder,
    home,
    lines,
    links,
    search,
    steps,
)
from cursor_chat_history.web.screens.visit import Site, Visit

_Screen: TypeAlias = Callable[[Visit], Response]

_PAGES: dict[str, _Screen] = {
    "/": home.show,
    "/search": search.show,
    "/conversation/{conversation:path}": conversation.show,
    "/commit/{commit}": commit.show,
    "/project/{project}/commits": commit_list.show,
    "/project/{project}/range": commit_range.show,
    "/project/{project}/folder/{path:path}": folder.show,
    "/project/{project}/file/{path:path}": file.show,
    "/project/{project}/work/{path:path}": file.show_work,
}
# These go on from a page that is open, so they wait for no sync.
_FOLLOW_UPS: dict[str, _Screen] = {
    "/project/{project}/reasons/{path:path}": lines.show_reasons,
    "/project/{project}/before/{path:path}": steps.step_back,
    "/project/{project}/present/{path:path}": steps.step_to_present,
    "/edit/{conversation:path}": conversation.show_edit,
    "/edit-fates/{conversation:path}": conversation.show_edit_fates,
    "/export/{conversation:path}": conversation.export,
    "/fates": search.show_fates,
    "/commit/{commit}/fates": commit.show_fates,
    "/project/{project}/range/fates": commit_range.show_fates,
    "/project/{project}/diff": commit_range.show_file,
}
_ACTIONS: dict[str, _Screen] = {
    "/commit/{commit}/link": links.add,
    "/commit/{commit}/unlink": links.remove,
}


def application(site: Site) -> Starlette:
    return Starlette(
        routes=[
            _static_route("page.css", stylesheet(), "text/css"),
            _static_route("icon.svg", static_text("icon.svg"), "image/svg+xml"),
            *(
                _static_route(name, static_text(f"scripts/{name}"), "text/javascript")
                for name in script_names()
            ),
            *(_route(site, path, _after_sync(screen), "GET") for path, screen in _PAGES.items()),
            *(_route(site, path, screen, "GET") for path, screen in _FOLLOW_UPS.items()),
            *(_route(site, path, screen, "POST") for path, screen in _ACTIONS.items()),
        ],
        exception_handlers={404: lambda request, _: _no_such_page(Visit(site, request))},
    )


def _static_route(name: str, text: str, media_type: str) -> Route:
    """Route a file of ours. The browser may keep it, since the next run has other addresses."""
    headers = {"Cache-Control": "private, max-age=86400, immutable"}
    return Route(f"/static/{name}", lambda _: Response(text, media_type=media_type, headers=headers))


def _route(site: Site, path: str, screen: _Screen, method: str) -> Route:
    """Route a path to a screen, and turn its errors into pages."""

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


def _after_sync(screen: _Screen) -> _Screen:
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
