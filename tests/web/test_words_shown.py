"""What was said, as the page and its exports show it."""

import json

import pytest
from playwright.sync_api import expect

from support.browsing import follow, look_for
from support.claude_chats import ClaudeChat, after

PLAN = (
    "Implement the following plan:\n\n# Plan: Charge for shipping\n\n- Add a flat rate.\n\n"
    "If you need specific details from before exiting plan mode, read the transcript."
)


@pytest.mark.parametrize(
    "typed",
    [
        "Why is __init__.py empty, and is 2*3*4 right?",
        "See this:\n- old_rate = 1\n+ new_rate = 2\n\n# not a heading\n> nor a quote",
        "It fails:\n    if ready:\n\tship(order)  \\  <b>now</b> &amp; [x](http://a.invalid)",
    ],
)
def test_a_prompt_is_shown_as_it_was_typed(shop, serve, tab, typed):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt(typed)
    tab.goto(serve(chat.id, cwd=shop.path).url)
    assert tab.inner_text(".prompt .prose") == typed


def test_text_pasted_into_a_terminal_keeps_its_lines(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("It says:\rfirst line\r  second line")
    tab.goto(serve(chat.id, cwd=shop.path).url)
    assert tab.inner_text(".prompt .prose") == "It says:\nfirst line\n  second line"


def test_the_users_words_are_unchanged_where_they_are_quoted_and_found(shop, serve, tab):
    typed = "Fill __init__.py, because 2*3*4 boxes must fit on a pallet."
    ClaudeChat(shop.path, at=after(days=3)).prompt(typed).make("boxes.py", "BOXES_ON_A_PALLET = 24\n")
    tab.goto(serve("boxes.py:1", cwd=shop.path).url)
    expect(tab.locator("#reasons :is(blockquote, .request p)").first).to_have_text(typed)
    look_for(tab, "pallet")
    expect(tab.locator(".excerpt").first).to_contain_text(typed)


def test_fences_are_code_and_a_citation_keeps_its_file_and_lines(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt(
        "Like *this*:\n```python\ndef a(): pass\n```\nplease"
    )
    chat.say("In __init__.py, 2*3*4 is **wrong**:\n```12:14:src/cart.py\ndef b(): pass\n```")
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".prompt .typed")).to_have_text(["Like *this*:", "please"])
    expect(tab.locator(".message pre .k", has_text="def")).to_have_count(2)
    expect(tab.locator(".reply figcaption")).to_have_text("src/cart.py, lines 12–14")
    expect(tab.locator(".reply .prose > p")).to_have_text("In __init__.py, 2*3*4 is wrong:")


def test_a_plan_that_was_handed_over_is_shown_and_is_in_the_outline(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("/clear").prompt(PLAN).say("Which rate?")
    question = {"questions": [{"question": "Which rate?", "options": [{"label": "Flat"}]}]}
    chat.tool("AskUserQuestion", question, toolUseResult={"answers": {"Which rate?": "Flat"}})
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".prompt").first).to_contain_text("The plan that you approved")
    expect(tab.get_by_text("Add a flat rate.")).to_be_visible()
    expect(tab.locator(".outline li")).to_have_text(["plan Charge for shipping", "answer Flat"])


def test_a_plan_is_refused_only_if_the_user_said_something_against_it(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Plan it.")
    chat.refused("ExitPlanMode", {"plan": "Charge by weight."}, "Keep it flat.")
    chat.refused("ExitPlanMode", {"plan": "Charge a flat rate."})
    tab.goto(serve(chat.id, cwd=shop.path).url)
    expect(tab.locator(".step .tag")).to_have_text(["refused", "not approved here"])


def test_a_tool_call_unfolds_to_its_arguments(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Look.")
    chat.tool("Grep", {"pattern": "round", "glob": "*.py", "-i": True})
    tab.goto(serve(chat.id, cwd=shop.path).url)
    tab.click(".steps > summary")
    tab.click("text=Arguments")
    assert tab.inner_text(".arguments pre") == "glob: *.py\n-i: true"


def test_an_excerpt_has_no_markdown_and_its_words_are_marked_in_the_conversation(shop, serve, tab):
    chat = ClaudeChat(shop.path, at=after(days=3)).prompt("Go on.")
    chat.at(after(days=20)).say(
        "## Findings\n\nThe **tariffs** in `rates.csv` are [old](http://a.invalid/x)."
    )
    chat.at(after(days=40)).prompt("Thanks.")
    tab.goto(serve(cwd=shop.path).url)
    look_for(tab, "tariff")
    expect(tab.locator(".excerpt > :last-child")).to_have_text("Findings The tariffs in rates.csv are old.")
    expect(tab.locator(".results time")).to_have_text("22 Mar 2026")
    follow(tab, ".excerpt")
    expect(tab.locator(".message.chosen mark")).to_have_text("tariffs")


def test_a_conversation_offers_its_exports_and_they_cut_nothing(shop, serve, tab):
    long_line = "data = '" + "long " * 2000 + "the very end'"
    lines = [f"value_number_{n} = {n}" for n in range(100)]
    chat = (
        ClaudeChat(shop.path, at=after(days=3))
        .prompt("Add data.")
        .write("data.txt", "\n".join([*lines, long_line]))
    )
    tab.goto(serve(chat.id, cwd=shop.path).url)
    for name in ("HTML", "Markdown", "JSON"):
        with tab.expect_download() as saved:
            tab.locator(".exports").get_by_text(name).click()
        content = saved.value.path().read_text(encoding="utf-8")
        assert all(line in content for line in [*lines, "long " * 2000 + "the very end"]), name
    assert json.loads(content)[0]["conversation"]["conversationId"] == chat.id


def test_the_demo_says_that_it_is_invented(serve, tab):
    tab.goto(serve(command=("demo", "--open", "--no-browser")).url)
    expect(tab.locator("#demo")).to_contain_text("invented")
