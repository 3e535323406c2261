"""The extension in a real VS Code."""

import json
import os
import signal
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from rig.editors import PROGRAM, Workbench, editors_environment, workbench
from support.claude_chats import ClaudeChat, after

REASON = "The provider rounds each line first"


def language_servers():
    """In the tests' own namespace of processes, only their editor can have started these."""
    commands = {int(file.parent.name): file.read_bytes() for file in Path("/proc").glob("[0-9]*/cmdline")}
    return [pid for pid, command in commands.items() if command.endswith(f"{PROGRAM}\0lsp\0".encode())]


def test_the_hint_and_its_hover_follow_typing_a_new_commit_and_a_server_that_died(shop):
    with workbench(shop.repo.path, shop.cart) as window:
        tab = window.tab
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        window.go_to_line(2)
        window.wait_for_hint(REASON)
        hover = window.hover_over_hint()
        expect(hover).to_contain_text(shop.title)
        expect(hover).to_contain_text(shop.commit[:7])
        expect(hover.locator("a")).to_have_text(["Why these lines", "Open the conversation"])
        expect(hover.locator("img")).to_have_count(0)
        window.photograph("hover")

        window.go_to_line(1)
        window.wait_for_hint("")
        tab.keyboard.insert_text("# Not saved\n\n\n")
        expect(tab.locator(".tab.dirty")).to_have_count(1)
        window.go_to_line(5)
        window.wait_for_hint(REASON)
        window.photograph("unsaved")
        tab.keyboard.press("End")
        tab.keyboard.type(" ")
        window.wait_for_hint("")  # while one types
        window.wait_for_hint(REASON)

        (server,) = language_servers()
        os.kill(server, signal.SIGKILL)
        window.command("Revert File")
        chat = ClaudeChat(shop.repo.path, at=after(days=1)).prompt("Add a fee.")
        chat.say("The bank takes two percent, so the handling fee must be two percent to cover it.")
        chat.edit("cart.py", "", "HANDLING_FEE_PERCENT = 2\n").finish("Added.")
        text = shop.cart.read_text() + "HANDLING_FEE_PERCENT = 2\n"
        commit = shop.repo.commit("Add a fee", {"cart.py": text}, at=after(days=1, minutes=5))
        expect(tab.locator(".view-lines")).to_contain_text("HANDLING_FEE")
        window.go_to_line(4)
        window.wait_for_hint("The bank takes two percent")
        expect(window.hover_over_hint()).to_contain_text(commit[:7])
        window.photograph("new-commit")
        assert not [address for address in requests if address.startswith("https://127.0.0.1")]


def test_the_links_lead_to_the_message_on_the_page_and_to_what_why_prints(shop):
    with workbench(shop.repo.path, shop.cart) as window:
        window.go_to_line(2)
        window.wait_for_hint(REASON)
        with window.tab.context.expect_page() as opened:
            window.hover_over_hint().get_by_text("Open the conversation").click()
            window.tab.get_by_role("button", name="Open", exact=True).click()
        expect(opened.value.locator("#m3.chosen")).to_contain_text("lines = [round(")
        Workbench(opened.value).photograph("page")
        opened.value.close()
        window.command("Why These Lines")
        expect(window.tab.locator(".view-lines").last).to_contain_text("This conversation wrote this line")
        window.photograph("why")


def test_the_status_bar_can_have_it_and_a_repository_cannot_choose_the_program(shop):
    planted = shop.repo.path / "planted"
    planted.write_text(f"#!/bin/sh\ntouch {planted}.ran\n")
    planted.chmod(0o755)
    shop.repo.write(".vscode/settings.json", json.dumps({"chatHistory.program": str(planted)}))
    with workbench(shop.repo.path, shop.cart, {"chatHistory.show": "statusBar"}) as window:
        window.go_to_line(2)
        expect(window.tab.locator(".statusbar")).to_contain_text(REASON, timeout=90_000)
        assert window.hint() == ""
        window.photograph("status-bar")
    assert not Path(f"{planted}.ran").exists()

    def run(*arguments):
        done = subprocess.run(
            [PROGRAM, *arguments], env=editors_environment(), capture_output=True, text=True
        )
        return done.stdout

    assert "in `code-server`" in run("doctor")
    assert "Removed the extension" in run("uninstall")


def test_it_says_what_to_do_when_the_program_is_missing(shop):
    machine = Path.home() / ".local/share/code-server/Machine"
    machine.mkdir(parents=True)
    (machine / "settings.json").write_text(json.dumps({"chatHistory.program": "/nowhere/program"}))
    with workbench(shop.repo.path, shop.cart) as window:
        expect(window.tab.locator(".notifications-toasts")).to_contain_text(
            "There is no program at /nowhere/program", timeout=90_000
        )
        window.photograph("missing")
