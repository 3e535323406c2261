"""VS Code, as code-server in a browser, with our extension installed by `editor install`."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page, expect, sync_playwright

EDITORS_VARIABLE = "CHAT_HISTORY_LIVE_EDITORS"
PICTURES_VARIABLE = "CHAT_HISTORY_LIVE_PICTURES"
PROGRAM = shutil.which("cursor-chat-history-mcp", path=sysconfig.get_path("scripts")) or ""

_PORT = 8123
_PATIENCE_SECONDS = 90
_QUIET_SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "chat.disableAIFeatures": True,
    "workbench.enableExperiments": False,
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "editor.minimap.enabled": False,
    "git.enabled": False,
}
# A decoration's text is in no element, but in a style.
_READ_HINT = """() => [...document.querySelectorAll('.view-line [class*="ced-"]')]
    .map(span => getComputedStyle(span, '::after').content)
    .find(text => text.startsWith('"'))?.slice(1, -1) ?? ''"""


def editor_command(name: str) -> str:
    return f"{os.environ[EDITORS_VARIABLE]}/bin/{name}"


def editors_environment() -> dict[str, str]:
    """Give this process's variables, with the editors and what they need on PATH, and no gallery."""
    path = f"{os.environ[EDITORS_VARIABLE]}/bin:{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "EXTENSIONS_GALLERY": "{}"}


class Workbench:
    """One window of the editor."""

    def __init__(self, tab: Page) -> None:
        self.tab = tab

    def command(self, title: str) -> None:
        self.tab.keyboard.press("F1")
        self.tab.keyboard.type(title)
        expect(self.tab.locator(".quick-input-list .monaco-list-row").first).to_contain_text(title)
        self.tab.keyboard.press("Enter")

    def go_to_line(self, number: int) -> None:
        self.tab.keyboard.press("Control+g")
        self.tab.keyboard.type(str(number))
        expect(self.tab.locator(".quick-input-list")).to_contain_text(f"line {number}")
        self.tab.keyboard.press("Enter")

    def hint(self) -> str:
        return str(self.tab.evaluate(_READ_HINT))

    def wait_for_hint(self, words: str) -> None:
        """Wait until the hint has these words or, with none, until there is no hint."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (words in self.hint() if words else not self.hint()):
            assert time.monotonic() < deadline, f"The hint is {self.hint()!r}, and not {words!r}."
            self.tab.wait_for_timeout(100)

    def hover_over_hint(self) -> Locator:
        self.tab.mouse.move(700, 600)
        box = self.tab.locator('.view-line [class*="ced-"]').last.bounding_box()
        assert box
        self.tab.mouse.move(box["x"] + 40, box["y"] + box["height"] / 2, steps=5)
        hover = self.tab.locator(".monaco-hover:not(.hidden)")
        expect(hover).to_be_visible()
        return hover

    def photograph(self, name: str) -> None:
        self.tab.screenshot(path=Path(os.environ[PICTURES_VARIABLE], f"{name}.png"))


@contextmanager
def workbench(
    folder: Path, file: Path, settings: dict[str, object] | None = None, scale: int = 1
) -> Iterator[Workbench]:
    """Install the extension under today's HOME, and open a file of a folder."""
    data = Path.home() / ".local/share/code-server"
    (data / "User").mkdir(parents=True, exist_ok=True)
    (data / "User/settings.json").write_text(json.dumps(_QUIET_SETTINGS | (settings or {})))
    command = editor_command("code-server")
    subprocess.run([PROGRAM, "editor", "install", "--with", command], env=editors_environment(), check=True)
    options = [
        "--auth",
        "none",
        "--bind-addr",
        f"127.0.0.1:{_PORT}",
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-proxy",
        "--disable-workspace-trust",
    ]
    server = subprocess.Popen(
        [command, *options], env=editors_environment(), start_new_session=True, stdout=subprocess.DEVNULL
    )
    try:
        _wait_for_port()
        with sync_playwright() as playwright:
            expect.set_options(timeout=30_000)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            tab = browser.new_page(viewport={"width": 1180, "height": 700}, device_scale_factor=scale)
            payload = json.dumps([["openFile", f"vscode-remote://127.0.0.1:{_PORT}{file}"]])
            tab.goto(f"http://127.0.0.1:{_PORT}/?{urlencode({'folder': folder, 'payload': payload})}")
            tab.locator(".view-line").first.click(timeout=_PATIENCE_SECONDS * 1000)
            window = Workbench(tab)
            try:
                yield window
            except Exception:
                window.photograph("failure")
                raise
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _wait_for_port() -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", _PORT)):
            return
        time.sleep(0.2)
    raise TimeoutError("code-server did not start.")
