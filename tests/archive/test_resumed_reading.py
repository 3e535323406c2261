"""A conversation that is read turn by turn ends as one that was read at once."""

from cursor_chat_history.linker import History
from support.claude_chats import ClaudeChat
from support.store_files import assert_sound, contents, sql
from support.syncing import sync


def test_reading_turn_by_turn_stores_what_reading_once_does(store, repo, tmp_path):
    chat = ClaudeChat(repo.path)
    for turn in range(6):
        before = chat.last
        chat.prompt("Go on" if turn % 2 else f"Add rate {turn}").say("Adding it.")
        sync(store)
        chat.make(f"rate_{turn}.py", f"rate_{turn} = compute({turn})\n").finish(f"Added rate {turn}.")
        sync(store)
        assert sql(store, "SELECT count(resume_point) FROM source_entries") == [(1,)]
        if turn == 3:
            chat.last = before  # a rewind
    with History(tmp_path / "once.sqlite") as history:
        history.sync()
        at_once = contents(history.store)
        undone = [message.number for message in history.read(chat.id).messages if message.undone]
    for table in ("conversations", "messages", "edits"):
        assert contents(store)[table] == at_once[table]
    with History() as history:
        assert [m.number for m in history.read(chat.id).messages if m.undone] == undone == [13, 14, 15, 16]
    assert_sound(store)
