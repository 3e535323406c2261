"""Files that the agents themselves wrote give the values that their publishers' notes state, through MCP."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from cursor_chat_history.readers.locations import cursor_editor_databases
from cursor_chat_history.store import list_conversations, read_conversation
from support import cursor_chats
from support.agent_histories import opencode_database, vscode_window
from support.program import call_tools
from support.samples import SAMPLES, needs_samples
from support.store_files import sql
from support.syncing import sync

pytestmark = needs_samples
NOTES = ["count.sh", "notes.md"]


def copy_sample(sample, target):
    target = Path.home() / target
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(SAMPLES / sample, target)


def through_mcp(store, conversation_id):
    assert sync(store).problems == []
    listed, outline, written = call_tools(
        ("list_conversations", {}),
        ("get_conversation", {"conversationId": conversation_id, "summaryOnly": True}),
        ("get_conversation", {"conversationId": conversation_id}),
    )
    assert listed["totalFound"] == 1
    return outline["conversation"], Path(written["filePath"]).read_text(encoding="utf-8")


def place_profile(name):
    for file in (SAMPLES / "cursor" / name / "User").rglob("*.*"):
        copy_sample(
            file,
            cursor_editor_databases()[0].parents[1] / file.relative_to(SAMPLES / "cursor" / name / "User"),
        )


def test_a_real_cursor_database_of_october_2025(store):
    place_profile("ide-2025-10-real")
    found, markdown = through_mcp(store, "00812842")
    assert (found["title"], found["promptCount"], found["replyCount"]) == (
        "Retrieve SQLite cursor queries",
        2,
        11,
    )
    assert (found["createdAt"], found["updatedAt"]) == (
        "2025-10-07T18:28:55Z",
        "2025-10-07T19:02:37Z",
    )
    assert (found["workspaceRoot"], found["branch"]) == (
        "/Users/dev/projects/git-ai",
        "feat/track-time-waiting-for-ai",
    )
    assert found["capturedFiles"] == ["src/commands/checkpoint_agent/agent_preset.rs"]
    assert "aiGeneratedSummary" not in found
    assert "agent_preset.rs (update, +4 -4)" in markdown
    assert markdown.count("(Thinking)\n") == 6
    tools = Counter(m.tool for m in read_conversation(store, "00812842").messages if m.tool)
    assert tools == {"grep": 10, "read_file": 5, "codebase_search": 2, "read_lints": 1, "apply_patch": 1}


@pytest.mark.parametrize("name", ["ide-3.6-rebuilt", "ide-3.26-synthetic-layout"])
def test_a_cursor_3_database_with_listed_or_paged_headers(store, name):
    place_profile(name)
    found, markdown = through_mcp(store, "ad9f62d0")
    assert (found["title"], found["promptCount"], found["replyCount"]) == (
        "Tool usage exercise walkthrough",
        1,
        10,
    )
    assert (found["createdAt"], found["updatedAt"]) == (
        "2026-06-01T18:33:24Z",
        "2026-06-01T18:33:57Z",
    )
    assert (found["workspaceRoot"], sorted(found["capturedFiles"])) == (
        "/Users/dev/projects/temp/cursortest2",
        NOTES,
    )
    assert (found["toolCallCount"], found["editCount"], markdown.count("read_file_v2 · failed")) == (10, 3, 1)
    assert re.findall(r"File: (\S+) \((\w+)", markdown) == [
        ("notes.md", "create"),
        ("notes.md", "update"),
        ("count.sh", "create"),
    ]


def test_the_dump_that_those_databases_were_rebuilt_from(store):
    dump = json.loads((SAMPLES / "cursor/ide-3.6-real-dump/convo.json").read_text(encoding="utf-8"))
    chat_id = dump["data"]["composerId"]
    bubbles = {f"bubbleId:{chat_id}:{bubble['bubbleId']}": bubble for bubble in dump["bubbles"]}
    cursor_chats.put({f"composerData:{chat_id}": dump["data"], **bubbles})
    sync(store)
    found = read_conversation(store, chat_id).conversation
    assert (found.prompt_count, found.reply_count, found.tool_call_count, sorted(found.captured_files)) == (
        1,
        10,
        10,
        NOTES,
    )


CLAUDE = {
    "v1.0-commits-rebase-rejected-edits": (21, 36, 11, "/.worktrees/streaming"),
    "v2.0-writes-snapshots": (15, 31, 18, "/example-org/example-project"),
    "v2.1-all-writes-denied": (1, 0, 0, "/claude"),
    "v1.0-edits-interrupted": (1, 3, 2, "/Desktop/ghq"),
    "v1.0-slash-command-inline-subagents": (1, 1, 1, "/path/to/Demo"),  # only /orchestrator
}


@pytest.mark.parametrize("name", CLAUDE)
def test_real_claude_code_transcripts(store, name):
    copy_sample(f"claude-code/{name}.jsonl", ".claude/projects/project/session.jsonl")
    found, markdown = through_mcp(store, "session")
    assert (found["promptCount"], found["editCount"], len(found["capturedFiles"])) == CLAUDE[name][:3]
    assert found["workspaceRoot"].endswith(CLAUDE[name][3])
    assert (found.get("title") == "Exercise common coding tool categories") == ("denied" in name)
    assert "app/lib/auth.server.ts" not in found["capturedFiles"] + found.get("relevantFiles", [])
    assert markdown.count("(User)\n") == found["promptCount"]


@pytest.mark.parametrize(
    ("name", "hashes"),
    [
        ("v2.0-writes-snapshots", "6f035fd 76000c9 6d56117 0bc41d9 bb3e424"),
        (
            "v1.0-commits-rebase-rejected-edits",
            "04ef02a 4bdbf8f 190d0db f0b5192 1a4a403 6722d1d a0f91cc fbf2e8c 262f600 63d9067 b640561 6d0e203",
        ),
    ],
)
def test_the_commits_that_real_transcripts_made_are_known(store, name, hashes):
    copy_sample(f"claude-code/{name}.jsonl", ".claude/projects/project/session.jsonl")
    sync(store)
    claimed = [
        row[0] for row in sql(store, "SELECT hash FROM commit_claims WHERE hash NOT NULL ORDER BY key")
    ]
    replayed_by_a_rebase = ("ce21745", "2996bb8", "e06b1c7")
    assert [commit for commit in claimed if commit not in replayed_by_a_rebase] == hashes.split()


TRANSCRIPT = ".cursor/projects/slug/agent-transcripts/chat/chat.jsonl"
ROLLOUT = ".codex/sessions/2026/04/20/rollout-chat.jsonl"
OTHERS = [
    # sample, where it goes, the start of its id, prompts, edits, the names of the edited files
    ("cursor/transcripts/2026-04-write.jsonl", TRANSCRIPT, "chat", 1, 1, ["hbo-shows-1990s.txt"]),
    ("cursor/transcripts/2026-08-tools.jsonl", TRANSCRIPT, "chat", 1, 2, ["notes.md"]),
    ("cursor/transcripts/2026-10-task-child.jsonl", TRANSCRIPT, "chat", 1, 0, []),
    (
        "codex/v0.118-apply-patch.jsonl",
        ROLLOUT,
        "019dabc6",
        1,
        6,
        ["Cargo.toml", "lib.rs", "main.rs", "runtime.rs"],
    ),
    ("codex/v0.128-subagent-fork.jsonl", ROLLOUT, "019e03b2", 0, 0, []),
    ("copilot/vscode-session.json", "chat.json", "chat", 3, 1, ["index.ts"]),
    ("copilot/vscode-patch-log.jsonl", "chat.jsonl", "chat", 2, 1, ["jokes.csv"]),
    ("copilot/cli-events.jsonl", ".copilot/session-state/chat/events.jsonl", "chat", 1, 3, NOTES),
    ("gemini-cli/session-log.jsonl", ".gemini/tmp/p/chats/session-1.jsonl", "9534b902", 1, 3, NOTES),
    (
        "gemini-cli/session-legacy.json",
        ".gemini/tmp/p/chats/session-1.json",
        "b26d7f99",
        2,
        4,
        ["Cargo.toml", "main.rs"],
    ),
    (
        "cline/1784094124598_rruoq.messages.json",
        ".cline/data/sessions/c/c.messages.json",
        "c",
        5,
        4,
        ["agent-sidebar.tsx"],
    ),
    ("windsurf/hook-transcript.jsonl", ".windsurf/transcripts/chat.jsonl", "chat", 4, 2, ["xyz.md"]),
]
ROOTS = {
    "codex/v0.118-apply-patch.jsonl": "/Users/dev/empathic/oss/toolpath",
    "copilot/cli-events.jsonl": "/tmp/elicit-scratch",
    "gemini-cli/session-log.jsonl": "toolpath-elicit.nu6ZWB/gemini",
    "gemini-cli/session-legacy.json": "/Users/dev/empathic/oss/toolpath",
    "cline/1784094124598_rruoq.messages.json": "/Users/example/dev/cline",
}


@pytest.mark.parametrize(
    ("sample", "target", "name", "prompts", "edits", "files"), OTHERS, ids=[row[0] for row in OTHERS]
)
def test_real_files_of_the_other_agents(store, home, sample, target, name, prompts, edits, files):
    copy_sample(sample, vscode_window(home) / "chatSessions" / target if "vscode" in sample else target)
    copy_sample("cline/1784094124598_rruoq.json", ".cline/data/sessions/c/c.json")
    result = sync(store)
    found = read_conversation(store, name).conversation
    assert (result.problems, result.records_skipped) == ([], 0)
    assert (found.prompt_count, found.edit_count, sorted(Path(f).name for f in found.captured_files)) == (
        prompts,
        edits,
        files,
    )
    assert (found.workspace_root or "").endswith(ROOTS.get(sample, ""))


def test_a_real_cursor_transcript_that_deletes_a_file(store, home):
    copy_sample("cursor/transcripts/2026-10-delete.jsonl", TRANSCRIPT)
    (home / TRANSCRIPT).write_bytes((home / TRANSCRIPT).read_bytes().replace(b"<RUN>", b"/slug"))
    sync(store)
    whole = read_conversation(store, "chat")
    assert [(e.path, e.action) for m in whole.messages for e in m.edits or ()] == [("gone.txt", "delete")]
    assert (whole.conversation.reply_count, whole.conversation.tool_call_count) == (2, 2)


def test_a_real_cursor_subagent_is_tied_to_its_parent_by_its_task(store):
    for name in ("parent", "child"):
        copy_sample(f"cursor/transcripts/2026-10-task-{name}.jsonl", TRANSCRIPT.replace("chat", name))
    sync(store)
    assert [c.conversation_id for c in list_conversations(store).conversations] == ["parent"]
    assert [m.text for m in read_conversation(store, "parent").messages if m.subagent][-1] == "PINEAPPLE-7"


def test_a_real_opencode_session(store):
    export = json.loads((SAMPLES / "opencode/export-v1.14.json").read_text(encoding="utf-8"))
    name, _ = opencode_database(
        "opencode", export["info"], [(m["info"], m["parts"]) for m in export["messages"]]
    )
    sync(store)
    found = read_conversation(store, name).conversation
    assert (found.prompt_count, found.edit_count, sorted(found.captured_files)) == (1, 3, NOTES)


def test_the_catalogue_of_codex_shapes_is_read_without_a_fault(store):
    copy_sample("codex/shape-catalogue-redacted.jsonl", ROLLOUT)
    result = sync(store)
    assert (result.problems, result.conversations_changed) == ([], 1)
