"""Whose changes the log keeps: our features' while they are on, and other tools'."""

import sqlite3
from contextlib import closing

import pytest

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.linker import History
from cursor_chat_history.linker.embeddings.stored import EMBEDDING
from cursor_chat_history.linker.git.checkouts import checkout_of
from cursor_chat_history.linker.linking.run import schedule_commits
from cursor_chat_history.linker.sync import on_demand
from cursor_chat_history.store import InvalidInputError, Message, Store, Transcript, record
from cursor_chat_history.store.change_log import (
    COMMIT,
    CONVERSATION,
    OBSERVATION,
    Advance,
    Change,
    Consumer,
    NotSubscribedError,
    pending_changes,
)
from cursor_chat_history.store.paths import store_path
from cursor_chat_history.store.write.change_log import advance_consumer, subscribe, trim_log, unsubscribe
from cursor_chat_history.store.write.transaction import write
from support.claude_chats import after
from support.code import CART, ROUNDED, rounding_chat
from support.released_store import put_released_store
from support.repositories import Repo
from support.store_files import contents, sql
from support.syncing import sync
from support.tiny_model import write_model

TOOL = Consumer("another tool", [CONVERSATION, OBSERVATION])
ALWAYS_ON = {"scheduling", "observing", "publishing"}


def say(store, name):
    record(
        store, Transcript(name, "cursor", [Message("user", f"Why are {name} invoices a cent off?", after())])
    )


def join(store, consumer, **options):
    with write(store) as transaction:
        return subscribe(transaction, consumer, **options)


def pending_keys(store, consumer):
    return {change.key for change in pending_changes(store, consumer) if change.kind == CONVERSATION}


def subscribers(store):
    return {name for (name,) in sql(store, "SELECT name FROM consumers")}


def logged(store):
    return [kind for (kind,) in sql(store, "SELECT kind FROM changes ORDER BY position")]


def rounded(repo):
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    rounding_chat(repo.path)
    return repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))


def alter_released_store(script):
    with closing(sqlite3.connect(store_path())) as database:
        database.executescript(script)


@pytest.fixture
def history(store):
    with users_history(store.path) as history:
        yield history


def test_another_tool_keeps_its_changes_through_our_syncs_until_it_has_read_them(store, repo):
    join(store, TOOL)
    rounded(repo)
    sync(store, repo)
    sync(store, repo)
    assert pending_keys(store, TOOL) == {1}
    advance_consumer(store, Advance(TOOL, pending_changes(store, TOOL)[-1].position))
    sync(store, repo)
    assert logged(store) == []


def test_another_tool_that_is_behind_does_not_make_a_question_sync(store, repo, history, monkeypatch):
    join(store, TOOL)
    rounded(repo)
    sync(store, repo)
    monkeypatch.setattr(History, "_new_sync", lambda *_: pytest.fail("it synced"))
    assert history.refresh(str(repo.path)).is_complete


def test_timelines_that_are_behind_make_a_question_sync_only_where_they_are_written(store, repo, history):
    rounded(repo)
    sync(store, repo)
    sql(store, "INSERT INTO changes (kind, key) VALUES (?, 1)", OBSERVATION)
    with History(store.path) as without_timelines:
        without_timelines.sync()
    assert logged(store) == [OBSERVATION]
    history.refresh()
    assert logged(store) == []


def test_a_tool_that_has_left_holds_nothing_back(store):
    join(store, TOOL)
    say(store, "a")
    with write(store) as transaction:
        unsubscribe(transaction, TOOL)
    sync(store)
    assert logged(store) == []


@pytest.mark.parametrize("subscribed_to", [None, [CONVERSATION]])
def test_reading_or_advancing_without_a_subscription_to_those_changes_is_an_error(store, subscribed_to):
    if subscribed_to:
        join(store, TOOL._replace(kinds=subscribed_to))
    with pytest.raises(NotSubscribedError, match="another tool"):
        pending_changes(store, TOOL)
    with pytest.raises(NotSubscribedError, match="another tool"):
        advance_consumer(store, Advance(TOOL, 5, [Change("later", 1)]))
    assert logged(store) == []


def test_a_subscription_to_no_kind_is_refused(store):
    with pytest.raises(InvalidInputError):
        join(store, Consumer("idle", []))


def test_subscribing_again_keeps_the_position_even_with_other_kinds(store):
    say(store, "a")
    assert join(store, TOOL)
    advance_consumer(store, Advance(TOOL, pending_changes(store, TOOL)[-1].position))
    say(store, "b")
    wider = TOOL._replace(kinds=[CONVERSATION, COMMIT])
    assert (join(store, TOOL), join(store, wider)) == (False, False)
    assert pending_keys(store, wider) == {2}


@pytest.mark.parametrize(("from_now", "keys"), [(False, {1, 2}), (True, {2})])
def test_a_new_subscriber_begins_with_what_the_log_has_or_from_now(store, from_now, keys):
    say(store, "a")
    join(store, TOOL, from_now=from_now)
    say(store, "b")
    assert pending_keys(store, TOOL) == keys


def test_a_store_that_another_tool_filled_and_trimmed_has_kept_its_changes_for_our_first_sync(store):
    say(store, "a")
    trim_log(store)
    assert logged(store) == [CONVERSATION]
    sync(store)
    assert logged(store) == []


def test_a_repository_that_has_just_been_followed_keeps_its_queue_until_it_is_linked(store, repo):
    commit = rounded(repo)
    on_demand.record_commits(store, checkout_of(str(repo.path)), commit)
    schedule_commits(store)
    trim_log(store)
    assert logged(store) == ["commit to link"]
    sync(store, repo)
    assert (len(contents(store)["links"]), logged(store)) == (1, [])


def test_recall_is_subscribed_until_the_last_repository_turns_it_off(store, repo, history, tmp_path):
    folders = [str(repo.path), str(Repo.create(tmp_path / "other").path)]
    for folder in folders:
        history.switch_recall(folder, enabled=True)
    history.switch_recall(folders[0], enabled=False)
    assert "recalling" in subscribers(store)
    history.switch_recall(folders[1], enabled=False)
    assert "recalling" not in subscribers(store)


def test_excluding_the_only_project_with_recall_unsubscribes_recall(store, repo, history):
    history.switch_recall(str(repo.path), enabled=True)
    history.exclude(history.project_folder(str(repo.path)))
    assert "recalling" not in subscribers(store)


def test_embeddings_keep_their_changes_through_syncs_only_while_they_are_on(store, history, tmp_path):
    history.embeddings.enable(write_model(tmp_path / "model"), print)
    say(store, "a")
    sync(store)
    assert pending_keys(store, EMBEDDING) == {1}
    history.embeddings.disable()
    sync(store)
    assert (subscribers(store), logged(store)) == (ALWAYS_ON, [])


def test_embeddings_that_are_turned_off_in_mid_indexing_stay_unsubscribed(store, history, tmp_path):
    history.embeddings.enable(write_model(tmp_path / "model"), print)
    say(store, "a")
    history.embeddings.index(lambda *_: history.embeddings.disable())
    assert subscribers(store) == ALWAYS_ON


def test_a_recovered_store_that_lost_its_subscriptions_gets_ours_back(store, repo, history):
    rounded(repo)
    sql(store, "INSERT INTO meaning_settings VALUES ('model', 'stamp')")
    history.switch_recall(str(repo.path), enabled=True)
    sync(store, repo)
    before = subscribers(store)
    sql(store, "DELETE FROM consumers")
    store.close()
    history.recover()
    sync(store, repo)
    assert (subscribers(store), pending_keys(store, EMBEDDING)) == (before, {1})


def test_work_that_was_flagged_in_a_store_of_0_3_is_kept():
    put_released_store("0.3.0")
    alter_released_store(
        """UPDATE conversations SET unobserved = 1;
        UPDATE repository_commits SET unlinked = 1;
        UPDATE observations SET announced = 0;"""
    )
    with Store.open() as store:
        before = logged(store)
        trim_log(store)
        assert logged(store) == before
        assert {CONVERSATION, COMMIT, OBSERVATION} <= set(before)


@pytest.mark.parametrize("has_rows", [True, False])
def test_every_consumer_in_a_store_of_0_6_keeps_its_pending_changes(has_rows):
    kinds = [
        "commit",
        "commit to link",
        "conversation in mid-turn",
        "observation",
        "links",
        "conversation to embed",
    ]
    put_released_store("0.6.0")
    alter_released_store(
        f"""DELETE FROM consumers WHERE {not has_rows};
        INSERT INTO recall_settings VALUES (1, 1, 0, 2);
        INSERT INTO meaning_settings VALUES ('/model', 'stamp');"""
    )
    for kind in kinds:
        alter_released_store(f"INSERT INTO changes (kind, key, repository_key) VALUES ('{kind}', 1, 1)")
    with Store.open() as store:
        trim_log(store)
        assert logged(store)[: len(kinds)] == kinds
        assert sql(store, "SELECT position FROM consumers WHERE name = 'linking 1'") == [(76 * has_rows,)]
        assert pending_changes(store, EMBEDDING)


def test_an_upgrade_drops_features_that_are_off_and_keeps_everything_for_an_unknown_tool():
    put_released_store("0.6.0")
    alter_released_store(
        """INSERT INTO consumers VALUES ('recalling', 1), ('embedding', 1), ('linking 9', 1);
        INSERT INTO consumers VALUES ('another tool', 1);
        INSERT INTO changes (kind, key) VALUES ('its own kind', 1);"""
    )
    with Store.open() as store:
        assert subscribers(store) == {*ALWAYS_ON, "linking 1", "another tool"}
        sync(store)
        assert pending_changes(store, Consumer("another tool", ["its own kind"]))


def test_another_tool_is_still_subscribed_after_a_recovery_and_reads_everything_again(store, history):
    join(store, TOOL)
    for name in "abc":
        say(store, name)
    advance_consumer(store, Advance(TOOL, pending_changes(store, TOOL)[-1].position))
    sync(store)
    store.close()
    history.recover()
    sync(store)
    assert pending_keys(store, TOOL) == {1, 2, 3}


def test_removing_a_repository_unsubscribes_its_consumers_until_it_is_followed_again(store, repo, history):
    rounded(repo)
    sync(store, repo)
    join(store, Consumer("its commits", [COMMIT], history.repository_key(str(repo.path))))
    folder = history.project_folder(str(repo.path))
    history.exclude(folder)
    assert subscribers(store) == ALWAYS_ON
    history.remove_exclusion("project", folder)
    sync(store, repo)
    assert (subscribers(store), len(contents(store)["links"])) == ({*ALWAYS_ON, "linking 1"}, 1)
