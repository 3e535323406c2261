"""The preview, the question and the editor."""

import shlex
import sys

import pytest

from support.claude_chats import after
from support.code import rates
from support.team import everything_on, notes_on

TAX = "Round each tax rate because the provider rejects fractions."
FEE = "Charge a fee for each tier because card payments cost us money."
DUTY = "Add a duty rate for each tier because the customs at 10.20.30.40 ask for it."


@pytest.fixture
def three(author):
    for hour, (word, reason) in enumerate({"tax": TAX, "fee": FEE, "duty": DUTY}.items()):
        author.rates(word, reason, hour)


@pytest.fixture
def edit_with(tmp_path, monkeypatch):
    """Make git's editor a script that gives the list's lines to an expression."""

    def install(expression, encoding="utf-8", newline="\n"):
        script = tmp_path / "my editor.py"
        script.write_text(
            "import pathlib, sys\n"
            "file = pathlib.Path(sys.argv[1])\n"
            "rows = file.read_text('utf-8').splitlines()\n"
            f"file.write_text('\\n'.join({expression}), {encoding!r}, newline={newline!r})\n"
        )
        monkeypatch.setenv("GIT_EDITOR", shlex.join([sys.executable, str(script)]))

    return install


def published(team):
    return [reason for reason in (TAX, FEE, DUTY) if reason in notes_on(team.remote)]


def test_each_quote_is_shown_once_under_its_commit_with_what_is_held_back_first(author, three):
    chat = author.chat(at=after(hours=5)).prompt(
        "Parcels and letters need rates, because the post charges by tier."
    )
    for hour, word in ((5, "parcel"), (6, "letter")):
        chat.at(after(hours=hour, minutes=1)).make(f"{word}.py", rates(word))
        author.commit(f"Add {word}", at=after(hours=hour, minutes=30))
    author.push()
    shown = author.run("share", "push", "--dry-run").stdout
    order = ["Held back", "Add duty", DUTY, "To be published", "Add tax", TAX, "Add fee", FEE, "Parcels and"]
    assert sorted(order, key=shown.index) == order
    assert [shown.count(words) for words in ("Parcels and", "digests", "as above")] == [1, 0, 0]
    assert "This would publish 3 quotes for 4 commits on origin" in shown


def test_the_question_has_the_count_the_destination_and_the_warning(team, author, three):
    asked = author.run("share", "push", stdin=f"{author.label('fee')}\nno\n", check=False).stderr
    for words in ("Publish 2 quotes for 2 commits", "Publish 1 quote for 1 commit", "Held back: 1 quote"):
        assert words in asked
    assert (asked.count("public for good"), asked.count(team.remote.path.as_uri())) == (2, 2)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("rows", [TAX, FEE]),
        ("row for row in rows if 'Charge' not in row", [TAX]),
        ("row for row in rows if 'Add fee' not in row", [TAX]),
        ("(row for at, row in enumerate(rows) if 'Charge' not in [*rows, ''][at + 1])", [TAX]),
        ("('#' + row if 'Charge' in row else row) for row in rows", [TAX]),
        ("row.replace('card payments', 'they') for row in rows", [TAX]),
        ("(row[1:] if 'customs' in row else row) for row in rows", [TAX, FEE, DUTY]),
        ("[]", []),
    ],
    ids=["unchanged", "a quote", "a commit", "a chat", "commented out", "reworded", "put in", "emptied"],
)
def test_a_line_that_is_deleted_in_the_editor_is_dropped(
    team, author, three, edit_with, expression, expected
):
    edit_with(expression)
    author.run("share", "push", stdin="edit\nyes\n")
    author.run("share", "push", "--yes")
    assert published(team) == expected
    assert list(author.store_file.parent.glob("reviewing-*")) == []


def test_a_list_that_windows_saved_reads_the_same(team, author, three, edit_with):
    edit_with("rows[3:]", "utf-8-sig", "\r\n")
    author.run("share", "push", stdin="edit\nyes\n")
    assert published(team) == [TAX, FEE]


def test_an_editor_that_fails_drops_nothing_and_the_question_is_asked_again(team, author, three, edit_with):
    edit_with("sys.exit(3)")
    done = author.run("share", "push", stdin="edit\nno\n", check=False)
    assert ("nothing was dropped" in done.stderr, len(author.offered())) == (True, 2)
    assert TAX not in everything_on(team.remote)


def test_the_notes_commits_have_conventional_subjects_or_the_users_own(team, author):
    chat, _ = author.rates("tax", TAX)
    ref = author.json("share", "push", "--yes")["ref"]
    author.run("share", "retract", chat.id)
    author.run("share", "push", "--yes", "--again", "--message", "SHOP-1 Notes")
    author.run("share", "retract", chat.id, "-m", "SHOP-2 Notes")
    subjects = team.remote.git("log", "--reverse", "--format=%s", ref).splitlines()
    assert subjects == ["chore: share reasons", "chore: retract reasons", "SHOP-1 Notes", "SHOP-2 Notes"]
