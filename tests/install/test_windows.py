"""What is written for Windows. The shells that may be given it also run on other systems."""

import json
import os
import shutil
import subprocess

import pytest

from cursor_chat_history.hooks.agents import ResumeCommand
from cursor_chat_history.hooks.install.plan import Program
from support.hooking import claude_edit, posix_only, set_up, snapshot, uninstall
from support.program import PROGRAM

EXE = r"C:\Users\Ann O'Neil\bin\cursor-chat-history-mcp.EXE"
AWKWARD = "Ann O'Neil’s $HOME `x` (x86) & [é]; #1"
POWERSHELL = ["pwsh", "-NoProfile", "-Command"]


def run_in(shell, command, **options):
    if not shutil.which(shell[0]):
        pytest.skip(f"needs {shell[0]}")
    variables = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return subprocess.run([*shell, command], env=variables, capture_output=True, text=True, **options)


def test_a_program_that_ends_in_capitals_is_known_as_ours(home):
    for folder in (".cursor", ".claude", ".codex", ".copilot", ".config/opencode"):
        (home / folder).mkdir(parents=True)
    before = snapshot(home)
    set_up(Program(EXE, is_on_windows=True))
    assert set_up(Program(EXE, is_on_windows=True)).changes == []
    assert "powershell" in (home / ".copilot/hooks/cursor-chat-history.json").read_text()
    uninstall()
    assert snapshot(home) == before


def test_the_repeats_that_an_earlier_release_added_become_one(home):
    entry = json.dumps({"command": EXE, "args": ["serve"]})
    names = ["cursor-chat-history", "cursor-chat-history-mcp", "cursor-chat-history-mcp"]
    servers = ", ".join(f'"{name}": {entry}' for name in names)
    (home / ".claude.json").write_text(f'{{"mcpServers": {{{servers}}}}}')
    set_up(Program(EXE, is_on_windows=True))
    assert (home / ".claude.json").read_text().count(".EXE") == 1


@posix_only
@pytest.mark.parametrize("shell", [["bash", "-c"], POWERSHELL], ids=["bash", "PowerShell"])
def test_one_command_runs_in_either_shell_and_carries_a_moved_store(home, repo, monkeypatch, shell):
    folder = home / AWKWARD
    folder.mkdir()
    (folder / "cursor-chat-history-mcp").symlink_to(PROGRAM)
    (home / ".claude").mkdir()
    with monkeypatch.context() as setting_up:
        setting_up.setenv("CURSOR_LINKS_DB_PATH", str(folder / "store.sqlite"))
        set_up(Program(str(folder / "cursor-chat-history-mcp"), is_on_windows=True))
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PostToolUse"]
    payload = json.dumps(claude_edit(repo.path, "a.py", "a", "b"))
    done = run_in(shell, group["hooks"][0]["command"], input=payload)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(list((folder / "store.sqlite.inbox").iterdir())) == 1


@posix_only
def test_a_printed_resume_command_can_be_pasted_into_powershell(home):
    folder = home / AWKWARD
    folder.mkdir()
    (folder / "show").write_text('pwd; echo "$CODEX_HOME"')
    command = ResumeCommand(["sh", "show"], {"CODEX_HOME": AWKWARD})
    done = run_in(POWERSHELL, command.as_typed(str(folder), for_powershell=True))
    assert done.stdout.splitlines() == [str(folder), AWKWARD]
