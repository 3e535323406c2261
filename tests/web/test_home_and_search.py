import os
import shutil

import pytest
from playwright.sync_api import expect

from support.claude_chats import ClaudeChat, after
from support.program import run
from support.repositories import Repo
from support.store_files import holding_write_lock


def titles(tab):
    return tab.locator(".results .chat-line > a")


def test_home_has_projects_recent_work_activity_and_folders(shop, serve, tab):
    tab.goto(serve(cwd=shop.path).url)
    expect(tab.locator(".chat-line > a")).to_have_text(["A discount for members", "Invoices are a cent off"])
    expect(tab.locator(".project")).to_contain_text("2 conversations")
    expect(tab.locator(".entries li")).to_have_text(["docs/ none of 1 file", "src/ 1 of 1 file"])
    tab.locator(".chart a").first.click()
    expect(titles(tab)).to_have_text(["Invoices are a cent off"])


def test_with_no_history_home_says_what_to_do_and_a_reload_finds_the_first_chat(repo, serve, tab):
    served = serve(cwd=repo.path)
    tab.goto(served.url)
    expect(tab.locator("main")).to_contain_text("cursor-chat-history-mcp setup")
    tab.click("text=Browse the files of shop")
    expect(tab.locator("main")).to_contain_text("There is no file to show")
    ClaudeChat(repo.path).prompt("Start a shop.").make("shop.py", "OPENING_HOUR = 9\n")
    served.wait_for_sync()
    tab.reload()
    tab.click("text=shop.py")
    expect(tab.locator(".by a")).to_have_count(1)


@pytest.mark.skipif(os.name == "nt", reason="it needs a shell script")
def test_a_first_sync_shows_its_progress_and_then_the_page(shop, serve, tab, tmp_path, monkeypatch):
    go_on = tmp_path / "go-on"
    slow_git = tmp_path / "bin/git"
    slow_git.parent.mkdir()
    wait = f"""case "$*" in *" diff-tree "*) until [ -e {go_on} ]; do sleep 0.1; done;; esac"""
    slow_git.write_text(f'#!/bin/sh\n{wait}\nexec {shutil.which("git")} "$@"\n')
    slow_git.chmod(0o755)
    monkeypatch.setenv("PATH", str(slow_git.parent), prepend=os.pathsep)
    try:
        tab.goto(serve(cwd=shop.path, waits=False).url)
        expect(tab.locator("h1")).to_have_text("Reading your history")
        expect(tab.locator("#step")).to_contain_text("shop")
    finally:
        go_on.touch()
    expect(tab.locator(".chat-line")).to_have_count(2)


def test_a_first_sync_in_another_process_is_not_taken_for_an_empty_history(shop, serve, tab, store):
    with store.lock("sync"):
        tab.goto(serve(cwd=shop.path, waits=False).url)
        expect(tab.locator("main")).to_contain_text("Another process is at work")
    expect(tab.locator(".chat-line")).to_have_count(2)


def test_a_busy_store_answers_from_what_it_has_and_says_so(shop, serve, tab, store):
    served = serve(cwd=shop.path)
    with holding_write_lock(store):
        ClaudeChat(shop.path, at=after(days=3)).prompt("Something new.")
        tab.goto(served.url)
        expect(tab.locator(".banner")).to_contain_text("may be out of date")
        expect(tab.locator(".chat-line")).to_have_count(2)


def test_search_marks_the_words_and_leads_to_the_message(shop, serve, tab):
    tab.goto(serve(shop.discount_commit, cwd=shop.path).url)
    tab.fill("#query", "provider")
    tab.press_key("Enter")
    expect(tab.locator("mark")).to_have_text("provider")
    tab.click(".excerpt")
    expect(tab.locator(".message.chosen")).to_contain_text("The provider rounds")
    tab.go_back()
    expect(tab.locator("#query")).to_have_value("provider")


def test_search_is_narrowed_by_project_agent_and_time(shop, serve, tab, tmp_path):
    blog = Repo.create(tmp_path / "blog")
    ClaudeChat(blog.path, at=after(days=5)).title("A blog for members").prompt("Let members post.")
    served = serve(cwd=shop.path)
    tab.goto(served.url)
    tab.goto(f"{served.base}/search?q=members")
    expect(titles(tab)).to_have_count(2)
    tab.get_by_label("Project").select_option(label="blog")
    tab.get_by_label("Agent").select_option("claude-code")
    tab.click("button:text('Search')")
    expect(titles(tab)).to_have_text(["A blog for members"])
    tab.goto(f"{served.base}/search?q=members&until=2026-03-04")
    expect(titles(tab)).to_have_text(["A discount for members"])
    tab.goto(f"{served.base}/search?q=members&agent=codex")
    expect(tab.locator("main")).to_contain_text("No conversation matches")
    tab.goto(f"{served.base}/search?q=members&since=2026-05-01&until=2026-04-01")
    expect(tab.get_by_role("alert")).to_contain_text("is after the end date")


def test_a_forgotten_conversation_is_gone_from_a_page_that_is_running(shop, serve):
    served = serve(cwd=shop.path)
    addresses = [
        "/",
        "/search?q=invoices",
        f"{served.project}/file/src/cart.py",
        f"/commit/{shop.rounding_commit}",
    ]
    assert all("cent off" in served.get(address).text for address in addresses)
    run("forget", shop.rounding.id, "--yes")
    assert not any("cent off" in served.get(address).text for address in addresses)
