"""Make the README's picture of the editor from the demo: `hatch run live:editors --readme`."""

import os
import subprocess
from pathlib import Path

from cursor_chat_history.cli.demo_tour import CART, invent_history
from rig.editors import PROGRAM, workbench

PICTURE = Path(__file__).parents[1] / "docs/editor.png"
SETTINGS: dict[str, object] = {
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.activityBar.location": "hidden",
    "editor.fontSize": 13,
    "editor.hover.above": False,
}


def main() -> None:
    shop = Path.home() / "shop"
    os.environ["CURSOR_DB_PATH"] = str(Path.home() / "cursor/globalStorage/state.vscdb")
    os.environ["CLAUDE_CONFIG_DIR"] = str(Path.home() / ".claude")
    invent_history(shop)
    subprocess.run([PROGRAM, "sync"], cwd=shop, check=True)
    with workbench(shop, shop / CART, SETTINGS, scale=2) as window:
        window.tab.keyboard.press("Control+b")
        window.go_to_line(2)
        window.wait_for_hint("The provider")
        hover = window.hover_over_hint().bounding_box()
        top = window.tab.locator(".tabs-container").bounding_box()
        assert hover
        assert top
        height = hover["y"] + hover["height"] + 16 - top["y"]
        window.tab.screenshot(path=PICTURE, clip={"x": 0, "y": top["y"], "width": 1180, "height": height})


if __name__ == "__main__":
    main()
