"""One person, several machines."""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cursor_chat_history.store import Store
from support.claude_chats import after
from support.code import rates
from support.hooking import cursor_edit, fire, posix_only
from support.program import PROGRAM
from support.repositories import Repo
from support.store_files import assert_sound, contents, files_holding


@pytest.fixture
def desk(author):
    """Has a chat with a link, one that is linked by hand, and one that was forgotten."""
    author.rounding, author.rounded = author.round_the_cart()
    author.planning = (
        author.chat(at=after(hours=2)).prompt("How should shipping be priced?").finish("By weight.")
    )
    author.secret = author.chat(at=after(hours=3)).prompt("About the walrus")
    author.run("link", "manual", "--conversation", author.planning.id, "--commit", "HEAD~1")
    author.run("forget", author.secret.id, "--yes")
    return author


def take_away(desk, tmp_path, form):
    """Give the file to import. The other machine's folders are not on this one."""
    file = tmp_path / "carried" / f"history.{form}"
    file.parent.mkdir()
    if form == "json":
        desk.run("export", "-o", file)
    else:
        shutil.copy(desk.store_file, file)
    shutil.rmtree(desk.home)
    return file


def stored(machine):
    with Store.open(machine.store_file) as store:
        assert_sound(store)
        return contents(store)


def ids(machine):
    return {row["conversationId"] for row in machine.json("list")["conversations"]}


@pytest.mark.parametrize("form", ["sqlite", "json"])
def test_it_brings_chats_and_manual_links_finds_the_clone_and_can_be_repeated(team, desk, tmp_path, form):
    before = stored(desk)
    file = take_away(desk, tmp_path, form)
    content = file.read_bytes()
    laptop = team.machine("Author", folder="laptop")
    clone = laptop.repo
    laptop.repo = Repo(laptop.home)  # it is run outside the clone, which no sync has met
    imported = laptop.json("import", file)
    laptop.repo = clone
    assert (imported["conversations"], imported["manualLinks"]) == (2, 1)
    assert list(imported["clones"].values()) == [clone.path.as_posix()]
    after_once = stored(laptop)
    assert [after_once[table] for table in ("messages", "edits", "links")] == [
        before[table] for table in ("messages", "edits", "links")
    ]
    assert laptop.line("cart.py:2")["conversationId"] == desk.rounding.id
    assert "resume" not in laptop.run("why", "cart.py:2").stdout
    again = laptop.json("import", file)
    assert (again["conversations"], again["manualLinks"], again["forgotten"], stored(laptop)) == (
        0,
        0,
        0,
        after_once,
    )
    assert (file.read_bytes(), list(file.parent.iterdir())) == (content, [file])


def answer_on_a_terminal(machine, answer, *arguments):
    import pty

    ours, theirs = pty.openpty()
    os.write(ours, answer.encode())
    with machine.at_work():
        done = subprocess.run(
            [PROGRAM, *arguments], cwd=machine.repo.path, stdin=theirs, capture_output=True, text=True
        )
    os.close(ours)
    os.close(theirs)
    return done.stderr


@pytest.fixture
def laptop(team, desk):
    """Holds the chat that the desk forgot, and has forgotten one that the desk holds."""
    laptop = team.machine("Author", folder="laptop")
    laptop.chat(session=desk.secret.session).prompt("About the walrus")
    laptop.chat(session=desk.planning.session).prompt("How should shipping be priced?")
    laptop.run("forget", desk.planning.id, "--yes")
    return laptop


def test_what_the_other_store_forgot_is_listed_and_kept_until_the_user_agrees(desk, laptop):
    done = laptop.run("import", desk.store_file, "--json", stdin="y\n")
    assert ("About the walrus" in done.stderr, "was kept" in done.stderr) == (True, True)
    assert json.loads(done.stdout)["kept"] == [desk.secret.id]
    assert ids(laptop) == {desk.rounding.id, desk.secret.id}
    assert laptop.json("import", desk.store_file, "--yes")["forgotten"] == 1
    assert ids(laptop) == {desk.rounding.id}
    assert files_holding("walrus", laptop.store_file.parent) == []


@posix_only
def test_on_a_terminal_it_asks(desk, laptop):
    assert "forget 1 conversation for good?" in answer_on_a_terminal(laptop, "\n", "import", desk.store_file)
    assert desk.secret.id in ids(laptop)
    answer_on_a_terminal(laptop, "y\n", "import", desk.store_file)
    assert desk.secret.id not in ids(laptop)


def test_an_exclusion_there_removes_nothing_here_unasked_and_lists_all_that_would_go(team, desk, tmp_path):
    busy = team.machine("Author", folder="busy")
    busy.run("import", desk.store_file)
    own = busy.chat().prompt("Only on this machine")
    desk.run("exclude", ".", "--yes")
    file = take_away(desk, tmp_path, "sqlite")
    imported = busy.json("import", file)
    assert set(imported["kept"]) == ids(busy) == {own.id, desk.rounding.id, desk.planning.id}
    assert imported["notExcluded"] == [busy.repo.path.as_posix()]
    busy.run("import", file, "--yes")
    assert (ids(busy), busy.json("exclude")["keptOut"]) == (set(), [busy.repo.path.as_posix()])


def test_the_exclusion_of_a_project_that_is_not_here_comes_along(team, desk, tmp_path):
    client = Repo.create(desk.home / "client")
    desk.run("exclude", client.path, "--yes")
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", take_away(desk, tmp_path, "sqlite"))
    assert laptop.json("exclude")["keptOut"] == [client.path.as_posix()]


@pytest.mark.parametrize("removal", ["forget", "exclude"])
def test_an_old_backup_does_not_remove_again_what_was_let_in_since(desk, tmp_path, removal):
    name = desk.rounding.id if removal == "forget" else "."
    desk.run(removal, name, "--yes")
    backup = shutil.copy(desk.store_file, tmp_path / "backup.sqlite")
    desk.run(removal, name, "--lift")
    assert "let it in again" in desk.run("import", backup, "--yes").stderr
    assert desk.rounding.id in ids(desk)


@pytest.mark.parametrize("form", ["sqlite", "json"])
def test_an_old_backup_does_not_bring_back_what_was_forgotten_since(desk, tmp_path, form):
    shown = desk.run("show", desk.rounding.id).stdout
    desk.chat(at=after(hours=5)).prompt("Look").shell(
        f"cursor-chat-history-mcp show {desk.rounding.id}", shown
    )
    desk.run("export", "-o", tmp_path / "backup.json")
    shutil.copy(desk.store_file, tmp_path / "backup.sqlite")
    desk.run("forget", desk.rounding.id, "--yes")
    assert desk.json("import", tmp_path / f"backup.{form}")["passedOver"] == 1
    assert files_holding("a cent off", desk.store_file.parent) == []


@pytest.mark.parametrize("form", ["sqlite", "json"])
def test_a_chat_that_went_on_on_both_machines_gets_the_turns_of_both(team, author, tmp_path, form):
    chat = author.chat().prompt("Cache the prices").finish("Which kind?")
    laptop = team.machine("Author", folder="laptop")
    twin = laptop.chat(session=chat.session, at=after(hours=1))
    shutil.copy(chat.file, twin.file)
    twin.last = chat.last
    twin.prompt("Use a walrus cache").finish("Done.")
    chat.prompt("Use memcached").finish("Done.")
    laptop.run("sync")
    file = take_away(laptop, tmp_path, form)
    assert [author.json("import", file)["conversations"] for _ in range(2)] == [1, 0]
    texts = [message["text"] for message in author.json("show", chat.id)["messages"]]
    assert texts == [
        "Cache the prices",
        "Which kind?",
        "Use memcached",
        "Done.",
        "Use a walrus cache",
        "Done.",
    ]


@pytest.mark.parametrize("form", ["sqlite", "json"])
@pytest.mark.parametrize("has_git", [True, False])
def test_an_excluded_projects_chat_that_has_no_commit_stays_out(team, author, tmp_path, form, has_git):
    laptop = team.machine("Author", folder="laptop")
    if not has_git:
        shutil.rmtree(laptop.repo.path / ".git")
    laptop.chat().prompt("About the walrus")
    laptop.run("sync")
    author.run("sync")
    author.run("exclude", ".", "--yes")
    assert "Passed over 1" in author.run("import", take_away(laptop, tmp_path, form)).stderr
    assert files_holding("walrus", author.store_file.parent) == []


@pytest.mark.parametrize("next_command", ["sync", "forget"])
def test_the_copy_that_an_interrupted_import_left_goes(desk, next_command):
    (left := desk.store_file.with_name("importing-a1b2c3d4")).mkdir()
    shutil.copy(desk.store_file, left / "links.sqlite")
    desk.run(*(["sync"] if next_command == "sync" else ["forget", desk.rounding.id, "--yes"]))
    assert not left.exists()


def test_an_exclusion_that_would_remove_more_here_is_left_to_the_user(team, desk):
    desk.run("exclude", ".", "--yes")
    second = team.machine("Author", folder="second")
    second.repo = desk.repo
    own = second.chat().prompt("Only in this store")
    assert desk.repo.path.as_posix() in second.json("import", desk.store_file)["notExcluded"]
    assert ids(second) == {own.id}


def test_a_chat_that_went_on_there_gets_its_new_messages_and_keeps_its_numbers(team, desk):
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", desk.store_file)
    desk.planning.at(after(hours=5)).prompt("And abroad?").make("zones.py", rates("zone")).finish("By zone.")
    desk.run("sync")
    assert laptop.json("import", desk.store_file)["conversations"] == 1
    assert stored(laptop)["messages"] == stored(desk)["messages"]
    assert desk.json("import", laptop.store_file)["conversations"] == 0


def test_a_secret_line_keeps_its_writer(team, author):
    line = 'API_TOKEN = "hunter2-Xk9$q7Lm"\n'
    chat = author.chat().prompt("The provider needs a token").make("settings.py", line)
    author.commit("Token", at=after(hours=1))
    author.push()
    author.run("sync")
    laptop = team.machine("Author", folder="laptop")
    laptop.run("import", author.store_file)
    assert laptop.line("settings.py:1")["conversationId"] == chat.id


def test_another_project_at_the_same_path_inherits_nothing(team, desk, tmp_path):
    file = take_away(desk, tmp_path, "sqlite")
    desk.repo = Repo.create(desk.repo.path)
    desk.repo.commit("Another project", {"cart.py": "other = 1\n"})
    assert "No clone of" in desk.run("import", file).stderr
    assert len(ids(desk)) == 2
    assert desk.json("list", "--project", ".")["conversations"] == []


def test_a_store_of_the_first_release_is_imported_and_not_migrated(author, tmp_path):
    released = Path(__file__).parents[1] / "store/releases/0.3.0.sqlite.gz"
    content = gzip.decompress(released.read_bytes())
    (file := tmp_path / "old.sqlite").write_bytes(content)
    expected = json.loads(gzip.decompress(released.with_name("0.3.0.json.gz").read_bytes()))["conversations"]
    author.run("import", file)
    for name, whole in expected.items():
        assert len(author.json("show", name)["messages"]) == len(whole["messages"])
    assert file.read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_that_windows_saved_reads_the_same(team, desk, tmp_path, encoding):
    (file := tmp_path / "one.json").write_text(
        desk.run("show", desk.rounding.id, "--json").stdout, encoding, newline="\r\n"
    )
    assert team.machine("Author", folder="laptop").json("import", file)["conversations"] == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"# Conversation", "neither a store nor a JSON export"),
        (b'[{"conversation": 1}]', "at 0.conversation"),
        (b"\xff\xfe\xfd", "neither a store nor a JSON export"),
        (b"SQLite format 3\0" + b"x" * 5000, "is corrupt"),
    ],
)
def test_a_file_that_is_no_history_names_the_cause(author, tmp_path, content, cause):
    file = tmp_path / "given"
    if content:
        file.write_bytes(content)
    done = author.run("import", file, check=False)
    assert (done.returncode, cause in done.stderr, str(file) in done.stderr) == (1, True, True)


def test_an_export_of_release_0_6_0_is_restored_in_its_own_folder_and_doubles_no_edit(author, tmp_path):
    with author.at_work():
        fire(cursor_edit(author.repo.path, "a.py", "", "walrus = 1"))
    exported = json.loads(author.run("export", "-f", "json").stdout)
    then = ("conversation", "messages", "codeBlockCount", "hookedEdits", "manualLinks")
    (file := tmp_path / "old.json").write_text(json.dumps([{name: exported[0][name] for name in then}]))
    author.run("import", file)
    assert len(stored(author)["edits"]) == 1
    author.store_file.unlink()
    author.run("import", file)
    assert [edit[1] for edit in stored(author)["edits"]] == ["a.py"]
