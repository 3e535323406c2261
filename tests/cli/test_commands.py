import csv
import io
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from cursor_chat_history.mcp_server.replies import trimmed
from support.claude_chats import ClaudeChat, after
from support.code import ROUNDED, rounding_chat
from support.forking import start_program
from support.hooking import posix_only
from support.program import PROGRAM, call_tools, run, run_json

HOSTILE = "=cmd() [bold red]walrus[/] [/nothing] \x1b[2J\x1b]0;title\x07 \u202eend"


@pytest.fixture
def shop(repo):
    rounding_chat(repo.path, session="aaaaaaaa-1").title("Rounding")
    ClaudeChat(repo.path, "bbbbbbbb-2", after(days=1)).prompt(HOSTILE).title(HOSTILE)
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    return repo


def on_a_terminal(*arguments, pager="cat", rows=24):
    import pty

    ours, theirs = pty.openpty()
    with patch.dict(os.environ, TERM="xterm-256color", COLUMNS="80", LINES=str(rows), PAGER=pager):
        process = start_program(*arguments, stdout=theirs)
    with open(ours, "rb", 0) as screen:
        os.close(theirs)
        chunks = []
        with suppress(OSError):
            chunks.extend(iter(lambda: screen.read(4096), b""))
    process.wait()
    return b"".join(chunks).decode()


def test_commands_and_tools_give_the_same_answers(shop):
    listed, found = run_json("list", "--limit", "10"), run_json("search", "rounding")
    by_tools = call_tools(("list_conversations", {}), ("search_conversations", {"query": "rounding"}))
    for by_command, by_tool in zip((listed, found), by_tools, strict=True):
        for row in by_command["conversations"]:
            del row["size"], row["hasCodeBlocks"]
        assert trimmed(by_command["conversations"]) == by_tool["conversations"]


def test_piped_output_is_plain_with_short_ids_and_local_times(shop, monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    shown = run("search", "invoices", "--project", ".", cwd=shop.path).stdout
    assert shown.splitlines()[:4:3] == [
        "aaaaaaaa  Rounding",
        "  #1 user: Invoices are a cent off what the provider charges",
    ]
    assert os.name == "nt" or "2026-03-02 18:00" in shown
    assert "1 of 1 commit (100%) have a conversation" in run("stats").stdout
    assert [
        line
        for line in run("show", "aaaa", "--from", "2", "--to", "3").stdout.splitlines()
        if line.startswith("#")
    ][1].startswith("#3 Edit")


@posix_only
@pytest.mark.parametrize("command", [("list",), ("search", "walrus"), ("show", "bbbb")])
def test_stored_text_is_neither_markup_nor_an_escape_on_a_terminal(shop, command):
    shown = on_a_terminal(*command)
    assert "[/nothing]" in shown
    assert "\x1b[33m" in shown
    assert not [escape for escape in ("\x1b[2J", "\x1b]0", "\x07", "\u202e") if escape in shown]


@posix_only
def test_long_output_goes_to_the_pager_and_matches_are_highlighted(shop):
    assert on_a_terminal("show", "aaaa", pager="echo paged", rows=5).strip() == "paged"
    assert "\x1b[1;31mInvoices" in on_a_terminal("search", "invoice")


@posix_only
@pytest.mark.parametrize("pager", ["no-such-pager", "less '-R"])
def test_long_output_is_printed_if_the_pager_cannot_be_run(shop, pager):
    assert "Rounding" in on_a_terminal("show", "aaaa", pager=pager, rows=5)


def test_an_export_is_in_the_format_that_its_name_says_or_is_refused(shop, home):
    run("export", "aaaa", "-o", home / "one.html")
    assert (home / "one.html").read_text(encoding="utf-8").lower().startswith("<!doctype html>")
    (home / "out").mkdir()
    run("export", "--format", "html", "-o", home / "out")
    assert [file.suffix for file in (home / "out").iterdir()] == [".html", ".html"]
    assert "holds one conversation" in run("export", "-o", home / "all.html", check=False).stderr
    assert "No format ends in .pdf" in run("export", "aaaa", "-o", home / "one.pdf", check=False).stderr
    assert [file.name for file in home.glob("[ao]*.*")] == ["one.html"]


def test_an_export_with_an_empty_id_does_not_write_everything(shop):
    refused = run("export", "", check=False)
    assert "No conversation has the id" in refused.stderr
    assert refused.stdout == ""


def test_exports_in_each_format_keep_text_as_text_and_to_their_owner(shop, home):
    rows = list(csv.DictReader(io.StringIO(run("export", "--format", "csv", "--since", "2026-03-03").stdout)))
    assert [(row["role"], row["text"][:7]) for row in rows] == [("user", "'=cmd()")]
    assert json.loads(run("export", "bbbb", "--json").stdout)[0]["messages"][0]["text"] == HOSTILE
    (home / "out").mkdir()
    run("export", "-o", home / "out")
    run("export", "aaaa", "-o", home / "out/one.csv")
    files = sorted((home / "out").iterdir())
    assert [file.read_text(encoding="utf-8")[:14] for file in files] == [
        "# Conversation",
        "# Conversation",
        "conversationId",
    ]
    assert os.name == "nt" or {file.stat().st_mode & 0o077 for file in files} == {0}


def test_empty_results_say_why_and_what_to_do(home):
    assert "`doctor` says where we looked" in run("list").stderr
    ClaudeChat(home).prompt("Hello")
    done = run("search", "walrus")
    assert (done.stdout, done.stderr) == ("", "No conversation matches, of 1. Try fewer words or filters.\n")


def test_the_link_commands_keep_their_flags_and_fields(shop):
    first = shop.head
    shop.commit("Later", {"other.txt": "x"}, at=after(hours=9))
    made = run_json("link", "commit", "--repo", shop.path, "--hash", first[:8], "--branch", "topic")
    assert (made["commitHash"], made["branch"], made["changedFiles"], made["linksCreated"]) == (
        first,
        "topic",
        ["cart.py"],
        1,
    )
    assert float(made["candidates"][0]["score"]) > 0.2
    one = run_json("link", "list-conversation-links", "--conversation", "aaaa")
    assert run_json("link", "list-conversation-links", "--workspace", shop.path, "--file", "cart.py") == {
        "conversations": [one]
    }
    assert (
        run_json("link", "get-commit-links", "--hash", first)["links"][0]["link"] == one["links"][0]["link"]
    )
    refused = run(
        "link", "manual", "--conversation", "aaaa", "--commit", first, "--confidence", "7", check=False
    )
    assert (refused.returncode, "between 0 and 1" in refused.stderr) == (1, True)


def test_the_doctor_says_where_it_looked_what_was_skipped_and_when_a_format_has_drifted(home):
    ClaudeChat(home).prompt("Hello").append({"type": "novelty"})
    shown = run("doctor").stdout
    assert "Claude Code: 1 conversation, 1 message" in shown
    assert "skipped 1: record of an unknown type" in shown
    assert str(Path("~/.codex/sessions")) in run("doctor", "--all").stdout
    for n in range(3):
        ClaudeChat(home).append({"type": "utterance", "text": str(n)})
    done = run("doctor", check=False)
    assert (done.returncode, "yield no messages" in done.stdout) == (1, True)


def test_the_demo_runs_the_pipeline_and_touches_nothing_of_the_users(home, monkeypatch):
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(home / "mine.sqlite"))
    done = run("demo")
    shown = done.stdout
    assert "Warning" not in done.stderr
    assert "You asked" in shown
    assert "Declined e90b6a13" in shown
    assert "| bugfix | Fixed the mismatch" in shown
    assert "| feature | Added a cache" not in shown
    assert "We round only the sum" in shown.partition("They ask about the same line")[2]
    assert list(home.iterdir()) == []


@posix_only
def test_results_are_set_apart_on_a_terminal(shop):
    assert "\r\n\r\n" in on_a_terminal("search", "walrus", "round")


@posix_only
@pytest.mark.parametrize("command", ["stats", "export", "list --json"])
def test_a_reader_that_stops_early_causes_no_complaint(shop, command):
    run("sync")  # on a busy machine, a first sync tells of its progress
    assert subprocess.run(f"'{PROGRAM}' {command} | true", shell=True, capture_output=True).stderr == b""


@posix_only
def test_shell_completion(monkeypatch):
    for name, value in {
        "_CURSOR_CHAT_HISTORY_MCP_COMPLETE": "complete_bash",
        "COMP_WORDS": "x se",
        "COMP_CWORD": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert run().stdout.split() == ["setup", "serve", "search"]


def test_help_loads_neither_the_answers_nor_the_store():
    script = (
        "import sys; sys.modules.pop('sqlite3', None); "  # coverage may have loaded it at start-up
        "import cursor_chat_history.cli.app; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pydantic", "sqlite3"}.isdisjoint(modules)


def test_help_and_the_handshake_do_not_wait_for_the_database_libraries():
    script = "import sys, cursor_chat_history.mcp_server.server, cursor_chat_history.cli.app"
    modules = subprocess.check_output(
        [sys.executable, "-c", f"{script}; print(*sys.modules)"], text=True
    ).split()
    assert {"sqlmodel", "git"}.isdisjoint(modules)
