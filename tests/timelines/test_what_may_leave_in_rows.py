"""A row's title obeys the one rule for what may leave."""

import pytest

from support.claude_chats import after
from support.code import rates
from support.repositories import Repo
from support.team import Team

REPORT = "I've rounded the zanzibar basket rate per tier because the provider rejects fractions."
TITLE = "Rounded the zanzibar basket rate"


@pytest.fixture
def author(tmp_path):
    return Team(tmp_path / "team").machine("Author")


def write_rates(chat, report=REPORT):
    return chat.make("lib/rate.py", rates("rate")).finish(report)


def publish(author):
    commit = author.commit("WIP", at=after(hours=1))
    author.push()
    return commit


def timeline(author):
    file = author.repo.path / "lib/CLAUDE.md"
    return file.read_text("utf-8") if file.exists() else ""


def generated(author):
    author.run("claudemd", "generate")
    return timeline(author)


def test_uncommitted_work_has_its_title(author):
    write_rates(author.chat().prompt("Go on"))
    assert TITLE in generated(author)


def test_a_sentence_that_was_dropped_gives_no_title(author):
    write_rates(author.chat().prompt("Go on"))
    publish(author)
    author.run("share", "push", "--dry-run", "--drop", author.label("zanzibar"))
    assert "| Updated 1 file |" in generated(author)


@pytest.mark.parametrize("way", ["quote", "conversation", "commit", "retraction"])
def test_a_row_goes_when_its_words_are_dropped_and_others_stay(author, way):
    chat = write_rates(author.chat().prompt("Go on"))
    commit = publish(author)
    other = author.chat(at=after(hours=2)).prompt("Next").make("lib/duty.py", rates("duty"))
    other.finish("Added a duty for each tier.")
    label = author.label("zanzibar")
    author.run("claudemd", "enable")
    assert TITLE in generated(author)
    author.run("sync")
    if way == "retraction":
        author.run("share", "push", "--yes")
        author.run("share", "retract", label)
    else:
        name = {"quote": label, "conversation": chat.id, "commit": commit}[way]
        author.run("share", "push", "--dry-run", "--drop", name)
    for text in (timeline(author), generated(author)):
        assert ("zanzibar" in text, "Added a duty" in text) == (False, True)


@pytest.mark.parametrize("way", ["drop", "retraction"])
def test_a_dropped_row_goes_from_a_folder_that_was_renamed(author, way):
    chat = write_rates(author.chat().prompt("Go on"))
    publish(author)
    assert TITLE in generated(author)
    (author.repo.path / "lib").rename(author.repo.path / "core")
    if way == "retraction":
        author.run("share", "push", "--yes")
        author.run("share", "retract", chat.id)
    else:
        author.run("share", "push", "--dry-run", "--drop", chat.id)
    assert not (author.repo.path / "core/CLAUDE.md").exists()


def test_a_row_that_is_a_commits_subject_goes_when_that_is_dropped(author):
    write_rates(author.chat().prompt("Go on"), "Done.")
    commit = author.commit("Add a zanzibar rate for each tier", at=after(hours=1))
    author.push()
    assert "Added a zanzibar rate" in generated(author)
    author.run("share", "push", "--dry-run", "--drop", commit)
    assert "zanzibar" not in generated(author)


def test_dropping_another_sentence_of_the_turn_leaves_the_row(author):
    write_rates(author.chat().prompt("Each rate must be whole, because the auditors in Oslo count coins"))
    publish(author)
    author.run("share", "push", "--dry-run", "--drop", author.label("Oslo"))
    assert TITLE in generated(author)


def test_a_turn_that_read_another_project_gives_no_title_when_a_sync_writes_it(author):
    client = Repo.create(author.home / "client")
    client.commit("Start", {"bid.py": rates("bid")}, at=after(days=-1))
    author.run("claudemd", "generate")
    author.run("claudemd", "enable")
    chat = write_rates(author.chat().prompt("Go on").read(client.path / "bid.py"))
    chat.prompt("Next").make("lib/duty.py", rates("duty")).finish("Added a duty for each tier.")
    author.run("sync")
    assert ("zanzibar" in timeline(author), "Added a duty" in timeline(author)) == (False, True)


@pytest.mark.parametrize(
    "report",
    [f"<think>\n{REPORT}\n</think>\nDone.", "Rounded the damn zanzibar basket rate per tier."],
    ids=["thinking", "held back"],
)
def test_words_that_no_push_would_publish_give_no_title(author, report):
    write_rates(author.chat().prompt("Go on"), report)
    assert "| Updated 1 file |" in generated(author)
