"""How `why` shows many lines, a file, a commit and a range."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run, run_json

REASON = "Give each tier its own tax rate, because the law sets one for every tier"


def why(shop, *arguments):
    return run("why", *arguments, cwd=shop.path).stdout


def test_a_conversation_that_wrote_several_runs_comes_once_with_its_lines(shop):
    chat = ClaudeChat(shop.path).prompt(REASON).make("tax.py", rates("tax", 3))
    chat.edit("tax.py", "", rates("duty", 3))
    text = rates("tax", 3) + "by_hand = True\n" + rates("duty", 3)
    shop.commit("Tax", {"tax.py": text}, at=after(hours=1))
    for shown in (why(shop, "tax.py:1-7"), why(shop, "tax.py:1-7", "--format", "markdown")):
        assert (shown.count("Lines 1-3, 5-7"), shown.count("Line 4"), shown.count(REASON)) == (1, 1, 1)


def test_many_conversations_lines_stay_short_unless_all_is_asked_for(shop):
    text = ""
    for number, word in enumerate(f"tier{letter * 3}" for letter in "abcdefghijklmno"):
        chat = ClaudeChat(shop.path, at=after(hours=number)).prompt(f"Add {word} rates, because of its law")
        chat.edit("tax.py", "", rates(word, 3))
        text += rates(word, 3)
        shop.commit(f"Add {word}", {"tax.py": text}, at=after(hours=number, minutes=30))
    shown = why(shop, "tax.py:1-45")
    assert len(shown.splitlines()) < 60
    assert "and 6 more lines" in shown
    assert why(shop, "tax.py:1-45", "--full").count("This conversation wrote these lines") == 15


def test_a_range_explains_the_conversations_that_wrote_the_most_and_names_the_rest(shop):
    base = shop.commit("Start", {"README.md": "A shop\n"})
    words = [f"tier{letter * 3}" for letter in "abcdefg"]
    for number, word in enumerate(words):
        chat = ClaudeChat(shop.path, at=after(hours=number)).prompt(f"Add {word} rates, because of its law")
        chat.make(f"{word}.py", rates(word, 3 + number))
        shop.commit(f"Add {word}", at=after(hours=number, minutes=30))
    shown = why(shop, f"{base}..HEAD")
    explained, others = shown.split("The other conversations")
    assert [word for word in words if f"Add {word} rates, because" in explained] == words[2:]
    assert (others.count("4 lines: chat"), others.count("3 lines: chat")) == (1, 1)
    for option in (["--full"], ["--limit", "7"]):
        assert why(shop, f"{base}..HEAD", *option).count("Read on:") == 7
    assert all(item["reasons"] for item in run_json("why", f"{base}..HEAD", cwd=shop.path)["conversations"])


def test_a_files_quotes_say_which_lines_they_are_about(shop):
    ClaudeChat(shop.path).prompt(REASON).edit("tax.py", "", rates("tax", 3))
    shop.commit("Tax", {"tax.py": rates("hand", 4) + rates("tax", 3)}, at=after(hours=1))
    (reason,) = run_json("why", "tax.py", cwd=shop.path)["conversations"][0]["reasons"]
    assert (reason["startLine"], reason["endLine"]) == (5, 7)
    assert "on lines 5-7: Give each tier" in why(shop, "tax.py")


@pytest.mark.parametrize("target", ["tax.py", "HEAD", "HEAD~1..HEAD"])
def test_when_nobody_said_why_it_says_so_and_shows_what_was_agreed_to(shop, target):
    chat = ClaudeChat(shop.path).prompt("hi").finish("Shall I go on with the next item of your list?")
    chat.prompt("OK").make("tax.py", rates("tax"))
    shop.commit("wip", at=after(hours=1))
    shown = why(shop, target)
    assert "Nobody said why" in shown
    assert "In answer to (#2): Shall I go on" in shown


@pytest.mark.parametrize("target", ["HEAD", "HEAD~1..HEAD"])
def test_the_reason_for_a_smaller_edit_is_given_when_the_largest_has_none(shop, target):
    reason = "Set the retry limit to 7, because the provider bans us after 8 retries."
    chat = ClaudeChat(shop.path).prompt("go on").make("tax.py", rates("tax", 12)).finish("Done.")
    chat.prompt(reason).make("retry.py", "RETRY_LIMIT = 7\n")
    shop.commit("wip", at=after(hours=1))
    assert reason in why(shop, target)


def test_a_commits_reason_is_quoted_once_where_there_is_no_conversation(shop):
    body = "Cap the batch size at 500, because the bank rejects larger files."
    shop.commit(f"Harden the importer\n\n{body}", {"bank.py": "BATCH_SIZE = 500\n"}, at=after(hours=1))
    for options in ((), ("--full",), ("--format", "markdown")):
        shown = why(shop, "bank.py:1", *options)
        assert (shown.count(body), "The commit" in shown) == (1, True)
