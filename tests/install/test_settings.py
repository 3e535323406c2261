"""Editors' and agents' own settings files."""

import json
import os
import stat
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_chat_history.hooks.install.formats import json_with, json_without
from support.claude_chats import ClaudeChat
from support.hooking import cursor_edit, posix_only, snapshot
from support.program import PROGRAM, call_tools_over_stdio, run, run_json

HOOKS = '"hooks": {"stop": [{"command": "notify é"}], "afterFileEdit": []}'
THEIRS = f'\ufeff{{\r\n\t"version": 1,\r\n\t{HOOKS}\r\n}}'.encode()


@pytest.fixture
def agents(home):
    for folder in (".cursor", ".claude", ".codeium/windsurf"):
        (home / folder).mkdir(parents=True)
    return home


def test_setup_wires_every_agent_it_finds_and_ends_with_one_thing_to_try(agents, repo):
    ClaudeChat(repo.path).prompt("Hello")
    shown = run("setup", cwd=repo.path).stdout
    assert "Found 1 conversation: 1 from claude-code" in shown
    assert shown.endswith(
        "off here, and recall is off. Restart your editor to finish.\nTry: cursor-chat-history-mcp list\n"
    )
    events = {
        ".cursor/hooks.json": ["afterFileEdit", "stop", "sessionEnd"],
        ".claude/settings.json": ["PostToolUse", "Stop"],
        ".codeium/windsurf/hooks.json": ["post_cascade_response_with_transcript"],
    }
    assert {name: list(json.loads((agents / name).read_text())["hooks"]) for name in events} == events
    for name in (".cursor/mcp.json", ".claude.json"):
        assert (
            json.loads((agents / name).read_text())["mcpServers"]["cursor-chat-history"]["command"] == PROGRAM
        )
    assert run_json("doctor", cwd=repo.path)["ok"]


def test_a_dry_run_a_server_and_agents_that_are_absent_get_nothing_installed(home, repo):
    (home / ".claude.json").write_text('{"oauth":"their-secret","mcpServers":{}}')
    before = snapshot(home) | snapshot(repo.path)
    shown = run("setup", "--dry-run", cwd=repo.path).stdout
    assert (
        "Would edit ~" in shown,
        "post-commit" in shown,
        "their-secret" in shown,
        "/.cursor/" in shown,
    ) == (True, True, False, False)
    assert not (home / ".local").exists()
    call_tools_over_stdio(("list_conversations", {}), cwd=repo.path)
    assert snapshot(home) | snapshot(repo.path) == before


@posix_only
def test_twice_adds_nothing_and_uninstall_restores_every_byte_link_and_mode(agents, repo, store):
    (agents / "dotfiles.json").write_bytes(THEIRS)
    (agents / "dotfiles.json").chmod(0o640)
    (agents / ".cursor/hooks.json").symlink_to(agents / "dotfiles.json")
    (agents / ".claude/settings.json").write_text(
        '{"model":"x","hooks":{"Stop":[{"hooks":[{"command":"say done"}]}]}}'
    )
    (agents / ".claude.json").write_text("{}")
    before = snapshot(agents) | snapshot(repo.path)
    run("setup", cwd=repo.path)
    assert (agents / ".cursor/hooks.json").is_symlink()
    assert stat.S_IMODE((agents / "dotfiles.json").stat().st_mode) == 0o640
    assert len(json.loads((agents / "dotfiles.json").read_bytes())["hooks"]["stop"]) == 2
    assert run_json("setup", cwd=repo.path)["changes"] == []
    run("uninstall")
    assert snapshot(agents) | snapshot(repo.path) == before
    assert store.path.exists()


def test_what_the_user_added_after_setup_survives_uninstall(agents):
    run("link", "install-cursor-hook")
    settings = json.loads((file := agents / ".cursor/hooks.json").read_text())
    settings["hooks"]["stop"].append({"command": "theirs"})
    file.write_text(json.dumps(settings))
    run("uninstall")
    assert json.loads(file.read_text()) == {"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}


@pytest.mark.parametrize(
    "content",
    [
        b'{"hooks": {',
        b"// mine\n{}",
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"stop": null}}',
        "{}".encode("utf-16"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_with_the_cause_and_the_lines_to_add(agents, content):
    (file := agents / ".cursor/hooks.json").write_bytes(content)
    done = run("setup", check=False)
    assert (done.returncode, file.read_bytes()) == (1, content)
    assert f"Left {file} alone" in done.stderr
    assert '"afterFileEdit": [' in done.stderr
    assert (agents / ".claude/settings.json").exists()


@posix_only
def test_the_typescript_programs_hooks_and_server_are_replaced(agents, repo):
    old = "#!/bin/bash\nnpx --yes cursor-chat-history-mcp-link capture-hook\n"
    scripts = [agents / ".cursor/hooks/cursor-history-link.sh", agents / ".claude/hooks/chat-history-link.sh"]
    for script in scripts:
        script.parent.mkdir()
        script.write_text(old)
    (agents / ".cursor/hooks.json").write_text(
        json.dumps({"hooks": {"stop": [{"command": str(scripts[0])}]}})
    )
    groups = {
        e: [{"matcher": "*", "hooks": [{"command": f"{scripts[1]} {e}"}]}] for e in ("Stop", "SessionEnd")
    }
    (agents / ".claude/settings.json").write_text(json.dumps({"hooks": groups}))
    server = {"command": "npx", "args": ["-y", "cursor-chat-history-mcp@latest"]}
    (agents / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": {"history": server}}))
    hook = repo.write(
        ".git/hooks/post-commit",
        f"#!/bin/sh\necho mine\n# cursor-chat-history-linker\n{old[12:]}# cursor-chat-history-linker-end\n",
    )
    hook.chmod(0o755)
    run("setup", cwd=repo.path)
    assert not [file for file in (*scripts, hook, agents / ".cursor/mcp.json") if "npx" in file.read_text()]
    assert "echo mine" in hook.read_text()
    assert (agents / ".claude/settings.json").read_text().count("chat-history-link.sh") == 2
    assert len(json.loads((agents / ".cursor/hooks.json").read_text())["hooks"]["stop"]) == 1


@posix_only
def test_spaces_in_paths_and_a_moved_store_reach_the_hook(home, repo):
    (spaced := home / "My Home's").mkdir()
    (program := spaced / "cursor-chat-history-mcp").symlink_to(PROGRAM)
    moved = {"HOME": str(spaced), "CURSOR_LINKS_DB_PATH": str(spaced / "my store.sqlite")}
    subprocess.run([program, "link", "install-cursor-hook"], env=os.environ | moved, check=True)
    command = json.loads((spaced / ".cursor/hooks.json").read_text())["hooks"]["afterFileEdit"][0]["command"]
    payload = json.dumps(cursor_edit(repo.path, "a.py", "a", "b"))
    subprocess.run(command, shell=True, input=payload, text=True, env={"HOME": str(spaced)}, check=True)
    assert len(list((spaced / "my store.sqlite.inbox").iterdir())) == 1


JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.text(max_size=3), JSON), st.sampled_from([None, 0, 2, "\t"]), JSON)
def test_adding_to_any_json_and_removing_again_keeps_every_byte(data, indent, value):
    text = json.dumps(data, indent=indent, ensure_ascii=False)
    grown = json_with(text, [], "ours", value)
    assert json.loads(grown) == data | {"ours": value}
    assert json_without(grown, ["ours"]) == text
