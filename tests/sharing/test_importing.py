"""One person, several machines."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from cursor_chat_history.store import Store
from support.claude_chats import after
from support.code import rates
from support.repositories import Repo
from support.syncing import assert_sound, contents, files_holding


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


def held(machine):
    with Store.open(machine.store_file) as store:
        assert_sound(store)
        return contents(store)


def ids(machine):
    return {row["conversationId"] for row in machine.json("list")["conversations"]}


@pytest.mark.parametrize("form", ["sqlite", "json"])
def test_it_brings_chats_and_manual_links_finds_the_clone_and_can_be_repeated(team, desk, tmp_path, form):
    before = held(desk)
    file = take_away(desk, tmp_path, form)
    content = file.read_bytes()
    laptop = team.machine("Author", folder="laptop")
    clone = laptop.repo
    laptop.repo = Repo(laptop.home)  # it is run outside the clone, which no sync has met
    imported = laptop.json("import", file)
    laptop.repo = clone
    assert (imported["conversations"], imported["manualLinks"]) == (2, 1)
    assert list(imported["clones"].values()) == [clone.path.as_posix()]
    after_once = held(laptop)
    assert [after_once[table] for table in ("messages", "edits", "links")] == [
        before[table] for table in ("messages", "edits", "links")
    ]
    assert laptop.line("cart.py:2")["conversationId"] == desk.rounding.id
    assert "resume" not in laptop.run("why", "cart.py:2").stdout
    again = laptop.json("import", file)
    assert (again["conversations"], again["manualLinks"], again["forgotten"], held(laptop)) == (
        0,
        0,
        0,
        after_once,
    )
    assert (file.read_bytes(), list(file.parent.iterdir())) == (content, [file])


def test_what_was_forgotten_on_either_machine_is_forgotten(team, desk):
    laptop = team.machine("Author", folder="laptop")
    laptop.chat(session=desk.secret.session).prompt("About the walrus")
    laptop.chat(session=desk.planning.session).prompt("How should shipping be priced?")
    laptop.run("forget", desk.planning.id, "--yes")
    assert laptop.json("import", desk.store_file)["forgotten"] == 1
    assert ids(laptop) == {desk.rounding.id}
    assert files_holding("walrus", laptop.store_file.parent) == []


def test_an_exclusion_comes_along_and_a_likely_clone_is_pointed_out_and_kept(team, desk):
    desk.run("exclude", ".", "--yes")
    busy = team.machine("Author", folder="busy")
    own = busy.chat().prompt("Only on this machine")
    assert f"{busy.repo.path}. Run `exclude`" in " ".join(busy.run("import", desk.store_file).stderr.split())
    assert busy.json("exclude")["keptOut"] == [desk.repo.path.as_posix()]
    assert ids(busy) == {own.id}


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
    assert held(laptop)["messages"] == held(desk)["messages"]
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
