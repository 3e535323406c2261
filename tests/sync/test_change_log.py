"""The log that feeds linking, observations and timelines."""

from cursor_chat_history.linker.linking import backlog
from cursor_chat_history.store import Message, Transcript, record
from cursor_chat_history.store.change_log import CONVERSATION, Advance, Change, Consumer, pending_changes
from cursor_chat_history.store.write.change_log import advance_consumer, subscribe, trim_log
from cursor_chat_history.store.write.transaction import write
from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, rounding_chat
from support.store_files import contents, sql
from support.syncing import sync

QUICK = Consumer("quick", [CONVERSATION])
SLOW = Consumer("slow", [CONVERSATION])


def say(store, name, *texts):
    record(store, Transcript(name, "cursor", [Message("user", text, after()) for text in texts]))


def only_subscribers(store, *consumers):
    sql(store, "DELETE FROM consumers")
    with write(store) as transaction:
        for consumer in consumers:
            subscribe(transaction, consumer)


def catch_up(store, consumer, later=()):
    changes = pending_changes(store, consumer)
    advance_consumer(store, Advance(consumer, changes[-1].position, later))
    return [change.key for change in changes]


def test_each_consumer_goes_at_its_own_pace_and_trimming_waits_for_the_slowest(store):
    only_subscribers(store, QUICK, SLOW)
    say(store, "a", "One")
    assert catch_up(store, QUICK) == [1]
    say(store, "b", "Two")
    trim_log(store)
    assert (catch_up(store, QUICK), catch_up(store, SLOW)) == ([2], [1, 2])
    trim_log(store)
    assert sql(store, "SELECT count(*) FROM changes") == [(0,)]
    say(store, "a", "One", "Three")
    assert catch_up(store, SLOW) == [1]


def test_recording_the_same_again_is_no_change(store):
    only_subscribers(store, QUICK)
    say(store, "a", "One")
    catch_up(store, QUICK)
    say(store, "a", "One")
    assert pending_changes(store, QUICK) == []


def test_work_that_a_consumer_leaves_for_later_comes_back_to_it_alone(store):
    patient = Consumer("patient", [CONVERSATION, "later"])
    only_subscribers(store, QUICK, patient)
    say(store, "a", "One")
    catch_up(store, QUICK)
    catch_up(store, patient, later=[Change("later", 7)])
    assert (catch_up(store, patient), pending_changes(store, QUICK)) == ([7], [])


def test_a_repository_that_git_refuses_is_linked_once_it_can_be_read(store, repo):
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    ClaudeChat(repo.path).prompt("Hello")
    sync(store, repo)
    rounding_chat(repo.path)
    config = repo.path / ".git/config"
    sound = config.read_text()
    config.write_text("[broken")
    assert "bad config" in sync(store).problems[0]
    assert contents(store)["links"] == []
    config.write_text(sound)
    assert (sync(store).problems, len(contents(store)["links"])) == ([], 1)


def test_links_are_made_again_when_their_rules_change(store, repo, monkeypatch):
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    rounding_chat(repo.path)
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    sync(store, repo)
    right = contents(store)["links"]
    sql(store, "UPDATE links SET confidence = 0.3")
    sync(store)
    assert contents(store)["links"] != right
    monkeypatch.setattr(backlog, "RULES_VERSION", backlog.RULES_VERSION + 1)
    sync(store)
    assert contents(store)["links"] == right
