"""Agent Trace records."""

import json
from datetime import datetime
from uuid import UUID

from support.claude_chats import after
from support.code import NEW, OLD, ROUNDED, rates


def test_a_record_gives_each_conversations_lines_as_its_commit_has_them(author):
    first = author.chat().prompt("Round").edit("cart.py", OLD, NEW)
    second = author.chat(at=after(minutes=5)).prompt("Rates").edit("cart.py", "", rates("tax", 3))
    content = f"by_hand = True\n{ROUNDED}{rates('tax', 3)}"
    commit = author.commit("Both", {"cart.py": content}, at=after(hours=1))
    author.commit("Later", {"cart.py": f"shifted = True\n{content}"}, at=after(hours=9))
    printed = author.run("export", "--format", "agent-trace").stdout
    (record,) = map(json.loads, printed.splitlines())
    assert (record["version"], record["vcs"]) == ("0.1.0", {"type": "git", "revision": commit})
    assert (UUID(record["id"]).version, datetime.fromisoformat(record["timestamp"])) == (5, after(hours=1))
    assert record["files"] == [
        {
            "path": "cart.py",
            "conversations": [
                {
                    "url": f"urn:cursor-chat-history-mcp:{chat.id}",
                    "contributor": {"type": "ai"},
                    "ranges": [{"start_line": start, "end_line": end}],
                }
                for chat, start, end in ((first, 3, 3), (second, 5, 7))
            ],
        }
    ]
    assert author.run("export", "--format", "agent-trace").stdout == printed
    assert first.id not in author.run("export", second.session[:8], "--format", "agent-trace").stdout


def test_an_ending_that_names_no_format_is_refused_and_no_file_is_written(author):
    done = author.run("export", "-o", "chats.pdf", check=False)
    assert ("No format ends in .pdf" in done.stderr, (author.repo.path / "chats.pdf").exists()) == (
        True,
        False,
    )
