"""What comes back when an exclusion is lifted."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run, run_json


@pytest.mark.parametrize("removal", ["exclude", "forget"])
def test_links_that_were_made_or_removed_by_hand_come_back(repo, tmp_path, removal):
    writer = ClaudeChat(repo.path).prompt("Add VAT").make("vat.py", rates("vat"))
    adviser = ClaudeChat(repo.path).prompt("Which rate is right?").finish("The second.")
    outsider = ClaudeChat(tmp_path / "notes").prompt("What does the law say?").finish("Charge it.")
    commit = repo.commit("VAT", at=after(hours=1))
    run("sync", cwd=repo.path)
    for verb, chat in (("remove", writer), ("manual", adviser), ("manual", outsider)):
        run("link", verb, "--conversation", chat.id, "--commit", commit, cwd=repo.path)
    names = [repo.path] if removal == "exclude" else [writer.id, adviser.id]
    for name in names:
        run(removal, name, "--yes")
    run("sync")
    for name in names:
        run(removal, name, "--lift")
    linked = run_json("why", commit, cwd=repo.path)["conversations"]
    assert {item["conversation"]["conversationId"] for item in linked} == {adviser.id, outsider.id}


def test_choices_by_hand_follow_a_commit_that_was_amended_while_its_project_was_excluded(repo):
    writer = ClaudeChat(repo.path).prompt("Add VAT").make("vat.py", rates("vat"))
    adviser = ClaudeChat(repo.path).prompt("Which rate is right?").finish("The second.")
    commit = repo.commit("VAT", at=after(hours=1))
    for verb, chat in (("remove", writer), ("manual", adviser)):
        run("link", verb, "--conversation", chat.id, "--commit", commit, cwd=repo.path)
    run("exclude", repo.path, "--yes")
    repo.git("commit", "--amend", "-m", "Charge VAT", at=after(hours=2))
    run("exclude", repo.path, "--lift")
    run("sync")
    linked = run_json("why", "HEAD", cwd=repo.path)["conversations"]
    assert [item["conversation"]["conversationId"] for item in linked] == [adviser.id]
