"""The language server in a real Neovim and a real Helix, set up with the lines that the manual gives."""

import os
import re
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pexpect
import pyte

from rig.editors import PICTURES_VARIABLE, PROGRAM, editor_command, editors_environment
from support.claude_chats import ClaudeChat, after

MANUAL = Path(__file__).parents[2] / "docs/editor.md"
REASON = "The provider rounds each line first"
ESCAPE = "\x1b"


def from_manual(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]


class Terminal:
    def __init__(self, child):
        self.child = child
        self.screen = pyte.Screen(130, 40)
        self.stream = pyte.ByteStream(self.screen)

    def press(self, *keys):
        for key in keys:
            self.child.send(key)
            self.text(0.3)

    def text(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(pexpect.TIMEOUT):
                self.stream.feed(self.child.read_nonblocking(65536, 0.05))
        return "\n".join(self.screen.display)

    def press_until(self, keys, words, name):
        """The keys are pressed again, since the server may still be starting or syncing."""
        for _ in range(30):
            self.press(*keys)
            shown = self.text(1)
            if words in shown:
                Path(os.environ[PICTURES_VARIABLE], f"{name}.txt").write_text(shown)
                return shown
        raise AssertionError(shown)


@contextmanager
def terminal(name, file):
    variables = editors_environment() | {"TERM": "xterm-256color"}
    variables["PATH"] += f":{os.path.dirname(PROGRAM)}"
    child = pexpect.spawn(
        editor_command(name), [str(file)], cwd=file.parent, env=variables, dimensions=(40, 130)
    )
    try:
        window = Terminal(child)
        window.press_until([], "def total", f"{name}-start")
        yield window
    finally:
        child.close(force=True)


def configure(path, text):
    file = Path.home() / ".config" / path
    file.parent.mkdir(parents=True)
    file.write_text(text)


def test_neovim_shows_the_hover_as_text_for_unsaved_lines_and_a_new_commit(shop):
    configure("nvim/init.lua", from_manual("lua"))
    with terminal("nvim", shop.cart) as window:
        shown = window.press_until([ESCAPE, "gg", "2G", "K"], REASON, "neovim")
        assert shop.title in shown
        assert "\\" not in shown
        window.press("gg", "O", "# Not saved\r\r", ESCAPE)
        assert REASON not in window.text(0.5)
        window.press_until(["gg", "5G", "K"], REASON, "neovim-unsaved")

        chat = ClaudeChat(shop.repo.path, at=after(days=1)).prompt("Add a fee.")
        chat.say("The bank takes two percent, so the handling fee must be two percent to cover it.")
        chat.edit("cart.py", "", "HANDLING_FEE_PERCENT = 2\n").finish("Added.")
        text = shop.cart.read_text() + "HANDLING_FEE_PERCENT = 2\n"
        commit = shop.repo.commit("Add a fee", {"cart.py": text}, at=after(days=1, minutes=5))
        window.press("gg", ":e!\r")
        assert "The bank takes" in window.press_until(
            [ESCAPE, "gg", "4G", "K"], commit[:7], "neovim-new-commit"
        )


def test_helix_shows_the_hover_as_text(shop):
    configure("helix/languages.toml", from_manual("toml"))
    with terminal("hx", shop.cart) as window:
        shown = window.press_until([ESCAPE, "2G", " ", "k"], REASON, "helix")
        assert shop.title in shown
        assert "\\" not in shown
