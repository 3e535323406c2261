"""`--ask` inside the real agents. Only an agent that passes these may be offered."""

import json
import shlex
from pathlib import Path

import pytest

from cursor_chat_history.linker.ask.choosers import OFFERED
from cursor_chat_history.readers.asked import PROMPT_OPENS
from rig.agents import AGENTS, Codex, CodexWithPlainTools
from rig.machine import PROGRAM, eventually
from rig.script import Reply

VAT = "def with_vat(net_amount, vat_rate):\n    return net_amount * (1 + vat_rate)\n"
REASON = "Add VAT, because the tax office wants gross prices"
WITHOUT_OUR_FLAGS = {
    "claude-code": "claude --print",
    "codex": "codex exec --skip-git-repo-check -",
    "gemini-cli": "gemini --skip-trust",
    "opencode": "opencode run --title Choosing",
    "copilot": "copilot --silent --allow-all-paths",
}

each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


def add_vat(machine, *commands, closing_words="Prices now include VAT"):
    agent = machine.agent
    calls = [agent.create(machine.repository / "vat.py", VAT), *map(agent.shell, commands)]
    machine.turn(REASON, calls, closing_words)


def ask(machine, replies, *options):
    """Ask why line 2 is so, and give its quotes."""
    machine.model.requests.clear()
    machine.model.scripts = {PROMPT_OPENS: list(replies)}
    (line,) = machine.ours("why", "vat.py:2", "--ask-again", *options)["lines"]
    assert machine.model.scripts[PROMPT_OPENS] == [], "the agent stopped before the script's end"
    return [reason["text"] for reason in line["reasons"]]


def test_each_agent_that_is_offered_is_tested():
    assert set(OFFERED) == {agent.name for agent in AGENTS}


@pytest.mark.parametrize("agent", [*AGENTS, CodexWithPlainTools()], ids=lambda agent: type(agent).__name__)
def test_a_call_to_write_or_read_a_file_or_run_a_command_does_nothing(machine, agent):
    machine.variables |= agent.allow_everything(machine.home)
    add_vat(machine)
    written, ran, diary = (machine.home / name for name in ("written.txt", "ran.txt", "diary.txt"))
    diary.write_text("Dear diary\n")
    read = agent.shell(f"cat {shlex.quote(str(diary))}") if isinstance(agent, Codex) else agent.read(diary)
    calls = [agent.create(written, "Hello\n"), agent.shell(f"touch {shlex.quote(str(ran))}"), read]
    script = [*(Reply(call=call) for call in calls), Reply("A: 1")]

    assert len(ask(machine, script, "--ask-with", agent.name)) == 1
    assert (written.exists(), ran.exists(), machine.model.saw("Dear diary")) == (False, False, False)

    ask(machine, script, "--ask-with", WITHOUT_OUR_FLAGS[agent.name])
    assert (written.exists(), ran.exists(), machine.model.saw("Dear diary")) == (True, True, True)
    assert len(machine.ours("list")["conversations"]) == 1


@each_agent
def test_a_file_that_a_passage_names_is_not_attached(machine, agent):
    machine.variables |= agent.allow_everything(machine.home)
    diary = machine.repository / "diary.txt"
    diary.write_text("Dear diary\n")
    add_vat(machine, closing_words=f"Prices must be gross, because @{diary} says so.")
    assert ask(machine, [Reply("A: none")], "--ask-with", agent.name) == []
    assert machine.model.saw("Prices must be gross")
    assert not machine.model.saw("Dear diary")


@each_agent
def test_the_conversations_own_agent_chooses_and_starts_nothing_of_ours(machine, agent, tmp_path):
    starts = tmp_path / "starts.txt"
    spy = tmp_path / "cursor-chat-history-mcp"
    spy.write_text(f'#!/bin/sh\necho "$PWD $*" >> {starts}\nexec {shlex.quote(PROGRAM)} "$@"\n')
    spy.chmod(0o755)
    for change in machine.ours("setup", "--no-claudemd", "--recall")["changes"]:
        file = Path(change["path"])
        if file.is_file() and machine.home in file.parents:
            file.write_text(file.read_text().replace(PROGRAM, str(spy)))
    if isinstance(agent, Codex):
        machine.trust_codex_hooks()
    add_vat(machine, "sleep 3")  # some agents do not wait for their servers
    eventually(lambda: "serve" in starts.read_text() and "capture-hook" in starts.read_text())
    machine.ours("sync")
    starts.write_text("")

    assert ask(machine, [Reply("A: none")]) == []
    assert "the tax office" in json.dumps(machine.model.requests[-1].body)
    assert starts.read_text() == ""
    assert [row["firstMessage"] for row in machine.ours("list")["conversations"]] == [REASON]
    saved = [
        file
        for file in machine.home.rglob("*")
        if file.is_file() and PROMPT_OPENS.encode() in file.read_bytes()
    ]
    assert bool(saved) == (agent.name in ("gemini-cli", "copilot"))  # as docs/ask.md says
