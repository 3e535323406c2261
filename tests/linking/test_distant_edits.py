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
