"""Recall in each agent: how it is wired, what the agent sends, and what it is answered."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cursor_chat_history.hooks.recall.reads import plain_reads
from cursor_chat_history.store.hook_inbox import waiting_notes
from support.hooking import claude_event, cursor_event, fire, posix_only, snapshot
from support.program import run, run_json
from support.recalling import REASON, claude_read, enable, told
from support.repositories import Repo

FOLDERS = (".cursor", ".claude", ".codex", ".gemini", ".copilot/session-state/s1", ".config/opencode")
NESTED = ("hookSpecificOutput", "additionalContext")


@pytest.fixture(autouse=True)
def _every_agent(home):
    for folder in FOLDERS:
        (home / folder).mkdir(parents=True)


def recall_finding(repo):
    return next(row for row in run_json("doctor", cwd=repo.path)["findings"] if row["subject"] == "Recall")


def read_by(agent, root, first):
    """Give the payload of a read from this line on, and where the answer has its text."""
    file = str(root / "cart.py")
    if agent == "cursor":
        read = {"tool_name": "Read", "tool_input": {"file_path": file, "offset": first}, "cwd": ""}
        return cursor_event("postToolUse", root, **read), ("additional_context",)
    if agent == "codex":
        read = {"tool_name": "Bash", "tool_input": {"command": f"sed -n '{first},9p' cart.py"}}
        return claude_event("PostToolUse", root, **read), NESTED
    if agent == "gemini-cli":
        read = {"tool_name": "read_file", "tool_input": {"file_path": "cart.py", "start_line": first}}
        return claude_event("AfterTool", root, **read), NESTED
    if agent == "opencode":
        read = {"tool_name": "read", "tool_input": {"filePath": file, "offset": first}}
        return claude_event("tool.execute.after", root, **read), ("additionalContext",)
    read = {"toolName": "view", "toolArgs": {"path": file, "view_range": [first, -1]}}
    return {"sessionId": "s1", "cwd": str(root), **read}, ("additionalContext",)


@pytest.mark.parametrize("agent", ["cursor", "codex", "gemini-cli", "opencode", "copilot"])
def test_each_agent_gets_the_note_in_its_own_field_and_nothing_else(shop, agent):
    arguments = ("--agent", agent, "--event", "agentStop") if agent == "copilot" else ("--agent", agent)
    silence = "{}\n" if agent == "cursor" else ""
    assert fire(read_by(agent, shop.path, 3)[0], *arguments) == silence
    payload, keys = read_by(agent, shop.path, 2)
    answer = json.loads(fire(payload, *arguments))
    for key in keys:
        assert answer.keys() - {"hookEventName"} == {key}
        answer = answer[key]
    assert REASON in answer
    assert (fire(payload, *arguments), waiting_notes()) == (silence, [])


def is_told(agent, root, **fields):
    return REASON in fire(read_by(agent, root, 1)[0] | fields, "--agent", agent)


def compaction_by(agent, root):
    if agent == "cursor":
        return cursor_event("preCompact", root, trigger="auto")
    if agent == "codex":
        return claude_event("SessionStart", root, source="compact")
    if agent == "gemini-cli":
        return claude_event("PreCompress", root, trigger="manual")
    if agent == "opencode":
        return claude_event("session.compacted", root)
    return {"sessionId": "s1", "cwd": str(root), "trigger": "auto"}


@pytest.mark.parametrize("agent", ["cursor", "codex", "gemini-cli", "opencode", "copilot"])
def test_a_compaction_lets_the_note_be_told_once_more(shop, agent):
    assert [is_told(agent, shop.path) for _ in range(2)] == [True, False]
    answer = fire(compaction_by(agent, shop.path), "--agent", agent, "--event", "agentStop")
    assert (answer, waiting_notes()) == ("{}\n" if agent == "cursor" else "", [])
    assert [is_told(agent, shop.path) for _ in range(2)] == [True, False]


def test_a_resume_or_geminis_check_before_each_turn_is_no_compaction(shop):
    assert told(shop.path)
    assert is_told("gemini-cli", shop.path)
    fire(claude_event("SessionStart", shop.path, "reader", source="resume"))
    fire(claude_event("PreCompress", shop.path, trigger="auto"), "--agent", "gemini-cli")
    assert (told(shop.path), is_told("gemini-cli", shop.path)) == ("", False)


def test_each_subagent_and_its_parent_get_the_note_and_count_as_one_conversation(shop):
    def told_to(subagent):
        return REASON in fire(claude_read(shop.path) | {"agent_id": subagent, "agent_type": "Explore"})

    assert [told_to("a1"), told_to("a1"), told_to("a2"), bool(told(shop.path))] == [True, False, True, True]
    fire(claude_event("SessionStart", shop.path, "reader", source="compact"))
    assert (told_to("a1"), bool(told(shop.path))) == (False, True)
    assert "spoke 4 times in 1 conversation" in recall_finding(shop)["summary"]


def test_a_cursor_subagent_does_not_use_up_its_parents_note(shop):
    assert is_told("cursor", shop.path, conversation_id="child", parent_conversation_id="parent")
    assert is_told("cursor", shop.path, conversation_id="parent")


@posix_only
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_opencodes_plugin_tells_a_subagent_apart_and_reports_a_compaction(shop, home, tmp_path):
    module = shutil.copy(home / ".config/opencode/plugins/cursor-chat-history.js", tmp_path / "plugin.mjs")
    runner = f"""
const {{ CursorChatHistory }} = await import({json.dumps(module.as_uri())})
const plugin = await CursorChatHistory({{ directory: {json.dumps(str(shop.path))} }})
const read = async (sessionID) => {{
  const result = {{ output: "" }}
  await plugin["tool.execute.after"]({{ tool: "read", sessionID, args: {{ filePath: "cart.py" }} }}, result)
  console.log(result.output !== "")
}}
const send = (type, properties) => plugin.event({{ event: {{ type, properties }} }})
await send("session.created", {{ info: {{ id: "b", parentID: "a" }} }})
for (const session of ["b", "a", "a"]) await read(session)
await send("session.compacted", {{ sessionID: "a" }})
await read("a")
"""
    printed = subprocess.check_output(["node", "--input-type=module", "--eval", runner], text=True)
    assert printed.split() == ["true", "true", "false", "true"]


@posix_only
def test_hooks_that_lack_compactions_still_tell_and_setup_completes_them(shop, home):
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    assert settings["hooks"].pop("SessionStart")[0]["matcher"] == "compact"
    file.write_text(json.dumps(settings))
    assert REASON in told(shop.path)
    assert recall_finding(shop)["details"] == ["Claude Code's compactions are not hooked"]
    run("setup", cwd=shop.path)
    assert recall_finding(shop)["status"] == "ok"


def test_a_copilot_subagent_is_told_nothing_since_its_conversation_is_unknown(shop):
    payload, _ = read_by("copilot", shop.path, 1)
    assert fire(payload | {"sessionId": "subagent"}, "--agent", "copilot") == ""


def test_codex_is_not_told_of_lines_that_its_command_did_not_print(shop):
    payload, _ = read_by("codex", shop.path, 1)
    assert fire(payload | {"tool_response": "cart.py: No such file"}, "--agent", "codex") == ""


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("cat a.py 'b c.py'", [("a.py", 1, 99), ("b c.py", 1, 99)]),
        ("sed -n '10,20p' a.py", [("a.py", 10, 20)]),
        ("sed -n '10,$p' a.py", [("a.py", 10, 99)]),
        ("nl -ba a.py | sed -n 5,8p", [("a.py", 5, 8)]),
        ("sed -n 10,40p a.py | head -n 5", [("a.py", 10, 14)]),
        ("head a.py; head -30 b.py", [("a.py", 1, 10), ("b.py", 1, 30)]),
        ("cd src && git status && cat a.py", [("src/a.py", 1, 99)]),
        ("cat a.py > b.py", []),
        ("cat a.py | wc -l", []),
        ("sed -i -n 1,5p a.py", []),
        ("grep cat a.py", []),
        ("cat <<END\ncat a.py\nEND", []),
        ("cat 'a.py", []),
    ],
)
def test_only_a_command_that_just_prints_lines_is_a_read(command, reads):
    found = plain_reads(command, "")
    assert [(Path(name).as_posix(), lines[0], min(99, lines[-1])) for name, lines in found] == reads


@posix_only
def test_reads_are_hooked_only_while_some_repository_has_recall_on(repo, home, tmp_path):
    def hooked():
        files = [path for path in snapshot(home) if path.suffix in (".json", ".js")]
        text = "".join(path.read_text() for path in files)
        reads = ('"Read|Write"', "|Read", '"Bash"', '"read_file"', '"view"', "tool.execute")
        compactions = ('"compact"', '"manual"', "session.compacted")
        return [sign in text for sign in (*reads, *compactions)]

    assert run_json("setup", cwd=repo.path)["recall"] is False
    set_up = snapshot(home)
    assert not any(hooked())
    other = Repo.create(tmp_path / "other")
    enable(repo)
    assert run_json("setup", "--recall", cwd=other.path)["recall"] is True
    run("recall", "disable", cwd=repo.path)
    run("setup", cwd=repo.path)
    assert all(hooked())
    run("setup", "--no-recall", cwd=other.path)
    assert not any(hooked())
    assert snapshot(home).keys() == set_up.keys()


@posix_only
def test_uninstall_takes_recall_out_and_setup_puts_it_back(repo, home):
    before = snapshot(home)
    enable(repo)
    assert recall_finding(repo)["status"] == "ok"
    run("uninstall", cwd=repo.path)
    assert snapshot(home) == before
    assert len(recall_finding(repo)["details"]) == len(FOLDERS)
    run("setup", cwd=repo.path)
    assert (recall_finding(repo)["status"], recall_finding(repo)["summary"]) == (
        "ok",
        "on, and has not spoken yet",
    )
