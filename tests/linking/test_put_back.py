"""Work that a person took away and put back, in the same file or under another name."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import NEW, OLD, ROUNDED, rates
from support.program import run_json
from support.syncing import ask_why

VAT = rates("vat")


def writers(repo, path):
    lines = len((repo.path / path).read_text().splitlines())
    found = ask_why(repo, f"{path}:1-{lines}").lines
    return {origin.conversation_id if origin.evidence == "wrote" else None for origin in found}


def fate(repo):
    (row,) = run_json("list", cwd=repo.path)["conversations"]
    return row["fate"]


def committed(shop, text=VAT):
    chat = ClaudeChat(shop.path).prompt("Add VAT, because the law wants it").make("vat.py", text)
    shop.commit("VAT", at=after(hours=1))
    return chat


def delete(shop, path, at):
    (shop.path / path).unlink()
    return shop.commit("Delete", at=at)


@pytest.mark.parametrize("text", [VAT, rates("vat", 1)], ids=["a block", "a line"])
@pytest.mark.parametrize("path", ["vat.py", "tax.py"])
def test_a_file_that_was_deleted_and_restored_by_hand_keeps_its_writer(shop, text, path):
    chat = committed(shop, text)
    delete(shop, "vat.py", after(days=1))
    shop.commit("Bring it back", {path: text}, at=after(days=2))
    assert (writers(shop, path), fate(shop)) == ({chat.id}, "present")


@pytest.mark.parametrize("path", ["vat.py", "tax.py"])
def test_a_restored_file_that_is_not_committed_keeps_its_writer(shop, path):
    chat = committed(shop)
    delete(shop, "vat.py", after(days=1))
    shop.write(path, VAT)
    assert writers(shop, path) == {chat.id}


def test_a_block_that_was_taken_out_and_put_back_twice_keeps_its_writer(shop):
    chat = committed(shop, rates("fee") + VAT)
    for day in (1, 3):
        shop.commit("Out", {"vat.py": rates("fee")}, at=after(days=day))
        back = shop.commit("In", {"vat.py": rates("fee") + VAT}, at=after(days=day + 1))
    (origin,) = ask_why(shop, "vat.py:8").lines
    assert (origin.conversation_id, origin.commit_hash != back) == (chat.id, True)


def test_a_line_that_a_person_added_to_a_restored_file_is_not_the_conversations(shop):
    chat = committed(shop)
    delete(shop, "vat.py", after(days=1))
    shop.commit("Bring it back", {"vat.py": VAT + rates("mine", 1)}, at=after(days=2))
    assert [origin.conversation_id for origin in ask_why(shop, "vat.py:6-7").lines] == [chat.id, None]


def test_a_copy_is_the_conversations_once_its_original_is_deleted(shop):
    chat = committed(shop)
    shop.commit("Copy", {"tax.py": VAT}, at=after(days=1))
    assert writers(shop, "tax.py") == {None}
    delete(shop, "vat.py", after(days=2))
    assert (writers(shop, "tax.py"), fate(shop)) == ({chat.id}, "present")


def test_a_copy_whose_original_was_deleted_only_on_another_branch_is_not_the_conversations(shop):
    committed(shop)
    shop.commit("Copy", {"tax.py": VAT}, at=after(days=1))
    shop.git("checkout", "-qb", "other")
    delete(shop, "vat.py", after(days=2))
    shop.git("checkout", "-q", "main")
    assert writers(shop, "tax.py") == {None}


def test_a_new_file_that_shares_a_few_lines_with_a_deleted_one_is_not_the_conversations(shop):
    committed(shop, rates("setup", 4) + VAT)
    delete(shop, "vat.py", after(days=1))
    shop.commit("Mine", {"mine.py": rates("setup", 4) + rates("mine")}, at=after(days=2))
    assert (writers(shop, "mine.py"), fate(shop)) == ({None}, "replaced")


@pytest.mark.parametrize("before", ["untracked", "staged", "committed", "committed and edited"])
@pytest.mark.parametrize("then", ["nothing", "commit", "commit -a first", "commit the new name first"])
def test_a_file_that_was_moved_without_git_keeps_its_writer(shop, before, then):
    chat = ClaudeChat(shop.path).prompt("Add VAT").make("vat.py", VAT)
    if before == "staged":
        shop.git("add", "-A")
    elif before != "untracked":
        shop.commit("VAT", at=after(hours=1))
    if before == "committed and edited":
        chat.at(after(hours=2)).edit("vat.py", "", rates("fee", 3))
        shop.write("vat.py", VAT + rates("fee", 3))
    (shop.path / "vat.py").rename(shop.path / "tax.py")
    if then == "commit -a first":
        shop.git("commit", "--allow-empty", "-am", "Half", at=after(hours=4))
    elif then == "commit the new name first":
        shop.git("add", "tax.py")
        shop.git("commit", "-m", "Half", at=after(hours=4))
    if then != "nothing":
        shop.commit("Move", at=after(hours=5))
    assert writers(shop, "tax.py") == {chat.id}
    assert fate(shop) in ("present", "uncommitted")


def test_an_uncommitted_edit_of_one_line_goes_along_with_its_file(shop):
    chat = ClaudeChat(shop.path).edit("cart.py", OLD, NEW)
    (shop.path / "cart.py").unlink()
    shop.write("basket.py", ROUNDED)
    assert ask_why(shop, "basket.py:2").lines[0].conversation_id == chat.id
    assert fate(shop) == "uncommitted"


def test_work_that_was_put_back_months_later_keeps_its_writer(shop):
    chat = committed(shop)
    shop.commit("Out", {"vat.py": rates("mine")}, at=after(days=1))
    scattered = "\n\n\n\n".join(VAT.splitlines(keepends=True))
    shop.commit("In", {"vat.py": scattered + rates("mine", 9)}, at=after(days=90))
    assert (ask_why(shop, "vat.py:1").lines[0].conversation_id, fate(shop)) == (chat.id, "present")


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("way", ["renamed", "renamed twice", "moved out"])
def test_a_copy_under_the_name_that_the_original_had_is_not_the_conversations(shop, way, is_committed):
    chat = committed(shop)
    if way == "moved out":
        shop.commit("Move", {"vat.py": rates("mine"), "cart.py": VAT}, at=after(days=1))
    else:
        shop.git("mv", "vat.py", "tax.py")
        shop.commit("Rename", at=after(days=1))
    if way == "renamed twice":
        shop.git("mv", "tax.py", "duty.py")
        shop.commit("Rename again", at=after(days=2))
    shop.write("vat.py", VAT)
    if is_committed:
        shop.commit("Copy", at=after(days=3))
    original = {"renamed": "tax.py", "renamed twice": "duty.py", "moved out": "cart.py"}[way]
    assert (writers(shop, "vat.py"), writers(shop, original)) == ({None}, {chat.id})


def test_work_whose_commit_was_undone_is_uncommitted_and_keeps_its_writer(shop):
    chat = committed(shop)
    assert fate(shop) == "present"
    shop.git("reset", "HEAD~1")
    assert (writers(shop, "vat.py"), fate(shop)) == ({chat.id}, "uncommitted")
