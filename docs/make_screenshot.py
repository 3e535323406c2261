"""Make the README's picture of the page from the demo: `hatch run screenshot`. It needs Chromium on PATH."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).with_name("page.png")
WIDTH = 1180


def photograph(url: str, chromium: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab = browser.new_page(viewport={"width": WIDTH, "height": 900}, device_scale_factor=2)
        tab.goto(url, wait_until="networkidle")
        # The picture ends just below the reasons, however many there are.
        bottom = tab.evaluate("document.querySelector('#reasons').getBoundingClientRect().bottom")
        tab.screenshot(path=PICTURE, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 24})


def main() -> None:
    chromium = shutil.which("chromium")
    program = shutil.which("cursor-chat-history-mcp", path=sysconfig.get_path("scripts"))
    if not chromium or not program:
        sys.exit("This needs Chromium on PATH, and the project installed: use `hatch run screenshot`.")
    command = [program, "demo", "--open", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stdout
            photograph(demo.stdout.readline().strip(), chromium)
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
