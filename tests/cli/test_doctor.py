"""What the doctor says of absent agents, and of what it skips."""

from pathlib import Path

from support.claude_chats import ClaudeChat
from support.program import run


def test_absent_agents_share_one_line_unless_all_is_asked_for(home):
    (home / ".gemini").mkdir()
    findings = [line for line in run("doctor").stdout.splitlines() if line[0] != " "]
    store, no_history, off, not_set_up, not_installed = findings
    assert not_installed.startswith("--   Not installed: Editor extension")
    assert off.startswith("--   Off: Search by meaning")
    assert store.startswith("ok   Store")
    assert ("Codex" in no_history, "Cursor" in no_history) == (True, True)
    assert "Gemini CLI hooks, Gemini CLI MCP server. Run" in not_set_up
    assert str(Path("~/.codex/sessions")) in run("doctor", "--all").stdout


def test_each_reason_for_skipping_names_a_file_in_which_it_is_met(home):
    ClaudeChat(home, "healthy").prompt("Hello")
    ClaudeChat(home, "novel").prompt("Hello").append({"type": "novelty"})
    torn = ClaudeChat(home, "torn").prompt("Hello").file
    torn.write_text('{"type": "user", \n' + torn.read_text())
    skips = [line for line in run("doctor").stdout.splitlines() if "skipped" in line]
    named = {Path(line.partition(", as in ")[2]).expanduser() for line in skips}
    assert named == {path for path in home.rglob("*.jsonl") if path.stem != "healthy"}
