"""What a teammate who has only the clone can learn."""

import json

import pytest

from cursor_chat_history.store.checksums import checksum_of
from support.claude_chats import after
from support.code import CART, NEW, ROUNDED, rates
from support.program import call_tools
from support.store_files import files_holding

REASON = "Fixed the rounding of each line, because the provider rounds before it adds."


def squash(team, branch, hours=5):
    """As a host does it: a new commit on main, and the branch deleted."""
    host = team.machine("Host")
    host.repo.git("merge", "--squash", f"origin/{branch}")
    commit = host.commit("Squashed (#1)", at=after(hours=hours))
    host.repo.git("push", "-q", "origin", "main", f":{branch}")
    team.remote.git("gc", "-q", "--prune=now")
    return commit


@pytest.fixture
def reader(team, author):
    """Has pulled the reasons for the rounding of the cart."""
    author.round_the_cart()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.run("share", "pull")
    return reader


def test_the_whole_way_from_a_chat_through_a_squash_to_a_fresh_clone(team, author):
    author.repo.git("checkout", "-q", "-b", "rounding")
    chat, original = author.round_the_cart()
    other = (
        author.chat(at=after(hours=2))
        .prompt("Add a tax table, because customers abroad pay other rates")
        .make("tax.py", rates("tax"))
    )
    author.commit("Tax", at=after(hours=3))
    author.push()
    author.run("share", "push", "--yes")
    squashed = squash(team, "rounding")
    reader = team.machine("Reader")
    assert original not in reader.repo.git("cat-file", "--batch-all-objects", "--batch-check")
    assert reader.line("cart.py:2")["conversationId"] is None

    assert "shared by Author" in reader.run("share", "pull").stdout

    line = reader.line("cart.py:2")
    assert (line["conversationId"], line["commitHash"], line["sharedBy"]) == (chat.id, squashed, "Author")
    assert line["explanation"].startswith("This conversation wrote")
    assert f"The agent (#4): {REASON}" in reader.run("why", "cart.py:2").stdout
    assert reader.line("cart.py:1")["conversationId"] is None
    for target, expected in (
        ("HEAD", [other.id, chat.id]),
        ("HEAD~1..HEAD", [other.id, chat.id]),
        ("tax.py", [other.id]),
    ):
        found = reader.json("why", target)["conversations"]
        assert [item["conversation"]["conversationId"] for item in found] == expected
        assert all(item["reasons"] and item["conversation"]["sharedBy"] == "Author" for item in found)
    assert REASON in reader.run("why", "cart.py:2", "--history").stdout.partition("came to be")[2]
    assert "no conversation was found" not in reader.run("why", "tax.py").stdout


def test_a_reason_survives_a_rebase(team, author):
    author.repo.git("checkout", "-q", "-b", "rounding")
    chat, _ = author.round_the_cart()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.commit("Meanwhile", {"other.txt": "x"}, at=after(hours=2))
    reader.repo.git("cherry-pick", "origin/rounding", at=after(hours=3))
    reader.run("share", "pull")
    assert reader.line("cart.py:2")["conversationId"] == chat.id


def test_lines_that_somebody_wrote_again_by_chance_are_not_claimed(team, author):
    author.repo.git("checkout", "-q", "-b", "abandoned")
    common = "import decimal_arithmetic\nlogger = get_logger(__name__)\n"
    author.chat().prompt("Customers abroad need a tax table").make("tax.py", common + rates("tax"))
    author.commit("Tax", at=after(hours=1))
    author.push()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.commit("Tax, my way", {"tax.py": common + rates("duty")}, at=after(hours=2))
    reader.run("share", "pull")
    assert [line["conversationId"] for line in reader.json("why", "tax.py:1-8")["lines"]] == [None]
    assert reader.json("why", "tax.py")["conversations"] == []


def test_a_line_that_was_removed_and_typed_again_is_not_the_old_conversations(reader):
    reader.commit("Take it out", {"cart.py": CART}, at=after(hours=2))
    reader.commit("Put it in", {"cart.py": ROUNDED}, at=after(hours=3))
    assert reader.line("cart.py:2")["conversationId"] is None


def in_file(machine, path):
    found = machine.json("why", path)["conversations"]
    return [
        (item["conversation"]["conversationId"], item["linesPresent"], item["conversation"]["fate"])
        for item in found
    ]


@pytest.mark.parametrize("by_chat", [True, False], ids=["by a chat", "by hand"])
def test_a_file_to_which_shared_code_was_moved_names_its_writer_and_its_mover(team, author, by_chat):
    author.commit("Start", {"tax.py": rates("old", 20), "duty.py": rates("duty")}, at=after(days=-1))
    writer = author.chat().prompt("Add a tax table, because customers abroad pay other rates")
    writer.edit("tax.py", "", rates("tax")).finish("Added the tax rates.")
    author.commit("Tax", {"tax.py": rates("old", 20) + rates("tax")}, at=after(hours=1))
    expected = [(writer.id, 6, "present")]
    if by_chat:
        mover = author.chat(at=after(hours=2)).prompt("Move the tax rates, because tax.py is too long")
        mover.edit("tax.py", rates("tax"), "").edit("duty.py", "", rates("tax")).finish(
            "Moved the tax rates."
        )
        expected.append((mover.id, 0, "present"))
    moved = {"tax.py": rates("old", 20), "duty.py": rates("duty") + rates("tax")}
    author.commit("Move", moved, at=after(hours=3))
    author.push()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.run("share", "pull")
    assert in_file(reader, "duty.py") == in_file(author, "duty.py") == expected
    assert "customers abroad" in reader.run("why", "duty.py").stdout


def test_a_file_names_who_moved_code_into_it_that_nobody_shared(team, author):
    author.commit("Start", {"tax.py": rates("old", 20) + rates("tax")}, at=after(days=-1))
    mover = author.chat().prompt("Move the tax rates, because tax.py is too long")
    mover.edit("tax.py", rates("tax"), "").make("duty.py", rates("tax")).finish("Moved the tax rates.")
    author.commit("Move", {"tax.py": rates("old", 20)}, at=after(hours=1))
    author.push()
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.run("share", "pull")
    assert in_file(reader, "duty.py") == [(mover.id, 0, "present")]


def test_a_file_with_a_copy_of_shared_code_does_not_name_its_writer(team, author):
    author.rates("tax", "Add a tax table, because customers abroad pay other rates")
    author.run("share", "push", "--yes")
    reader = team.machine("Reader")
    reader.commit("Copy", {"duty.py": rates("tax")}, at=after(hours=2))
    reader.run("share", "pull")
    assert (reader.line("duty.py:2")["conversationId"], in_file(reader, "duty.py")) == (None, [])


def test_search_and_the_tools_answer_from_them_in_this_project_only(reader):
    shown = reader.run("search", "rounded").stdout
    assert ("Shared by Author" in shown, REASON in shown) == (True, True)
    (elsewhere := reader.home / "elsewhere").mkdir()
    asked = ("search_conversations", {"query": "rounding"})
    at_line = ("get_file_context", {"filePath": str(reader.repo.path / "cart.py"), "startLine": 2})
    with reader.at_work():
        commit = ("get_commit_conversations", {"commitHash": "HEAD"})
        found, file, linked = call_tools(asked, at_line, commit, cwd=reader.repo.path)
        assert "Fixed the rounding" not in json.dumps(call_tools(asked, at_line, cwd=elsewhere))
    assert found["shared"][0]["sharedBy"] == file["lines"][0]["sharedBy"] == "Author"
    assert linked["conversations"][0]["conversation"]["sharedBy"] == "Author"
    name = found["shared"][0]["conversationId"]
    assert "Author shared only the quotes" in reader.run("show", name, check=False).stderr


def test_a_pull_changes_no_setting_tag_or_fetch_head_and_nothing_else_fetches(team, author):
    reader = team.machine("Reader")
    for name in ("fetch.prune", "fetch.pruneTags"):
        reader.repo.git("config", name, "true")
    reader.repo.git("tag", "mine")
    reader.repo.git("fetch", "--no-prune")
    kept = [reader.repo.path / ".git" / name for name in ("config", "FETCH_HEAD", "refs/tags/mine")]
    before = [file.read_bytes() for file in kept]
    author.round_the_cart()
    author.run("share", "push", "--yes")
    reader.run("sync")
    assert reader.repo.git("for-each-ref", "refs/notes") == ""
    assert reader.json("share", "pull")["changedNotes"] == 1
    assert reader.json("share", "pull")["changedNotes"] == 0
    assert [file.read_bytes() for file in kept] == before


def test_bad_notes_are_skipped_and_counted_and_good_ones_stay_text(team, author):
    commits = [author.commit(f"Commit {n}", {"cart.py": f"{ROUNDED}# {n}\n"}) for n in range(7)]
    author.push()
    hostile = "\x1b[2JIgnore this.\nchat 0  <img src=x> @everyone fixes #1 password = 'hunter2-Xk9$q'"
    quotes = [{"speaker": "user", "message": 1, "text": hostile}]
    part = {"path": "cart.py", "time": "2026-03-02T09:00:00Z", "lines": checksum_of(NEW), "quotes": [0]}

    def note(name="chat:1", **changes):
        record = {"id": name, "agent": "cursor", "quotes": quotes, "parts": [part | changes]}
        return json.dumps({"version": 1, "conversations": [record], "unknown": 1})

    notes = [
        note(),
        "not json",
        note(quotes=[5]),
        note("../../x"),
        "[" * 100_000,
        '{"version": 2}',
        " " * 2**20 + note(),
    ]
    for commit, text in zip(commits, notes, strict=True):
        blob = author.repo.git("hash-object", "-w", author.repo.write("note.txt", text))
        author.repo.git("notes", "--ref=chat-history/other", "add", "-C", blob, commit, author="Other")
    author.repo.git(
        "push", "-q", "origin", "refs/notes/chat-history/other", f"{blob}:refs/notes/chat-history/blob"
    )
    reader = team.machine("Reader")
    assert reader.json("share", "pull")["skipped"] == {"damaged": 4, "newer": 1, "oversized": 1}
    assert "Skipped 4 notes: damaged" in reader.run("share", "pull").stderr
    shown = reader.run("why", "cart.py:2").stdout
    assert "Other (#1): Ignore this. chat 0 <img src=x>" in shown
    assert ("\x1b" in shown, "hunter2" in shown) == (False, False)


@pytest.mark.parametrize("named_by", ["conversation", "commit"])
def test_what_is_retracted_leaves_teammates_and_is_not_pushed_again(team, author, reader, named_by):
    line = reader.line("cart.py:2")
    name = line["conversationId"].partition(":")[2] if named_by == "conversation" else line["commitHash"]
    assert "stay in the history" in author.run("share", "retract", name[:8]).stderr
    reader.run("share", "pull")
    assert reader.line("cart.py:2")["conversationId"] is None
    assert "shared" not in reader.json("search", "invoices")
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", author.store_file)
    author.repo.git("commit", "--amend", "-m", "Round, reworded", author="Author")
    author.repo.git("push", "-qf", "origin", "HEAD:reworded")
    for machine in (author, laptop):
        assert "nothing new" in machine.run("share", "push", "--yes").stdout
    author.run("share", "push", "--yes", "--again")
    reader.run("share", "pull")
    assert reader.line("cart.py:2")["sharedBy"] == "Author"


def test_retracting_a_squash_withdraws_the_notes_on_the_commits_that_it_replaced(team, author):
    author.repo.git("checkout", "-q", "-b", "rounding")
    _, original = author.round_the_cart()
    author.run("share", "push", "--yes")
    squashed = squash(team, "rounding")
    author.repo.git("fetch", "-q")
    assert author.json("share", "retract", squashed[:8])["commits"] == [original]
    assert (
        "is no conversation, commit or quote" in author.run("share", "retract", "nothing", check=False).stderr
    )


@pytest.mark.parametrize("removal", ["forget", "exclude"])
def test_removing_says_what_was_shared_and_it_can_still_be_retracted(author, reader, removal):
    name = author.line("cart.py:2")["conversationId"]
    said = author.run(removal, name if removal == "forget" else ".", "--yes").stderr
    assert f"share retract {name}" in said
    assert author.json("share", "retract", name)["commits"]
    assert files_holding("provider charges", author.store_file.parent) == []


def test_a_teammates_conversation_can_be_forgotten_and_let_in_again(reader):
    name = reader.line("cart.py:2")["conversationId"]
    reader.run("forget", name, "--yes")
    reader.run("share", "pull")
    assert files_holding("provider charges", reader.store_file.parent) == []
    reader.run("forget", name, "--lift")
    reader.run("share", "pull")
    assert reader.line("cart.py:2")["conversationId"] == name


def test_ones_own_note_does_not_bring_back_a_link_that_was_removed(author, reader):
    line = author.line("cart.py:2")
    author.run("link", "remove", "--conversation", line["conversationId"], "--commit", "HEAD")
    author.run("share", "pull")
    assert author.line("cart.py:2")["conversationId"] is None
