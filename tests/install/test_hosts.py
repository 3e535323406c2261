"""Setup, doctor and uninstall for each editor and agent, and for two accounts of one."""

import json
import shutil
import subprocess
import tomllib

import pytest

from cursor_chat_history.hooks.agents import AGENTS
from cursor_chat_history.hooks.health import check_hooks
from cursor_chat_history.hooks.install.plan import Program
from cursor_chat_history.store.hook_inbox import last_fired, mark_fired
from cursor_chat_history.store.paths import folders_named_by
from support.hooking import posix_only, set_up, snapshot, uninstall
from support.program import PROGRAM
from support.store_files import contents
from support.syncing import settle

SERVER = "cursor-chat-history"
BY_NAME = {agent.name: agent for agent in AGENTS}


def make(*names):
    folders = [BY_NAME[name].in_this_shell().folder for name in names]
    for folder in folders:
        folder.mkdir(parents=True)
    return folders[0]


def read(path):
    return json.loads(path.read_text())


def faults():
    return {f.subject: f for f in check_hooks([], None) if f.status != "ok"}


def test_each_agent_gets_the_server_in_its_own_terms(home):
    make(*BY_NAME)
    set_up()
    plain = {"command": PROGRAM, "args": ["serve"]}
    assert tomllib.loads((home / ".codex/config.toml").read_text()) == {"mcp_servers": {SERVER: plain}}
    assert read(home / ".gemini/settings.json")["mcpServers"] == {SERVER: plain}
    assert read(home / ".copilot/mcp-config.json")["mcpServers"] == {
        SERVER: {"type": "local", "tools": ["*"], **plain}
    }
    assert read(home / ".config/opencode/opencode.json")["mcp"] == {
        SERVER: {"type": "local", "command": [PROGRAM, "serve"]}
    }
    assert read(BY_NAME["vscode"].folder / "mcp.json")["servers"] == {SERVER: {"type": "stdio", **plain}}


def test_twice_adds_nothing_and_uninstall_leaves_no_trace_in_any_host(home):
    make(*BY_NAME)
    before = snapshot(home)
    set_up()
    assert set_up().changes == []
    uninstall()
    assert snapshot(home) == before


@posix_only
@pytest.mark.parametrize(
    ("agent", "file", "payload"),
    [
        ("codex", "hooks.json", {"hook_event_name": "Stop", "session_id": "s1", "turn_id": "t"}),
        ("gemini-cli", "settings.json", {"hook_event_name": "AfterAgent", "session_id": "s1"}),
        ("copilot", "hooks/cursor-chat-history.json", {"sessionId": "s1", "stopReason": "end_turn"}),
    ],
)
def test_the_end_of_a_turn_arrives_under_the_id_that_the_reader_gives(store, repo, agent, file, payload):
    folder = make(agent)
    set_up()
    ((entry,),) = read(folder / file)["hooks"].values()
    command = entry.get("bash") or entry["hooks"][0]["command"]
    sent = json.dumps(payload | {"cwd": str(repo.path)})
    done = subprocess.run(command, shell=True, input=sent, capture_output=True, text=True)
    settle()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [(row[0], row[2]) for row in contents(store)["conversations"]] == [(f"{agent}:s1", str(repo.path))]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_opencodes_plugin_reports_the_end_of_a_turn_but_not_a_subagents(store, repo, tmp_path):
    folder = make("opencode")
    set_up()
    module = shutil.copy(folder / "plugins/cursor-chat-history.js", tmp_path / "plugin.mjs")
    runner = f"""
const {{ CursorChatHistory }} = await import({json.dumps(module.as_uri())})
const {{ event }} = await CursorChatHistory({{ directory: {json.dumps(str(repo.path))} }})
await event({{ event: {{ type: "server.connected" }} }})
await event({{ event: {{ type: "session.created", properties: {{ info: {{ id: "b", parentID: "a" }} }} }} }})
for (const sessionID of ["b", "a"])
  await event({{ event: {{ type: "session.idle", properties: {{ sessionID }} }} }})
"""
    subprocess.run(["node", "--input-type=module", "--eval", runner], check=True)
    settle()
    assert [row[0] for row in contents(store)["conversations"]] == ["opencode:a"]


def test_codex_is_never_trusted_for_the_user_who_is_told_so_until_the_hook_has_run(store):
    folder = make("codex")
    assert "only once you have trusted it" in set_up().notes[0]
    assert "trust" not in (folder / "config.toml").read_text()
    assert (faults()["Codex hooks"].status, last_fired()) == ("warning", {})
    mark_fired("codex")
    assert faults() == {}


def test_copilots_history_in_vs_code_does_not_mean_that_its_command_line_is_installed(home):
    make("vscode")
    set_up(agents_with_history={"copilot"})
    assert not (home / ".copilot").exists()


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "copilot", "opencode"])
def test_two_accounts_are_both_remembered_checked_and_uninstalled(home, monkeypatch, name):
    variable = BY_NAME[name].folder_variable
    make(name)
    monkeypatch.setenv(variable, str(home / "work"))
    work = make(name)
    before = snapshot(home)
    set_up()
    monkeypatch.delenv(variable)
    set_up()
    assert folders_named_by(variable) == [str(home / "work")]
    assert len([f for f in check_hooks([], None) if str(work) in f.subject]) == 2
    uninstall()
    assert snapshot(home) == before


def test_uninstall_finds_an_account_although_the_store_has_moved_since(home, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("CODEX_HOME", str(home / "work"))
        work = make("codex")
        set_up()
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(home / "elsewhere.sqlite"))
    uninstall()
    assert list(work.iterdir()) == []


@posix_only
def test_two_accounts_that_share_their_settings_by_a_link_are_uninstalled(home, monkeypatch):
    settings = make("claude-code") / "settings.json"
    settings.write_text('{"model": "x"}')
    (home / "work").mkdir()
    (home / "work/settings.json").symlink_to(settings)
    before = snapshot(home)
    set_up()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    set_up()
    assert faults() == {}
    uninstall()
    assert snapshot(home) == before


def test_a_moved_program_or_store_is_put_right_and_the_users_own_options_stay(home, monkeypatch):
    settings = make("codex") / "config.toml"
    settings.write_text(
        '[mcp_servers.mine]\ncommand = "/old/cursor-chat-history-mcp"\nrequired = true\nenv = {A = "1"}\n'
    )
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(home / "my.sqlite"))
    moved = {"CURSOR_LINKS_DB_PATH": str(home / "my.sqlite")}
    set_up()
    assert tomllib.loads(settings.read_text())["mcp_servers"] == {
        "mine": {"command": PROGRAM, "args": ["serve"], "required": True, "env": {"A": "1", **moved}}
    }


@pytest.mark.parametrize("is_on_windows", [False, True], ids=["scripts", "commands"])
def test_the_doctor_notices_every_hook_and_server_whose_program_is_gone(home, is_on_windows):
    make(*BY_NAME)
    set_up(Program(str(home / "Ann's tools/cursor-chat-history-mcp"), is_on_windows))
    found = list(check_hooks([], None))
    assert len(found) == 15
    assert [f for f in found if f.status != "broken" or not f.summary.endswith("is gone")] == []
