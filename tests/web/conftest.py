"""The real program serving a real history, a plain HTTP client for it, and a real browser."""

import http.client
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from support.claude_chats import ClaudeChat, after
from support.forking import start_program
from support.syncing import eventually

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
NO_BROWSER = "The page was not tested in a browser: install Chromium and put it on PATH."
# Chromium would draw in an emulated GPU, and load pages of its own for each window's address bar.
LIGHTER = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,"
    "HttpsUpgrades,MediaRouter,OptimizationHints,PaintHolding,Translate",  # these Playwright would turn off
]

FIRST_CART = """def total(items):
    return sum(item.price * item.quantity for item in items)


def describe(items):
    return ", ".join(item.name for item in items)
"""
OLD_SUM = "    return sum(item.price * item.quantity for item in items)"
NEW_SUM = "    lines = [round(item.price * item.quantity, 2) for item in items]\n    return sum(lines)"
DISCOUNT = "\n\ndef discounted(amount):\n    return amount * MEMBER_DISCOUNT_RATE\n"

_browsing = ExitStack()


def pytest_collection_modifyitems(items):
    for item in items:
        if not CHROMIUM and "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.skip(NO_BROWSER))


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """End the browser on leaving this folder: while Playwright runs, no test can use asyncio."""
    if nextitem is None or nextitem.path.parent != Path(__file__).parent:
        _browsing.close()


@dataclass
class Served:
    process: subprocess.Popen
    url: str

    def __post_init__(self):
        self.host = urlsplit(self.url).netloc
        self.origin = f"http://{self.host}"
        token = re.search(r"token=([\w-]+)", self.url)[1]
        traded = self.send(f"/?token={token}")
        self.cookie = traded.headers["Set-Cookie"].partition(";")[0]
        self.base = traded.headers["Location"].removesuffix("/")
        self.root = self.base.removeprefix(self.origin)

    def send(self, address, method="GET", **headers):
        """One request exactly as given: no cookie is added, and no redirect is followed."""
        connection = http.client.HTTPConnection(self.host, timeout=60)
        try:
            connection.request(method, address, headers=headers)
            response = connection.getresponse()
            return SimpleNamespace(
                status=response.status, headers=response.headers, text=response.read().decode()
            )
        finally:
            connection.close()

    def get(self, address):
        """The address may have the run's root in front, as those in a page do, or not."""
        return self.send(self.root + address.removeprefix(self.root), Cookie=self.cookie)

    def wait_for_sync(self):
        eventually(lambda: 'role="status"' not in self.get("/").text)

    @property
    def project(self):
        """The address of the current project."""
        return re.search(r"/project/\w+", self.get("/").text)[0]


@pytest.fixture
def serve():
    """Start `open`, or another command that serves the page. It is stopped when the test ends."""
    processes = []

    def start(*arguments, cwd=None, command=("open", "--no-browser"), waits=True, starter=start_program):
        process = starter(*command, *arguments, cwd=cwd)
        processes.append(process)
        url = process.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        served = Served(process, url)
        if waits:
            served.wait_for_sync()
        return served

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def chromium(tmp_path_factory):
    """One browser for all the tests of this folder."""
    return _launched(tmp_path_factory.getbasetemp() / "browser")


@cache
def _launched(home):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=6_000)
    home.mkdir(exist_ok=True)
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    _browsing.callback(_launched.cache_clear)
    playwright = _browsing.enter_context(sync_playwright())
    return playwright.chromium.launch(executable_path=CHROMIUM, env=environment, args=LIGHTER)


@pytest.fixture
def tab(chromium):
    """The test fails if a script throws, or if the page's policy has to refuse something."""
    faults = []
    with chromium.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        # A page that a click has led to can be read before its script runs, and a key would then be lost.
        tab.press_key = lambda key: tab.wait_for_load_state() or tab.keyboard.press(key)
        yield tab
    assert faults == []


@pytest.fixture
def shop(repo, empty_store):
    """A cart whose lines 2 and 3 one conversation wrote, and whose last function another did."""
    first = repo.commit(
        "Add the cart", {"src/cart.py": FIRST_CART, "docs/usage.md": "# Usage\n"}, at=after(days=-30)
    )
    rounding = ClaudeChat(repo.path).title("Invoices are a cent off")
    rounding.prompt("Why are some invoices one cent off?")
    rounding.say("The provider rounds **each line** first, so we must round each line before the sum too.")
    rounding.shell("grep -rn round src", "nothing rounds yet")
    rounding.edit("src/cart.py", OLD_SUM, NEW_SUM).finish("Done.")
    rounded = FIRST_CART.replace(OLD_SUM, NEW_SUM)
    rounding_commit = repo.commit("Round each line", {"src/cart.py": rounded}, at=after(minutes=10))
    discount = ClaudeChat(repo.path, at=after(days=1)).title("A discount for members")
    discount.prompt("Members should pay less.").edit("src/cart.py", "", DISCOUNT).finish("Added.")
    discount_commit = repo.commit(
        "Give members a discount", {"src/cart.py": rounded + DISCOUNT}, at=after(days=1, minutes=10)
    )
    return SimpleNamespace(
        repo=repo,
        path=repo.path,
        first=first,
        rounding=rounding,
        rounding_commit=rounding_commit,
        discount=discount,
        discount_commit=discount_commit,
    )
