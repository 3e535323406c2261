"""The `open` command, which serves the local page."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cursor_chat_history.cli import session
from cursor_chat_history.cli.commands.options import AsJson
from cursor_chat_history.cli.views import terminal

if TYPE_CHECKING:
    from cursor_chat_history.linker import History

NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the page's address.")]
Port = Annotated[int, Option("--port", min=0, max=65535, help="The page's port. 0 picks a free one.")]


def open_(
    target: Annotated[
        str | None,
        Argument(help="Whatever `why` or `show` takes, a folder, ID#NUMBER, or an earlier run's address."),
    ] = None,
    no_browser: NoBrowser = False,
    port: Port = 0,
    as_json: AsJson = False,
) -> None:
    """Show code and conversations side by side, on a local page."""
    from cursor_chat_history.linker import Target
    from cursor_chat_history.web.screens.opening import place_of

    browser_environment = None if no_browser else os.environ
    if not target:  # the page starts the sync, and shows its progress
        with session.opened() as history:
            serve_page(history, os.getcwd(), "/", port, browser_environment, as_json=as_json)
        return
    asked = Target.parse(target, os.getcwd())
    named = os.path.abspath(asked.name)
    folder = named if os.path.isdir(named) else asked.folder
    with session.refreshed(folder) as history:
        address = place_of(history, target, os.getcwd()).address
        serve_page(history, folder, address, port, browser_environment, as_json=as_json)


def serve_page(
    history: "History",
    folder: str,
    address: str,
    port: int,
    browser_environment: Mapping[str, str] | None,
    *,
    as_json: bool,
    is_demo: bool = False,
) -> None:
    """Serve until interrupted, unless a server is running already.

    A browser is opened at `address` if there is an environment to start it in.
    """
    from cursor_chat_history.web.running import Entrance, running_server

    def lead_to(entrance: Entrance, hint: str) -> None:
        url = entrance.url(address)
        for_one_use = entrance.url_for_one_use(address)
        print(json.dumps({"url": url, "urlForOneUse": for_one_use}) if as_json else url, flush=True)
        terminal.hint(f"Anyone on this machine who has that address can read your chats. {hint}")
        if browser_environment is not None:
            _open_browser(for_one_use, browser_environment)

    running = running_server(history.store)
    if running and port in (0, running.port):
        lead_to(running, "An earlier `open` is serving it.")
        return

    from cursor_chat_history.hooks.agents import can_resume
    from cursor_chat_history.web.server import PageServer

    server = PageServer(history, folder, can_resume, port, is_demo=is_demo)
    server.run(lambda: lead_to(server.entrance, "Ctrl-C stops it."))


def _open_browser(url: str, environment: Mapping[str, str]) -> None:
    """Open a URL from a process of its own, which keeps the browser's chatter out and outlives Ctrl-C."""
    nothing = subprocess.DEVNULL
    # Without `-I`, a `webbrowser.py` in the user's repository would be run instead of Python's.
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", url]
    subprocess.Popen(
        command, env=environment, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
    )
