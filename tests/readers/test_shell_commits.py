"""The commits that shell commands show."""

import pytest

from cursor_chat_history.readers.agents.claude_code.messages import add_details
from cursor_chat_history.readers.shell.effects import note_effects
from cursor_chat_history.store import CommitClaim, Message

PICKED = "[main 1111111] Theirs\n Author: Other <o@example.com>\n"


def ran(command, output=""):
    message = Message("tool", command, tool_kind="shell", output=output)
    note_effects(message, "c:/w")
    return message


@pytest.mark.parametrize(
    "command",
    [
        'git add -A; git commit -m @"\r\nRound it\r\n\r\nSay "why".\r\n"@',
        "$text = 'Old'\n$text = @'\nRound it\n\nIt's more.\n'@\ngit commit -m $text",
        "@'\nRound it\n'@ | git commit -F -",
        'git add .; if ($?) { git commit -m "Round it`n`nMore." }',
        'git commit `\n  -m "Round it" `\n  -m "More."',
        '& "C:\\Program Files\\Git\\bin\\git.exe" commit -m "Round it"',
        "powershell.exe -NoProfile -Command \"git commit -m 'Round it'\"",
        "$printed = git commit -m 'Round it'",
    ],
)
def test_a_commit_from_powershell_is_known_by_its_subject(command):
    assert ran(command).commits == [CommitClaim(subject="Round it")]


@pytest.mark.parametrize("change", ["Set-Location C:\\dev\\shop", 'cd "C:\\dev\\shop"', "cd ..\\dev\\shop"])
def test_powershell_changes_folder_before_it_commits(change):
    assert ran(f"{change}; git commit -m Round").cwd == "c:/dev/shop"


def test_code_quoted_in_a_subject_is_no_line_break():
    assert ran("git commit -qm 'Use `name` here'").commits == [CommitClaim(subject="Use `name` here")]


@pytest.mark.parametrize(
    "command",
    [
        "git cherry-pick release-1",
        "git add . && git rebase --continue",
        "git am < commit.patch",
        "git cherry-pick theirs && git commit --amend --no-edit",
        "export MODE=manual-commit && ./check.sh",
        "tool --mode manual-commit && ./check.sh",
        "ls .git/hooks/pre-commit && ./check.sh",
    ],
)
def test_replaying_or_printing_a_commit_is_not_making_it(command):
    assert not ran(command, PICKED).commits


def test_a_commit_made_beside_a_cherry_pick_is_the_only_one_claimed():
    message = ran("git cherry-pick theirs && git commit -am Mine", f"{PICKED}[main 2222222] Mine")
    assert message.commits == [CommitClaim("2222222", "Mine")]


@pytest.mark.parametrize("command", ["npm run release", "./scripts/commit.sh", "mise exec -- commit-all"])
def test_a_task_named_for_committing_claims_what_it_prints(command):
    assert ran(command, "[main 2222222] Mine").commits == [CommitClaim("2222222", "Mine")]


@pytest.mark.parametrize(("kind", "count"), [("committed", 1), ("cherry-picked", 0)])
def test_claude_codes_own_report_of_a_cherry_pick_is_no_claim(kind, count):
    message = Message("tool", "git", tool_kind="shell")
    add_details(message, {"gitOperation": {"commit": {"sha": "1111111", "kind": kind}}})
    assert len(message.commits) == count
