"""Replies that answer in one call, and hold little but what was said."""

import json
import re
from pathlib import Path

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, rates, rounding_chat
from support.tool_calls import call, data

CACHED = "cache = RedisCache(host=CACHE_HOST)\nprice = cache.fetch_or_compute(sku)\n"


@pytest.fixture(autouse=True)
def _in_shop(repo, monkeypatch, empty_store):
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))


def context(**arguments):
    return data("get_file_context", {"filePath": "prices.py", **arguments})


def cache_chat(repo):
    chat = ClaudeChat(repo.path, "cache").prompt("Prices are slow to look up, so put them in a Redis cache")
    return chat.make("prices.py", CACHED).finish("Prices now come from the Redis cache.")


@pytest.mark.parametrize("lines", [{}, {"startLine": 1}])
def test_keywords_choose_the_quotes_even_from_a_later_turn(repo, lines):
    chat = cache_chat(repo).prompt("What happens on a failover?")
    chat.finish("After a failover the replica is empty, so every price is computed again.")
    repo.commit("Cache prices", at=after(hours=1))
    found = context(keywords=["replica"], **lines)
    reasons = (found.get("lines") or found["conversations"])[0]["reasons"]
    assert [reason["text"][:16] for reason in reasons] == ["After a failover"]


def test_a_tangled_file_is_told_in_under_8_kb_of_mostly_quotes(repo):
    text = ""
    for number in range(12):
        word = f"tier{chr(ord('a') + number) * 3}"
        chat = ClaudeChat(repo.path, at=after(days=number))
        chat.prompt(
            " ".join(f"The {word} rate must follow clause {n} of its own contract." for n in range(8))
        )
        chat.say(" ".join(f"Rounding {word} baskets early would lose {n} cents on each." for n in range(8)))
        chat.edit("prices.py", "", rates(word))
        text += rates(word)
        repo.commit(f"Add {word}", {"prices.py": text}, at=after(days=number, hours=1))
    result = call("get_file_context", {"filePath": "prices.py"})
    items = result.structured_content["conversations"]
    said = sum(len(reason["text"]) for item in items for reason in item["reasons"])
    assert 0.6 * len(result.content[0].text) <= said < len(result.content[0].text) < 8000


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("list_conversations", {}),
        ("search_conversations", {"query": "invoices"}),
        ("list_conversation_commits", {}),
        ("get_commit_conversations", {"commitHash": "HEAD"}),
        ("get_file_context", {"filePath": "cart.py", "startLine": 1, "endLine": 3}),
        ("get_conversation", {"conversationId": "rounding", "summaryOnly": True}),
    ],
)
def test_a_reply_has_no_nulls_or_bookkeeping(repo, tool, arguments):
    rounding_chat(repo.path, session="rounding")
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert not re.search(
        r":null|searchableText|lastHookEvent|filters|\n ", call(tool, arguments).content[0].text
    )


def test_messages_come_in_the_reply_and_no_file_is_written(repo, home):
    rounding_chat(repo.path, session="rounding")
    found = data("get_conversation", {"conversationId": "rounding", "fromMessage": 2, "toMessage": 3})
    said, edit = found["messages"]
    assert said == {"number": 2, "role": "assistant", "text": "Each line needs rounding."}
    assert "+    amount = sum(round(" in edit["edits"][0]["diff"]
    assert not (home / ".cursor-chat-history/context").exists()


@pytest.mark.parametrize(("last", "most_bytes"), [({}, 8000), ({"toMessage": 900}, 40_000)])
def test_following_next_message_gives_every_message_once(repo, last, most_bytes):
    chat = ClaudeChat(repo.path, "long")
    for number in range(60):
        chat.say(f"{number} " + "ü" * (30_000 if number == 7 else 900))
    numbers = []
    first = 1
    while first:
        result = call("get_conversation", {"conversationId": "long", "fromMessage": first, **last})
        assert len(result.content[0].text.encode()) < most_bytes
        page = json.loads(result.content[0].text)
        numbers += [message["number"] for message in page["messages"]]
        first = page.get("nextMessage")
    assert numbers == list(range(1, 61))


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("get_conversation", {"conversationId": "rounding", "fromMessage": 99}, "only 4 messages"),
        (
            "get_conversation",
            {"conversationId": "rounding", "fromMessage": 3, "toMessage": 2},
            "comes before",
        ),
        ("get_conversation", {"conversationId": "rounding", "from": 3}, "no argument from. It takes conv"),
        ("search_conversations", {"query": "cent", "limit": 3}, "no argument limit"),
    ],
)
def test_an_argument_that_cannot_be_obeyed_is_an_error(repo, tool, arguments, cause):
    rounding_chat(repo.path, session="rounding")
    result = call(tool, arguments)
    assert (result.is_error, cause in result.content[0].text) == (True, True)


def test_the_argument_that_gemini_adds_to_every_tool_is_let_through():
    assert data("list_conversations", {"wait_for_previous": True})["conversations"] == []


def test_the_files_outline_gives_the_line_of_each_turn(repo):
    chat = rounding_chat(repo.path, session="rounding").say("```\n## Message 6 (User)\n```")
    chat.prompt("# And now\nthe shipping").finish("Done.")
    lines = Path(data("get_conversation", {"conversationId": "rounding"})["filePath"]).read_text().split("\n")
    rows = re.findall(r"^- #(\d+), line (\d+): (.*)", "\n".join(lines), re.MULTILINE)
    assert [words for _, _, words in rows] == [
        "Invoices are a cent off what the provider charges (edited cart.py)",
        "# And now the shipping",
    ]
    for number, line, _ in rows:
        assert (lines[int(line) - 1], lines[int(line) + 1][:4]) == (f"## Message {number} (User)", "2026")
