import json
import shutil

import pytest

from cursor_chat_history.readers import READERS
from cursor_chat_history.store import Search, read_conversation, search_conversations
from support.claude_chats import ClaudeChat, after
from support.reading import read_all
from support.store_files import contents
from support.syncing import linked, sync

(READER,) = (reader for reader in READERS if reader.name == "claude-code")


def messages(chat):
    return read_all(READER)[0][chat.id].messages


def test_only_what_a_person_typed_is_a_prompt(home):
    chat = ClaudeChat(home).prompt(
        "<ide_opened_file>a.py</ide_opened_file>Fix it<system-reminder>x</system-reminder>"
    )
    chat.prompt("[Request interrupted by user]").prompt("<local-command-stdout>x</local-command-stdout>")
    summary = "Continued.\n\nAnalysis:\nHm.\n\nSummary:\nWhat came before\nPlease continue the conversation."
    chat.record("user", "An expansion", isMeta=True).record("user", summary, isCompactSummary=True)
    chat.prompt("Tool loaded.").prompt("Operation stopped by hook: not now")
    chat.record("user", "A notification", origin={"kind": "task-notification"})
    chat.prompt(
        "<command-message>plan</command-message><command-name>/plan</command-name>"
        "<command-args>a shop</command-args>"
    )
    chat.append({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And test it"}})
    assert [m.text for m in messages(chat) if m.role == "user"] == ["Fix it", "/plan a shop", "And test it"]
    assert read_all(READER)[0][chat.id].ai_summary == "What came before"


def write_last_result_before_its_call(chat):
    *earlier, call, result = chat.file.read_text().splitlines(keepends=True)
    chat.file.write_text("".join([*earlier, result, call]))


def test_an_edit_whose_result_was_written_before_its_call_counts(home):
    chat = ClaudeChat(home).prompt("Add it").write("a.py", "rate = 1")
    write_last_result_before_its_call(chat)
    assert [list(edit.added) for message in messages(chat) for edit in message.edits] == [["rate = 1"]]


def test_a_rewind_takes_back_what_followed_a_result_that_was_written_early(home):
    chat = ClaudeChat(home).prompt("Hello").finish("Hi.")
    before = chat.last
    write_last_result_before_its_call(chat.prompt("Add it").write("a.py", "rate = 1"))
    chat.finish("Added.").last = before
    chat.prompt("Do not add it")
    assert [message.undone for message in messages(chat)] == [False, False, True, True, True, False]


def test_an_edit_with_no_result_yet_does_not_count(home):
    call = {"type": "tool_use", "id": "t", "name": "Write", "input": {"file_path": "/w/a.py", "content": "x"}}
    assert [m.edits for m in messages(ClaudeChat(home).record("assistant", [call]))] == [()]


def test_overwriting_a_file_claims_only_the_lines_that_changed(home):
    result = {"structuredPatch": [{"lines": [" kept", "-old", "+new"]}]}
    chat = ClaudeChat(home).tool(
        "Write", {"file_path": "/w/a.py", "content": "kept\nnew\n"}, toolUseResult=result
    )
    assert [(e.added, e.removed) for e in messages(chat)[0].edits] == [(["new"], ["old"])]


def test_a_title_that_the_user_gave_wins_and_another_sessions_summary_is_none(home):
    chat = (
        ClaudeChat(home).prompt("Go").append({"type": "summary", "summary": "Elsewhere", "leafUuid": "other"})
    )
    assert read_all(READER)[0][chat.id].title is None
    chat.append({"type": "custom-title", "customTitle": "Mine"}).title("The model's")
    assert read_all(READER)[0][chat.id].title == "Mine"


@pytest.mark.parametrize("layout", ["below", "beside", "inline", "relayed"])
def test_a_subagents_edit_counts_for_its_parent_in_every_layout(store, repo, layout):
    parent = ClaudeChat(repo.path).prompt("Delegate it")
    child = (
        ClaudeChat(repo.path, parent.session, after(minutes=1), "helper")
        .prompt("Do it")
        .write("a.py", "limit = 100")
    )
    records = [json.loads(line) for line in child.file.read_text().splitlines()]
    if layout == "beside":
        shutil.move(child.file, parent.file.with_name(child.file.name))
    elif layout != "below":
        child.file.unlink()
        for record in records:
            relayed = {
                "type": "progress",
                "data": {"type": "agent_progress", "agentId": "helper", "message": record},
            }
            parent.append(record if layout == "inline" else relayed)
    assert linked(store, repo, repo.commit("Limit", {"a.py": "limit = 100\n"}, at=after(hours=1))) == [
        (parent.id, "lines")
    ]
    assert read_conversation(store, parent.id).conversation.prompt_count == 1


def test_what_a_fork_copied_counts_only_for_the_original(store, repo):
    original = (
        ClaudeChat(repo.path, "z-original")
        .prompt("Add a zebra limit")
        .write("a.py", "limit = 100")
        .finish("Added it.")
    )
    fork = ClaudeChat(repo.path, "a-fork", after(minutes=10))
    shutil.copy(original.file, fork.file)
    fork.prompt("Now a giraffe floor").write("b.py", "floor = 10").finish("Added that.")
    first = repo.commit("Limit", {"a.py": "limit = 100\n"}, at=after(hours=1))
    second = repo.commit("Floor", {"b.py": "floor = 10\n"}, at=after(hours=2))
    assert linked(store, repo, first) + linked(store, repo, second) == [
        (original.id, "lines"),
        (fork.id, "lines"),
    ]
    found = [
        [c.conversation_id for c in search_conversations(store, Search(word)).conversations]
        for word in ("zebra", "giraffe")
    ]
    assert found == [[original.id], [fork.id]]
    assert len(contents(store)["observations"]) == 2


def test_backups_tell_which_files_a_transcripts_missing_beginning_changed(store, repo):
    backups = {"a.py": {"backupTime": after(minutes=-10).isoformat()}}
    chat = ClaudeChat(repo.path).append(
        {"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": backups}}
    )
    chat.prompt("What next?")
    assert linked(store, repo, repo.commit("Work", {"a.py": "limit = 100\n"}, at=after(minutes=-5))) == [
        (chat.id, "files")
    ]


def test_a_backup_stands_in_for_an_edit_whose_record_is_missing(store, repo):
    chat = ClaudeChat(repo.path)
    chat.prompt("Raise the limit")
    backups = {
        "a.py": {"backupTime": after(minutes=1).isoformat(), "version": 1},
        "by_hand.py": {"backupTime": after(minutes=1).isoformat(), "version": 2},
    }
    chat.append({"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": backups}})
    by_hand = repo.commit("Mine", {"by_hand.py": "size = 100\n"}, at=after(minutes=4))
    raised = repo.commit("Work", {"a.py": "limit = 100\n"}, at=after(minutes=5))
    assert linked(store, repo, raised) == [(chat.id, "files")]
    assert linked(store, repo, by_hand) == []


def test_an_unknown_kind_of_reply_is_counted_and_not_taken_for_a_thought(store, home):
    chat = ClaudeChat(home).prompt("Hello").record("assistant", [{"type": "hologram", "text": "Hi"}])
    assert sync(store).records_skipped == 1
    assert [message.role for message in read_all(READER)[0][chat.id].messages] == ["user"]


def test_line_separators_inside_a_record_and_half_an_emoji_lose_nothing(home):
    chat = ClaudeChat(home)
    chat.file.write_text(
        '{"type":"user","message":{"content":"a\u2028b \\ud83d \\ud83d\\ude00 \\\\ud83d"}}\n',
        encoding="utf-8",
    )
    assert messages(chat)[0].text == "a\u2028b \ufffd 😀 \\ud83d"


def test_its_folder_can_be_moved(home, monkeypatch):
    chat = ClaudeChat(home).prompt("Moved")
    shutil.move(home / ".claude", home / "subagents")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "subagents"))
    assert messages(chat)[0].text == "Moved"


def test_a_subagent_whose_file_was_cleaned_up_stays_when_its_parent_goes_on(store, repo):
    parent = ClaudeChat(repo.path).prompt("Delegate it")
    commit = repo.commit("Limit", {"a.py": "limit = 100\n"}, at=after(hours=1))
    child = (
        ClaudeChat(repo.path, parent.session, after(minutes=1), "helper")
        .read("b.py")
        .write("a.py", "limit = 100")
    )
    child.shell("git commit", f"[main {commit[:7]}] Limit")
    sync(store)
    before = contents(store)
    child.file.unlink()
    for day in (40, 41):
        parent.at(after(days=day)).prompt("Resumed")
        sync(store)
    now = contents(store)
    assert (now["links"], now["edits"], len(now["messages"])) == (before["links"], before["edits"], 6)


def test_a_message_whose_record_is_damaged_later_stays(store, home):
    chat = ClaudeChat(home).prompt("First").say("A walrus").prompt("Third")
    sync(store)
    chat.file.write_text(chat.file.read_text().replace('walrus"', "\0\0\0"))
    chat.say("Fourth")
    sync(store)
    assert [m.text for m in read_conversation(store, chat.id).messages] == [
        "First",
        "A walrus",
        "Third",
        "Fourth",
    ]


def test_a_search_does_not_find_the_conversation_that_made_it(store, home):
    ClaudeChat(home).prompt("Look").tool(
        "mcp__cursor-chat-history__search_conversations", {"query": "walrus"}, "walrus"
    )
    sync(store)
    assert search_conversations(store, Search("walrus")).total_found == 0
