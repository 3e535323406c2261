"""Lines that reach a commit late, or under another file's name."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.syncing import linked, sync


@pytest.mark.parametrize("syncs_first", [True, False])
def test_a_branch_that_is_squashed_weeks_later_keeps_its_conversations(store, shop, syncs_first):
    shop.git("checkout", "-qb", "feature")
    old = ClaudeChat(shop.path).make("vat.py", rates("vat"))
    shop.commit("VAT", at=after(hours=1))
    new = ClaudeChat(shop.path, at=after(days=29)).make("post.py", rates("post", 40))
    shop.commit("Postage", at=after(days=29, hours=1))
    if syncs_first:
        sync(store)
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--squash", "feature")
    squash = shop.commit("Rates (#12)", at=after(days=30))
    if syncs_first:
        shop.git("branch", "-D", "feature")
    assert linked(store, shop, squash) == [(new.id, "lines"), (old.id, "lines")]


def test_old_lines_that_are_deleted_and_typed_again_are_not_the_old_conversations(store, shop):
    ClaudeChat(shop.path).make("vat.py", rates("vat"))
    shop.commit("VAT", at=after(hours=1))
    shop.commit("Drop", {"vat.py": ""}, at=after(days=20))
    assert linked(store, shop, shop.commit("Again", {"vat.py": rates("vat")}, at=after(days=30))) == []


def test_a_file_that_was_renamed_before_its_first_commit(store, shop):
    chat = ClaudeChat(shop.path).write("utils.py", rates("vat"))
    commit = shop.commit("VAT", {"vat.py": rates("vat")}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")]


def test_a_scratch_file_that_quotes_some_of_a_new_file_did_not_become_it(store, shop):
    ClaudeChat(shop.path).write("notes.md", rates("vat", 4) + rates("other", 9))
    assert linked(store, shop, shop.commit("VAT", {"vat.py": rates("vat")}, at=after(hours=1))) == []


def test_a_folder_on_another_machine_is_adopted_though_a_formatter_rewrapped_its_lines(store, shop):
    chat = ClaudeChat("/elsewhere/shop").write("vat.py", rates("vat"))
    commit = shop.commit("VAT", {"vat.py": rates("vat").replace(", ", ",\n    ")}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")]


@pytest.mark.parametrize("changes_again", [True, False])
def test_work_that_left_a_tracked_file_for_a_new_one_before_its_commit(store, shop, changes_again):
    shop.commit("Old", {"a.py": rates("old")}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", "", rates("vat"))
    commit = shop.commit("VAT", {"vat.py": rates("vat")}, at=after(hours=1))
    if changes_again:
        shop.commit("Later", {"a.py": rates("later")}, at=after(hours=2))
    assert linked(store, shop, commit) == [(chat.id, "lines")]


def test_a_new_file_that_copies_committed_work_is_not_that_conversations(store, shop):
    ClaudeChat(shop.path).make("a.py", rates("vat"))
    shop.commit("VAT", at=after(hours=1))
    assert linked(store, shop, shop.commit("Copy", {"b.py": rates("vat")}, at=after(hours=2))) == []


def test_a_reverted_commit_that_is_picked_again_keeps_its_conversation(store, shop):
    chat = ClaudeChat(shop.path).make("vat.py", rates("vat"))
    first = shop.commit("VAT", at=after(hours=1))
    shop.git("revert", "--no-edit", first, at=after(hours=2))
    shop.git("cherry-pick", first, at=after(hours=3))
    assert linked(store, shop, shop.head) == [(chat.id, "lines")]
