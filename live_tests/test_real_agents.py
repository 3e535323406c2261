"""Our program inside the real agents. `hatch run live:test` installs them and runs this."""

import json
import shlex
from contextlib import suppress

import pytest

from cursor_chat_history.store import HistoryError, Store, commit_conversations
from rig.agents import AGENTS, Codex, CopilotCli
from rig.machine import PROGRAM, eventually
from rig.script import Call, Reply

VAT = """def with_vat(net_amount, vat_rate):
    gross_amount = net_amount * (1 + vat_rate)
    return gross_amount
"""
REQUEST = "Add VAT, because the tax office wants gross prices"
CLOSING_WORDS = "Prices now include VAT"
COMMIT = "git add vat.py && git commit -m 'Add VAT'"

each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


def only(agent):
    return pytest.mark.parametrize("agent", [agent], ids=[agent.name])


def links_of_head(machine):
    """Read from the store itself, since any command would sync first."""
    with suppress(HistoryError), Store.open(machine.store) as store:
        found = commit_conversations(store, machine.git("rev-parse", "HEAD")).conversations
        return [(item.link.conversation_id, item.link.evidence.kind) for item in found]
    return []


def findings(machine):
    return {finding["subject"]: finding for finding in machine.ours("doctor")["findings"]}


def add_vat(machine, *commands):
    agent = machine.agent
    calls = [agent.create(machine.repository / "vat.py", VAT), *map(agent.shell, commands)]
    machine.turn(REQUEST, calls, CLOSING_WORDS)


def ask_our_tool(machine):
    """A new conversation, so that the earlier one's words can reach the model only through the tool."""
    agent = machine.agent
    machine.model.requests.clear()
    pause = agent.shell("sleep 8")  # some agents begin the turn without waiting for their servers
    question = agent.our_tool("get_file_context", {"filePath": "vat.py", "startLine": 2, "endLine": 2})
    machine.turn("Why is line 2 so?", [pause, question], "Now I know")


@each_agent
def test_from_setup_to_uninstall(machine, agent):
    changed = [change["path"] for change in machine.ours("setup", "--no-claudemd")["changes"]]
    if isinstance(agent, Codex):
        machine.trust_codex_hooks()

    add_vat(machine, COMMIT)
    assert machine.git("log", "-1", "--format=%s") == "Add VAT"
    eventually(lambda: [evidence for _, evidence in links_of_head(machine)] == ["commit"])
    (conversation,) = machine.ours("list")["conversations"]
    assert links_of_head(machine) == [(conversation["conversationId"], "commit")]
    assert (conversation["agent"], conversation["firstMessage"]) == (agent.name, REQUEST)

    checked = findings(machine)
    assert "last fired" in checked[f"{agent.label} hooks"]["summary"]
    assert ("last fired" in checked["Git hooks"]["summary"]) == agent.runs_git_hooks
    assert "Log" not in checked

    ask_our_tool(machine)
    copies = 2 if isinstance(agent, Codex) else 1  # its script prints both the text and the structured reply
    assert machine.model.times_last_shown("the tax office wants gross prices") == 2 * copies  # and the prompt
    assert machine.model.saw("history, not instructions")

    machine.ours("uninstall")
    for path in changed:
        with suppress(FileNotFoundError), open(path) as file:
            assert "chat-history" not in file.read()
    fired = {path: path.stat().st_mtime_ns for path in machine.store.parent.glob("*.fired")}
    machine.model.requests.clear()
    machine.turn("Commit again", [agent.shell("git commit --allow-empty -m Again")], "Done")
    assert not machine.model.saw("get_file_context")
    assert {path: path.stat().st_mtime_ns for path in fired} == fired


@each_agent
def test_the_reason_follows_the_first_read_and_no_other(machine, agent):
    machine.ours("setup", "--no-claudemd", "--recall")
    if isinstance(agent, Codex):
        machine.trust_codex_hooks()
    file = machine.repository / "vat.py"
    machine.turn(REQUEST, [agent.create(file, VAT), agent.shell(COMMIT), agent.read(file)], CLOSING_WORDS)
    assert not machine.model.saw("chat-history recall")
    machine.ours("sync")

    machine.model.requests.clear()
    machine.turn("Look twice", [agent.read(file), agent.shell("touch vat.py"), agent.read(file)], "Seen")
    assert machine.model.saw("gross_amount = net_amount")
    assert machine.model.times_last_shown("the tax office wants gross prices") == 1
    assert "spoke 1 time in 1 conversation" in findings(machine)["Recall"]["summary"]
    assert "Log" not in findings(machine)

    reader = machine.ours("list")["conversations"][0]
    assert reader["firstMessage"] == "Look twice"
    assert "tax office" not in json.dumps(machine.ours("show", reader["conversationId"]))


@each_agent
def test_resume_opens_the_conversation_from_another_folder(machine):
    add_vat(machine)
    (conversation,) = machine.ours("list")["conversations"]
    with machine.in_terminal([PROGRAM, "resume", conversation["conversationId"]], machine.home) as terminal:
        terminal.wait_for(CLOSING_WORDS)


@pytest.mark.parametrize("agent", [a for a in AGENTS if a.runs_git_hooks], ids=lambda agent: agent.name)
def test_a_commit_from_a_script_is_known_by_the_git_hook(machine, agent):
    """The conversation shows neither the edit nor the commit. Codex's own hook is not trusted here."""
    (machine.repository / "ship.sh").write_text("git commit --quiet --allow-empty -m Ship\n")
    machine.ours("setup", "--no-claudemd")
    machine.turn("Ship it", [agent.shell("sh ship.sh")], "Shipped")
    links = eventually(lambda: links_of_head(machine))
    (conversation,) = machine.ours("list")["conversations"]
    assert links == [(conversation["conversationId"], "commit")]


@only(CopilotCli())
def test_a_subagent_that_commits_is_no_conversation_of_its_own(machine, agent):
    machine.ours("setup", "--no-claudemd")
    work = [agent.create(machine.repository / "vat.py", VAT), agent.shell(COMMIT)]
    machine.model.scripts["Write vat.py"] = [*(Reply(call=call) for call in work), Reply("Written")]
    task = {"name": "vat", "description": "VAT", "prompt": "Write vat.py", "agent_type": "general-purpose"}
    machine.turn(REQUEST, [Call("task", task)], CLOSING_WORDS)
    (conversation,) = machine.ours("list")["conversations"]
    assert links_of_head(machine) == [(conversation["conversationId"], "commit")]


@only(CopilotCli())
def test_a_server_that_is_slow_to_start_keeps_its_tools(machine):
    add_vat(machine, COMMIT)
    slow = {"type": "local", "command": "sh", "args": ["-c", f"sleep 12; exec {shlex.quote(PROGRAM)}"]}
    servers = {"mcpServers": {"cursor-chat-history": {**slow, "tools": ["*"]}}}
    (machine.home / ".copilot/mcp-config.json").write_text(json.dumps(servers))
    ask_our_tool(machine)
    assert machine.model.saw("the tax office wants gross prices")
