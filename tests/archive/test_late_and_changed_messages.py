"""Messages that come late, change after we read them, or come again from another source."""

from cursor_chat_history.store import (
    Edit,
    Message,
    Transcript,
    commit_conversations,
    read_conversation,
    record,
)
from support import agent_histories, cursor_chats
from support.agent_histories import NEW, OLD
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.store_files import assert_sound
from support.syncing import linked, sync


def numbered(store, conversation_id, *span):
    sync(store)
    return [(m.number, m.text) for m in read_conversation(store, conversation_id, *span).messages]


def test_a_subagents_file_that_arrives_late_moves_no_number_and_joins_its_own_turn(store, repo):
    chat = (
        ClaudeChat(repo.path)
        .prompt("Have a subagent write the rates")
        .tool("Agent", {"description": "Rates"})
    )
    began = chat.now
    chat.at(after(minutes=5)).finish("It has.").prompt("Something else entirely, and quite long").finish(
        "Fine."
    )
    before = numbered(store, chat.id)
    ClaudeChat(repo.path, chat.session, began, subagent="a1").make("a.py", rates("late"))
    late = (6, f"{repo.path.as_posix()}/a.py")
    assert numbered(store, chat.id) == [*before[:2], late, *before[2:]]
    assert numbered(store, chat.id, 6, 3) == [late, (3, "It has.")]
    commit = repo.commit("Rates", at=after(hours=1))
    sync(store)
    turn = commit_conversations(store, commit).conversations[0].turn
    assert (turn.prompt_number, turn.message_number) == (1, 6)


def test_a_call_gets_its_result_in_place_and_keeps_it_when_the_file_is_cut_before_it(store, repo):
    chat = ClaudeChat(repo.path).prompt("Go").make("a.py", rates("a"))
    whole = chat.file.read_text()
    waiting = "".join(whole.splitlines(keepends=True)[:-1])
    commit = repo.commit("Rates", at=after(hours=1))
    for text, expected in ((waiting, []), (whole, [(chat.id, "lines")]), (waiting, [(chat.id, "lines")])):
        chat.file.write_text(text)
        assert linked(store, repo, commit) == expected
        assert len(numbered(store, chat.id)) == 2


def test_a_reply_that_was_still_being_written_is_completed_and_not_repeated(store):
    for reply in ("The walrus", "The walrus is priced by weight.", "The wal"):
        cursor_chats.put(cursor_chats.chat("c", [cursor_chats.user("How?"), cursor_chats.reply(reply)], "/w"))
        sync(store)
    assert numbered(store, "c") == [(1, "How?"), (2, "The walrus is priced by weight.")]
    assert_sound(store)


def test_times_that_cursor_rewrites_repeat_nothing(store):
    bubbles = [cursor_chats.user("How?"), cursor_chats.reply("So."), cursor_chats.user("And?")]
    for minute in (0, 30):
        cursor_chats.put(cursor_chats.chat("c", bubbles, "/w", minute))
        sync(store)
    assert numbered(store, "c") == [(1, "How?"), (2, "So."), (3, "And?")]


def test_a_richer_source_adds_to_what_a_poorer_one_gave(store, repo):
    repo.commit("Start", {"src/cart.py": f"{OLD}\n"}, at=after(days=-1))
    commit = repo.commit("Round", {"src/cart.py": f"{NEW}\n"}, at=after(hours=1))
    agent_histories.cursor_transcripts(repo.path, "c")
    before = numbered(store, "c")
    agent_histories.cursor_editor(repo.path, "c")
    failed = (5, f"{repo.path.as_posix()}/src/failed.py")
    assert numbered(store, "c") == [before[0], failed, *before[1:]]
    whole = read_conversation(store, "c")
    assert [(m.time_inferred, m.undone) for m in whole.messages] == [(None, None)] * 5
    assert (whole.conversation.edit_count, linked(store, repo, commit)) == (1, [("c", "lines")])


def test_a_title_and_a_summary_outlive_a_transcript_that_begins_again(store, home):
    chat = ClaudeChat(home).title("Walrus prices").prompt("First").finish("A walrus.")
    sync(store)
    chat.file.unlink()
    chat.prompt("Other")
    assert numbered(store, chat.id) == [(1, "First"), (2, "A walrus."), (3, "Other")]
    about = read_conversation(store, chat.id).conversation
    assert (about.title, about.first_message, about.message_count) == ("Walrus prices", "First", 3)


def test_an_edit_that_is_told_otherwise_later_keeps_both_versions(store):
    for line in ("first = version()", "second = version()"):
        call = Message("tool", "/w/a.py", after(), tool_kind="edit", edits=[Edit("/w/a.py", [line])])
        record(store, Transcript("c", "mine", [call]))
    (message,) = read_conversation(store, "c").messages
    assert [edit.added for edit in message.edits] == [["first = version()"], ["second = version()"]]
