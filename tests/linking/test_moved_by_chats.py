"""A conversation that moves, restores or rewrites lines is not their writer."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import SHIPPING, rates
from support.program import run, run_json
from support.syncing import ask_why, linked

VAT = rates("vat")
OLD = rates("old", 9)
OTHER = rates("other", 9)

either_state = pytest.mark.parametrize("is_committed", [True, False], ids=["committed", "on disk"])
either_writer = pytest.mark.parametrize("by_chat", [True, False], ids=["a chat's", "a person's"])


def writers(repo, path, text):
    """Give those who are said to have written the lines of a text, where it stands in a file."""
    first = (repo.path / path).read_text().partition(text)[0].count("\n") + 1
    found = ask_why(repo, f"{path}:{first}-{first + text.count(chr(10)) - 1}").lines
    return {origin.conversation_id if origin.evidence == "wrote" else None for origin in found}


def fates(repo):
    return {
        row["conversationId"]: row.get("fate") for row in run_json("list", cwd=repo.path)["conversations"]
    }


def written(shop, text, by_chat):
    """Put a text at the end of a.py, and give its writer."""
    shop.commit("Old", {"a.py": OLD, "b.py": OTHER}, at=after(days=-1))
    shop.write("a.py", OLD + text)
    return ClaudeChat(shop.path).prompt("Add VAT").edit("a.py", "", text).id if by_chat else None


def move(shop, text, path, cuts_first=True):
    chat = ClaudeChat(shop.path, at=after(hours=2)).prompt("Move it, because it is shared")
    steps = [("a.py", text, ""), (path, "", text)]
    for step in steps if cuts_first else reversed(steps):
        chat.edit(*step)
    shop.write("a.py", OLD)
    shop.write(path, text + {"a.py": OLD, "b.py": OTHER}.get(path, ""))
    return chat


@either_state
@either_writer
@pytest.mark.parametrize("was_committed", [True, False], ids=["old", "new"])
@pytest.mark.parametrize("cuts_first", [True, False], ids=["cut first", "pasted first"])
@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_a_chat_that_moves_a_function_is_not_its_writer(
    shop, path, cuts_first, was_committed, by_chat, is_committed
):
    writer = written(shop, VAT, by_chat)
    if was_committed:
        shop.commit("VAT", at=after(hours=1))
    move(shop, VAT, path, cuts_first)
    if is_committed:
        shop.commit("Move", at=after(hours=3))
    assert writers(shop, path, VAT) == {writer}
    if writer:
        assert fates(shop)[writer] == ("present" if was_committed or is_committed else "uncommitted")


@pytest.mark.parametrize("was_committed", [True, False], ids=["old", "new"])
@pytest.mark.parametrize("text", [SHIPPING, "VAT_RATE = 19\n"], ids=["two lines", "one line"])
def test_a_line_or_two_that_a_chat_lifts_out_keep_their_writer(shop, text, was_committed):
    writer = written(shop, text, by_chat=True)
    if was_committed:
        shop.commit("VAT", at=after(hours=1))
    move(shop, text, "new.py")
    shop.commit("Move", at=after(hours=3))
    assert writers(shop, "new.py", text) == {writer}


@either_state
def test_a_move_whose_cut_left_no_lines_is_known_by_the_diff(shop, is_committed):
    writer = written(shop, VAT, by_chat=True)
    shop.commit("VAT", at=after(hours=1))
    mover = ClaudeChat(shop.path, at=after(hours=2)).make("new.py", VAT + SHIPPING)
    mover.shell("sed -i 10,15d a.py")
    shop.write("a.py", OLD)
    if is_committed:
        shop.commit("Move", at=after(hours=3))
    assert (writers(shop, "new.py", VAT), writers(shop, "new.py", SHIPPING)) == ({writer}, {mover.id})


def test_the_mover_is_linked_and_tells_why_code_with_no_known_writer_is_there(store, shop):
    written(shop, VAT, by_chat=False)
    shop.commit("VAT", at=after(hours=1))
    mover = move(shop, VAT, "b.py")
    assert linked(store, shop, shop.commit("Move", at=after(hours=3))) == [(mover.id, "lines")]
    (origin,) = ask_why(shop, "b.py:2").lines
    assert (origin.conversation_id, origin.evidence, fates(shop)) == (
        mover.id,
        "moved",
        {mover.id: "present"},
    )


def test_work_that_was_moved_twice_before_its_commit_keeps_its_writer(shop):
    writer = written(shop, VAT, by_chat=True)
    move(shop, VAT, "b.py").at(after(hours=3)).edit("b.py", VAT, "").write("new.py", VAT)
    shop.commit("VAT", {"b.py": OTHER, "new.py": VAT}, at=after(hours=4))
    assert writers(shop, "new.py", VAT) == {writer}


def test_a_line_that_went_on_by_itself_is_not_given_to_the_chat_that_moved_its_block(shop):
    written(shop, VAT, by_chat=False)
    move(shop, VAT, "b.py")
    line = rates("vat", 1)
    ClaudeChat(shop.path, at=after(hours=3)).edit("b.py", line, "").make("new.py", line)
    shop.commit("VAT", {"b.py": VAT.replace(line, "") + OTHER}, at=after(hours=4))
    assert writers(shop, "new.py", line) == {None}


def test_a_writer_that_the_user_removed_gets_no_link_through_a_move(store, shop):
    writer = written(shop, VAT, by_chat=True)
    mover = move(shop, VAT, "b.py")
    commit = shop.commit("VAT", at=after(hours=3))
    run("link", "remove", "--conversation", writer, "--commit", commit, cwd=shop.path)
    assert (linked(store, shop, commit), writers(shop, "b.py", VAT)) == ([(mover.id, "files")], {None})


def test_common_lines_that_a_chat_deletes_here_and_writes_there_are_its_own(shop):
    common = rates("setup", 2)
    written(shop, common + VAT, by_chat=True)
    shop.commit("VAT", at=after(hours=1))
    chat = ClaudeChat(shop.path, at=after(hours=2)).edit("a.py", common + VAT, "")
    chat.make("new.py", common + rates("duty"))
    shop.commit("Duty", {"a.py": OLD}, at=after(hours=3))
    assert writers(shop, "new.py", common) == {chat.id}


def test_a_chat_keeps_lines_that_it_took_out_for_a_test_and_had_git_put_back(shop):
    written(shop, VAT, by_chat=False)
    chat = ClaudeChat(shop.path).edit("a.py", "", VAT).shell("pytest && git add a.py")
    chat.edit("a.py", VAT, "").shell("pytest; git checkout a.py")
    shop.commit("VAT", at=after(hours=1))
    assert writers(shop, "a.py", VAT) == {chat.id}


@pytest.mark.parametrize("way", ["moves them at once", "drops a second copy"])
def test_a_chat_that_cuts_out_its_own_lines_is_still_their_writer(shop, way):
    written(shop, "", by_chat=False)
    steps = [("a.py", "", VAT), ("a.py", VAT, "")]
    steps.insert(2 if way == "moves them at once" else 0, ("b.py", "", VAT))
    chat = ClaudeChat(shop.path)
    for step in steps:
        chat.edit(*step)
    shop.commit("VAT", {"b.py": OTHER + VAT}, at=after(hours=1))
    assert writers(shop, "b.py", VAT) == {chat.id}


@either_state
@either_writer
@pytest.mark.parametrize("days", [2, 60])
def test_a_chat_that_restores_a_deleted_file_wrote_only_what_it_added(shop, days, by_chat, is_committed):
    ClaudeChat(shop.path).prompt("Hello")
    writer = ClaudeChat(shop.path).write("vat.py", VAT).id if by_chat else None
    shop.commit("VAT", {"vat.py": VAT}, at=after(hours=1))
    (shop.path / "vat.py").unlink()
    shop.commit("Delete", at=after(days=1))
    restorer = ClaudeChat(shop.path, at=after(days=days)).make("vat.py", VAT + SHIPPING)
    if is_committed:
        shop.commit("Bring it back", at=after(days=days, hours=1))
    assert (writers(shop, "vat.py", VAT), writers(shop, "vat.py", SHIPPING)) == ({writer}, {restorer.id})


@either_state
def test_a_chat_that_puts_back_a_block_which_a_commit_took_out_is_not_its_writer(shop, is_committed):
    writer = written(shop, VAT, by_chat=True)
    shop.commit("VAT", at=after(hours=1))
    shop.commit("Out", {"a.py": OLD}, at=after(days=1))
    ClaudeChat(shop.path, at=after(days=2)).edit("a.py", "", VAT)
    shop.write("a.py", OLD + VAT)
    if is_committed:
        shop.commit("In", at=after(days=3))
    assert writers(shop, "a.py", VAT) == {writer}


def test_a_chat_that_deletes_anothers_uncommitted_file_and_writes_it_again_is_not_its_writer(shop):
    writer = ClaudeChat(shop.path).write("vat.py", VAT)
    later = ClaudeChat(shop.path, at=after(minutes=10))
    later.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: vat.py\n*** End Patch\nEOF")
    later.make("vat.py", VAT + SHIPPING)
    shop.commit("VAT", at=after(hours=1))
    assert (writers(shop, "vat.py", VAT), writers(shop, "vat.py", SHIPPING)) == ({writer.id}, {later.id})


@either_state
def test_a_rewrite_whose_record_has_a_patch_takes_no_line_that_a_person_had_typed(shop, is_committed):
    written(shop, VAT, by_chat=False)
    text = OLD + VAT + SHIPPING
    lines = [*(f" {line}" for line in VAT.splitlines()[-3:]), *(f"+{line}" for line in SHIPPING.splitlines())]
    patch = [{"oldStart": 13, "oldLines": 3, "newStart": 13, "newLines": 5, "lines": lines}]
    result = {"type": "update", "content": text, "originalFile": OLD + VAT, "structuredPatch": patch}
    arguments = {"file_path": str(shop.write("a.py", text)), "content": text}
    chat = ClaudeChat(shop.path).tool("Write", arguments, toolUseResult=result)
    if is_committed:
        shop.commit("Ship", at=after(hours=1))
    assert (writers(shop, "a.py", VAT), writers(shop, "a.py", SHIPPING)) == ({None}, {chat.id})


@either_state
def test_a_rewrite_that_changes_nothing_takes_no_line_that_a_person_had_typed(shop, is_committed):
    written(shop, VAT, by_chat=False)
    text = OLD + VAT
    result = {"type": "update", "content": text, "originalFile": text, "structuredPatch": []}
    arguments = {"file_path": str(shop.path / "a.py"), "content": text}
    ClaudeChat(shop.path).tool("Write", arguments, toolUseResult=result)
    if is_committed:
        shop.commit("Tax", at=after(hours=1))
    assert writers(shop, "a.py", VAT) == {None}


GUARD = "    if not user.is_known:\n        audit.warn(request.path)\n        raise Forbidden(request.path)\n"


def view(name, guard=""):
    return f"def {name}(\n    user, request\n) -> Response:\n{guard}    return {name}_page()\n\n"


@either_state
@either_writer
@pytest.mark.parametrize(
    ("left", "guarded"),
    [("", "admin"), (view("export"), "admin"), (view("export"), "export")],
    ids=["its function went", "it went alone", "it is back in its place"],
)
def test_a_guard_is_restored_only_in_the_function_that_had_it(shop, left, guarded, by_chat, is_committed):
    first = ClaudeChat(shop.path).make("a.py", view("export", GUARD) + view("admin") + OLD)
    shop.commit("Views", at=after(hours=1))
    text = left + view("admin") + OLD
    shop.commit("Drop", {"a.py": text}, at=after(days=1))
    second = ClaudeChat(shop.path, at=after(days=2)).edit("a.py", "", GUARD).id if by_chat else None
    shop.write("a.py", text.replace(view(guarded), view(guarded, GUARD)))
    if is_committed:
        shop.commit("Guard", at=after(days=2, hours=1))
    assert writers(shop, "a.py", GUARD) == {first.id if guarded == "export" else second}


@pytest.mark.parametrize("text", [VAT, rates("vat", 20)], ids=["a short block", "most of the file"])
def test_a_chat_that_only_moves_lines_within_a_file_is_linked_and_present(store, shop, text):
    writer = written(shop, text, by_chat=True)
    shop.commit("VAT", at=after(hours=1))
    mover = move(shop, text, "a.py")
    assert fates(shop)[mover.id] == "uncommitted"
    assert linked(store, shop, shop.commit("Move", at=after(hours=3))) == [(mover.id, "files")]
    assert fates(shop) == {writer: "present", mover.id: "present"}


def test_a_draft_that_was_taken_back_is_not_linked_to_a_persons_move(store, shop):
    shop.commit("Old", {"a.py": OLD + SHIPPING}, at=after(days=-1))
    chat = ClaudeChat(shop.path).edit("a.py", "", VAT).edit("a.py", VAT, "")
    commit = shop.commit("Move", {"a.py": SHIPPING + OLD}, at=after(hours=1))
    assert (linked(store, shop, commit), fates(shop)) == ([], {chat.id: "discarded"})


LONG = "total = compute_shipping(order.all_items, zone.heavy_rate, zone.flat_fee)\n"
WRAPPED = "total = compute_shipping(\n    order.all_items,\n    zone.heavy_rate,\n    zone.flat_fee,\n)\n"
HALVED = "total = compute_shipping(order.all_items,\n    zone.heavy_rate, zone.flat_fee)\n"


@either_state
@pytest.mark.parametrize("was_committed", [True, False], ids=["old", "new"])
@pytest.mark.parametrize(
    ("old", "new"), [(LONG, WRAPPED), (WRAPPED, LONG), (HALVED, WRAPPED)], ids=["broken", "joined", "both"]
)
def test_a_chat_that_rewraps_a_line_is_not_its_writer(shop, old, new, was_committed, is_committed):
    writer = written(shop, old, by_chat=True)
    if was_committed:
        shop.commit("Ship", at=after(hours=1))
    wrapper = ClaudeChat(shop.path, at=after(hours=2)).edit("a.py", old, new + VAT)
    shop.write("a.py", OLD + new + VAT)
    if is_committed:
        shop.commit("Wrap", at=after(hours=3))
    assert (writers(shop, "a.py", new.removesuffix("\n)\n").rstrip() + "\n"), writers(shop, "a.py", VAT)) == (
        {writer},
        {wrapper.id},
    )


def test_a_rewrap_has_a_fate_of_its_own(shop):
    writer = written(shop, LONG, by_chat=True)
    shop.commit("Ship", at=after(hours=1))
    wrapper = ClaudeChat(shop.path, at=after(hours=2)).edit("a.py", LONG, WRAPPED)
    assert fates(shop)[wrapper.id] == "discarded"
    shop.write("a.py", OLD + WRAPPED)
    assert fates(shop)[wrapper.id] == "uncommitted"
    shop.commit("Wrap", at=after(hours=3))
    assert fates(shop) == {writer: "present", wrapper.id: "present"}


@either_state
@pytest.mark.parametrize("was_committed", [True, False], ids=["old", "new"])
@pytest.mark.parametrize("step", [1, -1], ids=["added", "removed"])
def test_a_chat_that_only_changes_brackets_wrote_the_line(shop, step, was_committed, is_committed):
    old, new = ["rate * weight - LIMIT", "rate * (weight - LIMIT)"][::step]
    first = written(shop, f"{VAT}fee = {old}\n", by_chat=True)
    if was_committed:
        shop.commit("Ship", at=after(hours=1))
    fixer = ClaudeChat(shop.path, at=after(hours=2)).edit("a.py", old, new)
    shop.write("a.py", f"{OLD}{VAT}fee = {new}\n")
    if is_committed:
        shop.commit("Fix", at=after(hours=3))
    assert (writers(shop, "a.py", VAT), writers(shop, "a.py", f"fee = {new}\n")) == ({first}, {fixer.id})
    assert fates(shop)[fixer.id] == ("present" if is_committed else "uncommitted")
