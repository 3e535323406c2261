"""A turn that the user took back is kept, marked, and not passed off as what was asked."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from cursor_chat_history.store import (
    Filter,
    Search,
    commit_conversations,
    read_conversation,
    search_conversations,
)
from cursor_chat_history.store.read.listing import conversation_ids
from support.agent_histories import STAMP, save
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run
from support.samples import SAMPLES, needs_samples
from support.syncing import linked, sync


def undone(store, conversation_id):
    sync(store)
    return [m.text for m in read_conversation(store, conversation_id).messages if m.undone]


@pytest.fixture
def rewound(repo):
    chat = (
        ClaudeChat(repo.path).prompt("Cache the prices, since checkout is far too slow").finish("With what?")
    )
    fork = chat.last
    chat.prompt("Use memcached, which the other team already runs").make("src/a.py", rates("memcached"))
    chat.finish("Added memcached.")
    chat.last = fork
    return chat.prompt("A dictionary").make("src/b.py", rates("plain")).finish("Added a dictionary.")


def test_show_search_and_the_exports_label_it(rewound):
    assert run("show", rewound.id).stdout.count("undone") == 3
    assert "(undone): Use memcached" in run("search", "team").stdout
    assert run("export", rewound.id).stdout.count("undone") == 3
    assert run("export", "-f", "csv").stdout.count(",true") == 3


def test_it_is_not_quoted_for_later_work_and_its_own_commit_keeps_its_link(rewound, repo, store):
    repo.git("add", "src/a.py")
    repo.git("commit", "-m", "Memcached", at=after(hours=1))
    taken_back, later = repo.head, repo.commit("Dictionary", at=after(hours=2))
    assert linked(store, repo, taken_back) == linked(store, repo, later) == [(rewound.id, "lines")]
    turn = commit_conversations(store, later).conversations[0].turn
    assert (turn.prompt, turn.undone) == ("A dictionary", None)
    assert "memcached" not in run("why", "src/b.py:1", cwd=repo.path).stdout.lower()
    assert "later undone" in run("why", "src/a.py:1", cwd=repo.path).stdout


def test_a_first_prompt_that_was_taken_back_does_not_stand_for_the_conversation(store, home):
    chat = ClaudeChat(home)
    for prompt in ("A mistake", "What I meant"):
        chat.last = None
        chat.prompt(prompt).finish("Yes.")
    assert undone(store, chat.id) == ["A mistake", "Yes."]
    assert read_conversation(store, chat.id).conversation.first_message == "What I meant"


def test_a_backup_from_before_the_rewind_does_not_bring_the_turn_back(rewound, store):
    marked = undone(store, rewound.id)
    rewound.file.write_text("".join(rewound.file.read_text().splitlines(keepends=True)[:6]))
    assert undone(store, rewound.id) == marked != []


def test_going_back_to_the_first_branch_undoes_the_second_instead(store, home):
    chat = ClaudeChat(home).prompt("Start").finish("Ready.")
    fork = chat.last
    first = chat.prompt("Left").finish("Went left.").last
    chat.last = fork
    assert undone(store, chat.prompt("Right").id) == ["Left", "Went left."]
    chat.last = first
    assert undone(store, chat.prompt("Further").id) == ["Right"]


def test_parallel_calls_and_a_compaction_are_no_rewind(store, home):
    chat = ClaudeChat(home)
    chat.last = None
    fork = chat.prompt("Look").say("In parallel.").last
    chat.read("a.py")
    chat.last = fork
    end = chat.read("b.py").finish("Seen.").last
    chat.append({"type": "system", "uuid": "cut", "parentUuid": None, "logicalParentUuid": end})
    chat.last = "cut"
    chat.record("user", "Summary: we looked", isCompactSummary=True).prompt("Go on")
    assert undone(store, chat.id) == []


def test_a_subagent_of_an_undone_turn_is_undone_too(store, home):
    chat = ClaudeChat(home).prompt("Start").finish("Ready.")
    fork = chat.last
    chat.prompt("Delegate it").tool("Agent", {"description": "The task"})
    ClaudeChat(home, chat.session, chat.now, subagent="a1").say("Working on it.")
    chat.last = fork
    chat.at(after(minutes=5)).prompt("Do it yourself")
    assert undone(store, chat.id) == ["Delegate it", "The task", "Working on it."]


def test_a_gemini_compaction_repeats_nothing_and_a_rewind_reaches_through_it(store, home):
    def said(name, kind, text):
        return {"id": name, "type": kind, "timestamp": STAMP, "content": text}

    turns = [
        said("1", "user", "Design the walrus"),
        said("2", "gemini", "Done"),
        said("3", "user", "Then the seal"),
    ]
    summary = [said("4", "user", "<state_snapshot>A walrus</state_snapshot>"), said("5", "gemini", "Got it.")]
    compaction = {"$set": {"messages": [*summary, said("6", "user", "Then the seal")]}}
    save(
        home / ".gemini/tmp/shop/chats/session-1.jsonl",
        [{"sessionId": "g"}, *turns, compaction, {"$rewindTo": "6"}],
    )
    assert undone(store, "g") == ["Then the seal", "<state_snapshot>A walrus</state_snapshot>"]
    whole = read_conversation(store, "g")
    assert [message.role for message in whole.messages] == ["user", "assistant", "user", "notice"]
    assert whole.conversation.ai_generated_summary == "A walrus"
    assert search_conversations(store, Search("design")).total_found == 1


@needs_samples
@pytest.mark.parametrize(
    "folder", sorted((SAMPLES / "live").glob("*/*/")), ids=lambda f: f"{f.parent.name} {f.name}"
)
def test_the_rewinds_of_real_agents(folder, store, home):
    shutil.copytree(folder, home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if (folder / "opencode.sql").exists():
        (path := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database:
            database.executescript((folder / "opencode.sql").read_text("utf-8"))
    sync(store)
    said = [m for name in conversation_ids(store, Filter()) for m in read_conversation(store, name).messages]
    expected = {"compact-rewind": ["Add helper c now"], "rewind": ["Add helper b now"]}
    expected["compress-rewind"] = ["Add helper f now"]
    assert [m.text for m in said if m.undone and m.role == "user"] == expected.get(folder.name, [])
    if folder.name == "compress-rewind":
        assert [m.text[-5] for m in said if m.role == "user" and "helper" in m.text] == list("abcdefg")
