"""`resume`, with a stand-in for the agent as the only program of that name on PATH."""

import os
import shutil
import subprocess

import pytest

from cursor_chat_history.hooks.agents import can_resume, resume_command
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.store.paths import remember_folders
from support.claude_chats import ClaudeChat
from support.hooking import posix_only
from support.program import run, run_json, run_process


@pytest.fixture
def claude(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    for needed in ("git", "env"):
        (folder / needed).symlink_to(shutil.which(needed))
    program = folder / "claude"
    program.write_text('#!/bin/sh\npwd -P\necho "$@" "${CLAUDE_CONFIG_DIR-usual}"\nexit 7\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return program


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "Ann's $(shop)"
    folder.mkdir()
    ClaudeChat(folder, "abc12345").prompt("Hello")
    return folder


@posix_only
def test_the_agent_is_started_in_the_conversations_folder(claude, project):
    done = run_process("resume", "abc12345", check=False)
    assert (done.returncode, done.stdout) == (7, f"{project}\n--resume abc12345 usual\n")


@posix_only
def test_the_printed_command_does_the_same_and_json_starts_nothing(claude, project):
    printed = run("resume", "abc12345", "--print").stdout
    pasted = subprocess.run(printed, shell=True, capture_output=True, text=True)
    assert pasted.stdout == f"{project}\n--resume abc12345 usual\n"
    printed = run_json("resume", "abc12345")
    assert (printed["command"], printed["folder"]) == (["claude", "--resume", "abc12345"], str(project))


@posix_only
@pytest.mark.parametrize("cause", ["`claude` is not on PATH", "there is no folder"])
def test_when_it_cannot_be_started_the_cause_and_the_command_are_printed(claude, project, cause):
    if "PATH" in cause:
        claude.unlink()
    else:
        project.rmdir()
    done = run_process("resume", "abc12345")
    assert cause in done.stderr
    assert done.stdout.endswith("&& claude --resume abc12345\n")


@posix_only
def test_a_conversation_that_its_agent_has_deleted_starts_nothing(claude, project, home):
    run("sync")
    next(home.glob(".claude/projects/*/*.jsonl")).unlink()
    done = run_process("resume", "abc12345", check=False)
    assert (done.returncode, done.stdout, "--agent NAME" in done.stderr) == (1, "", True)


def test_the_account_that_holds_the_conversation_is_chosen(home, monkeypatch):
    for folder, session in ((".codex", "a"), ("work", "b")):
        day = home / folder / "sessions/2026/01/02"
        day.mkdir(parents=True)
        (day / f"rollout-2026-01-02T10-00-00-{session}.jsonl").touch()
    monkeypatch.setenv("CODEX_HOME", str(home / "work"))
    remember_folders("CODEX_HOME")
    assert resume_command("codex", "codex:b").variables == {}
    typed = resume_command("codex", "codex:a").as_typed(None, for_powershell=False)
    assert typed == "env -u CODEX_HOME codex resume a"
    monkeypatch.delenv("CODEX_HOME")
    assert resume_command("codex", "codex:b").variables == {"CODEX_HOME": str(home / "work")}


@pytest.mark.parametrize("own_id", ["--yolo", "a b", "a&calc", "$(id)", "../a", "*", "a\n", ""])
def test_an_id_is_never_an_option_a_pattern_or_shell(own_id):
    with pytest.raises(InvalidInputError, match="not an id"):
        resume_command("gemini-cli", f"gemini-cli:{own_id}")


def test_an_editors_chat_cannot_be_resumed_but_one_of_its_command_line_can(home):
    os.makedirs(home / ".cursor/chats/project/kept")
    os.makedirs(home / ".copilot/session-state/kept")
    for agent, prefix in (("cursor", ""), ("copilot", "copilot:")):
        assert (can_resume(agent, f"{prefix}kept"), can_resume(agent, f"{prefix}other")) == (True, False)
    assert (can_resume("opencode", "opencode:ses_1"), can_resume("roo", "roo:1")) == (True, False)


@posix_only
@pytest.mark.parametrize(
    ("installed", "chosen"),
    [(["agent"], "agent"), (["agent", "cursor-agent"], "cursor-agent"), ([], "cursor-agent")],
)
def test_cursors_command_line_is_started_by_the_name_that_it_has_here(claude, home, installed, chosen):
    os.makedirs(home / ".cursor/chats/project/kept")
    for name in installed:
        shutil.copy(claude, claude.with_name(name))
    assert resume_command("cursor", "kept").words == [chosen, "--resume", "kept"]


def test_show_and_why_offer_it_only_while_the_agent_has_the_conversation(repo):
    chat = ClaudeChat(repo.path, "abc12345").prompt("Add the rates").make("rates.py", "VAT_RATE = 0.19\n")
    questions = [("show", "abc12345"), ("why", "rates.py:1")]
    assert all("resume abc12345" in run(*asked, cwd=repo.path).stdout for asked in questions)
    chat.file.unlink()
    assert not any("resume" in run(*asked, cwd=repo.path).stdout for asked in questions)
