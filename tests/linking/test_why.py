from datetime import UTC, datetime

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import CART, NEW, ROUNDED, SHIPPING, rounding_chat
from support.program import call_tools, run, run_json


def origins(target, shop):
    found = run_json("why", target, cwd=shop.path)["lines"]
    return [(line["startLine"], line["endLine"], line["conversationId"]) for line in found]


def test_a_line_leads_to_the_very_turn_that_wrote_it(shop):
    chat = ClaudeChat(shop.path).prompt("Add shipping").write("ship.py", SHIPPING).finish("Added shipping.")
    rounding_chat(shop.path, session=chat.session, at=after(minutes=5))
    commit = shop.commit("Both", {"cart.py": ROUNDED, "ship.py": SHIPPING}, at=after(hours=1))
    shown = run("why", "cart.py:2", cwd=shop.path).stdout
    assert "You asked (2026-03-02 09:05): Invoices are a cent off" in shown
    assert "The agent said: Each line needs rounding." in shown
    assert f"show {chat.session[:8]} --from 4" in shown
    assert commit[:7] in shown
    (context,) = call_tools(("get_file_context", {"filePath": str(shop.path / "cart.py"), "startLine": 2}))
    assert context["lines"] == run_json("why", "cart.py:2", cwd=shop.path)["lines"]


def test_a_line_that_no_conversation_wrote_says_so_and_shows_its_commit(shop):
    old, chat = shop.head, rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED + "checked_by_hand = True\n"}, at=after(hours=1))
    assert origins("cart.py:1-99", shop) == [(1, 1, None), (2, 2, chat.id), (3, 3, None), (4, 4, None)]
    shown = run("why", "cart.py:1", cwd=shop.path).stdout
    assert "No conversation wrote this line" in shown
    assert f"{old[:7]}  Add the cart" in shown


def test_a_bare_brace_goes_with_the_lines_around_it(shop):
    code = "function first() {\n  return computed(1)\n}\n"
    chat = ClaudeChat(shop.path).write("a.js", code)
    shop.commit("Add", {"a.js": code + "\n" * 4 + "function mine() {\n  by_hand()\n}\n"}, at=after(hours=1))
    assert origins("a.js:3", shop) + origins("a.js:10", shop) == [(3, 3, chat.id), (10, 10, None)]


@pytest.mark.parametrize("name", ["cart.py", "never_committed.py"])
def test_uncommitted_lines_are_answered_from_edits(shop, name):
    chat = ClaudeChat(shop.path, at=datetime.now(UTC)).prompt("Round").edit(name, "", NEW)
    shop.write(name, ROUNDED)
    (origin,) = run_json("why", f"{name}:2", cwd=shop.path)["lines"]
    assert (origin["conversationId"], origin["commitHash"], origin["turn"]["prompt"]) == (
        chat.id,
        None,
        "Round",
    )


def test_history_follows_a_rename_from_any_folder(shop):
    chat = rounding_chat(shop.path)
    shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    (shop.path / "src").mkdir()
    shop.git("mv", "cart.py", "src/basket.py")
    shop.commit("Move", at=after(days=20))
    assert origins("src/basket.py:2", shop) == [(2, 2, chat.id)]
    whole = run_json("why", "basket.py", cwd=shop.path / "src")
    assert [item["conversation"]["conversationId"] for item in whole["conversations"]] == [chat.id]


def test_a_commit_by_any_name_and_the_prompt_behind_a_go_ahead(shop):
    chat = (
        ClaudeChat(shop.path)
        .prompt("Could totals be rounded line by line instead?")
        .say("Yes.")
        .prompt("ok do it")
    )
    chat.edit("cart.py", "", NEW)
    commit = shop.commit("Round", {"cart.py": CART + NEW}, at=after(hours=1))
    for name in ("HEAD", commit[:6], "main"):
        assert "Before that you asked: Could totals be rounded" in run("why", name, cwd=shop.path).stdout


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("cart.py:9", "only 3 lines"),
        ("cart.py:3-1", "forwards"),
        ("cart.py:0", "from 1"),
        ("nowhere.py", "neither a file nor a commit"),
    ],
)
def test_a_target_that_is_not_there_names_the_cause(shop, target, cause):
    done = run("why", target, cwd=shop.path, check=False)
    assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True)
