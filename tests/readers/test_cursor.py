import json
import sqlite3
from contextlib import closing

import pytest

from cursor_chat_history.readers import READERS
from cursor_chat_history.store import Filter, list_conversations, read_conversation
from support import agent_histories
from support.claude_chats import ClaudeChat, after
from support.cursor_chats import chat, put, replace, reply, tool, user, window
from support.reading import read_all
from support.store_files import files_holding
from support.syncing import linked, sync

BY_NAME = {reader.name: reader for reader in READERS if reader.agent == "cursor"}
EDITOR = BY_NAME["cursor-editor"]
HELLO = [user("Why retry?"), reply("To survive a timeout.")]


def texts(store, name):
    return [message.text for message in read_conversation(store, name).messages]


def only(reader=EDITOR):
    (transcript,) = read_all(reader)[0].values()
    return transcript


def test_order_comes_from_the_list_and_unlisted_bubbles_are_left_out():
    rows = chat("c", [reply("second"), user("first"), reply("rolled back")])
    rows["composerData:c"]["fullConversationHeadersOnly"] = [{"bubbleId": "b1"}, {"bubbleId": "b0"}]
    put(rows)
    assert [(message.role, message.text) for message in only().messages] == [
        ("user", "first"),
        ("assistant", "second"),
    ]


def test_header_pages_beyond_the_count_are_stale():
    rows = chat("c", [*HELLO, reply("stale")], fullConversationHeadersOnly=[], headerLog={"chunkCount": 2})
    put(rows | {f"composerConvHeaders:c:{page:06}": [{"bubbleId": f"b{page}"}] for page in range(3)})
    assert [message.text for message in only().messages] == ["Why retry?", "To survive a timeout."]


def test_bubbles_inside_the_composer_with_their_tool_calls_beside_them():
    beside = {"b": replace("a.py", "x = 1", "x = 2")["toolFormerData"]}
    capabilities = [{"type": 15, "data": {"bubbleDataMap": json.dumps(beside)}}]
    conversation = [user("Change x"), {"type": 2, "bubbleId": "b"}]
    put(chat("c", [], "/w/app", conversation=conversation, capabilities=capabilities))
    assert [(edit.path, edit.added) for message in only().messages for edit in message.edits] == [
        ("/w/app/a.py", ["x = 2"])
    ]


def test_chat_tabs_of_2024():
    bubbles = [{"type": "user", "delegate": {"a": "match a date"}}, {"type": "ai", "rawText": "Try this"}]
    tabs = {
        "tabs": [{"tabId": "t", "chatTitle": "Regex help", "lastSendTime": 1720000000000, "bubbles": bubbles}]
    }
    window("w", {"folder": "file:///c%3A/My%20App"}, {"workbench.panel.aichat.view.aichat.chatdata": tabs})
    found = only(BY_NAME["cursor-chat-tabs"])
    assert (found.title, found.workspace, [message.text for message in found.messages]) == (
        "Regex help",
        "c:/My App",
        ["match a date", "Try this"],
    )
    assert found.format == "legacy"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cursor-editor", "modern"),
        ("cursor-chat-tabs", "legacy"),
        ("cursor-cli", "jsonl"),
        ("cursor-transcripts", "jsonl"),
    ],
)
def test_a_transcript_tells_its_format(tmp_path, name, expected):
    agent_histories.WRITERS[name](tmp_path, "c")
    assert only(BY_NAME[name]).format == expected


def test_a_surprise_in_a_composer_costs_only_that_field():
    context = {"fileSelections": [None, {"uri": "a.py"}], "folderSelections": 7}
    put(chat("c", HELLO, "/w/app", name=None, modelConfig=[], createdOnBranch="main", context=context))
    found = only()
    assert (found.title, found.model, found.branch) == (None, None, "main")
    assert (len(found.messages), found.relevant_files) == (2, ["/w/app/a.py"])


def test_the_saved_diff_wins_over_the_arguments():
    result = json.dumps({"diff": {"chunks": [{"diffString": "-x = 1\n+x = 3"}]}})
    bubble = replace("a.py", "x = 1", "x = 2")
    bubble["toolFormerData"]["result"] = result
    put(chat("c", [bubble], "/w/app"))
    assert [(edit.path, edit.added) for edit in only().messages[0].edits] == [("/w/app/a.py", ["x = 3"])]


def test_title_summary_files_and_folders(store):
    context = {
        "fileSelections": [{"uri": {"path": "/w/app/a.py"}}],
        "folderSelections": [{"relativePath": "lib"}],
    }
    summary = {"summary": {"summary": "<summary>About retries</summary>"}}
    put(chat("c", HELLO, "/w/app", name="Retry loop", context=context, latestConversationSummary=summary))
    sync(store)
    found = read_conversation(store, "c").conversation
    assert (found.title, found.ai_generated_summary) == ("Retry loop", "About retries")
    assert (found.relevant_files, found.attached_folders) == (["a.py"], ["lib"])


def test_rejected_edits_and_injected_prompts_do_not_count():
    rejected_later = replace("/w/b.py", "a", "b", additionalData={"codeblockId": "block"})
    bubbles = [
        user("go"),
        user("injected", isSimulatedMsg=True),
        replace("/w/a.py", "a", "b", userDecision="rejected"),
        rejected_later,
    ]
    put(chat("c", bubbles, codeBlockData={"file:///w/b.py": {"block": {"status": "rejected"}}}))
    assert [(message.role, message.failed, message.edits) for message in only().messages] == [
        ("user", False, ()),
        ("notice", False, ()),
        *[("tool", True, ())] * 2,
    ]


@pytest.mark.parametrize(
    "uri",
    [
        "vscode-remote://wsl%2Bubuntu/home/u/x",
        "vscode-remote://ssh-remote+box/home/u/x",
        "vscode-remote://dev-container%2B7b7d/home/u/x",
        "file://wsl.localhost/Ubuntu/home/u/x",
    ],
)
def test_a_remote_window_gives_the_folder_as_the_remote_machine_knows_it(uri):
    put(chat("c", HELLO))
    window("w", {"folder": uri}, {"composer.composerData": {"allComposers": [{"composerId": "c"}]}})
    assert only().workspace == "/home/u/x"


def test_a_workspace_file_with_comments_gives_the_folder_that_the_chat_worked_in(tmp_path):
    (file := tmp_path / "all.code-workspace").write_text(
        '{ // both\n "folders": [{"path": "api"}, {"path": "web"},]}'
    )
    put(chat("c", [user("go"), replace(tmp_path / "web/a.ts", "a", "b")], workspaceIdentifier={"id": "w"}))
    window("w", {"workspace": file.as_uri()})
    assert only().workspace == (tmp_path / "web").as_posix()


def test_a_subagents_edit_counts_for_its_parent(store, repo):
    put(chat("parent", [user("Delegate it"), tool("task_v2", {"description": "Round"})], repo.path))
    work = [user("Round the totals"), replace(repo.path / "cart.py", "", "total = round(amount)")]
    put(chat("task-child", work, minute=1, subagentInfo={"parentComposerId": "parent"}))
    commit = repo.commit("Round", {"cart.py": "total = round(amount)\n"}, at=after(hours=1))
    assert linked(store, repo, commit) == [("parent", "lines")]
    assert (
        list_conversations(store).total_found,
        read_conversation(store, "parent").conversation.prompt_count,
    ) == (1, 1)


def test_bad_rows_are_counted_and_the_rest_is_read_in_order():
    rows = chat("c", [user("one"), reply("null"), reply("broken"), reply("four \ud83d")])
    put(
        rows
        | {"bubbleId:c:b1": None, "bubbleId:c:b2": "{broken", "composerData:deleted": None, None: "no key"}
    )
    found, report = read_all(EDITOR)
    assert [message.text for message in found["c"].messages] == ["one", "four \ufffd"]
    assert report.skipped.total() == 2


def test_the_newest_message_is_seen_while_it_is_only_in_the_log(store):
    path = put(chat("c", HELLO))
    sync(store)
    with closing(sqlite3.connect(path, timeout=0)) as cursor:
        cursor.execute("PRAGMA wal_autocheckpoint = 0")
        rows = chat("c", [*HELLO, user("And then?")])
        cursor.executemany(
            "INSERT INTO cursorDiskKV VALUES (?, ?)",
            [(key, json.dumps(value)) for key, value in rows.items()],
        )
        cursor.commit()
        cursor.execute("BEGIN IMMEDIATE")  # Cursor is in the middle of its next write
        sync(store)
    assert texts(store, "c")[-1] == "And then?"


def test_a_bubble_updated_in_place_is_read_again_and_other_chats_are_not(store):
    path = put(chat("c", HELLO) | chat("other", HELLO, minute=5))
    sync(store)
    with closing(sqlite3.connect(path)) as cursor, cursor:
        cursor.execute(
            "UPDATE cursorDiskKV SET value = replace(value, 'timeout', 'restart') WHERE key = 'bubbleId:c:b1'"
        )
    assert sync(store).conversations_changed == 1
    assert texts(store, "c")[-1] == "To survive a restart."


@pytest.mark.parametrize(
    ("fault", "cause"), [("locked", "locked"), ("garbage", "not a database"), ("layout", "unknown layout")]
)
def test_a_database_that_cannot_be_read_is_reported_and_other_agents_still_load(store, home, fault, cause):
    path = put(chat("c", HELLO))
    sync(store)
    ClaudeChat(home).prompt("Still here")
    with closing(sqlite3.connect(path, isolation_level=None)) as cursor:
        cursor.execute("PRAGMA journal_mode = DELETE")
        if fault == "locked":
            cursor.execute("BEGIN EXCLUSIVE")
        elif fault == "layout":
            cursor.executescript("ALTER TABLE cursorDiskKV RENAME TO chats; DROP TABLE ItemTable")
        else:
            path.write_bytes(b"garbage " * 200)
        (problem,) = sync(store).problems
    assert problem.startswith("Cursor editor")
    assert cause in problem
    assert [row.source_missing for row in list_conversations(store).conversations] == [None, None]


def test_messages_with_no_time_are_labelled_and_pass_a_date_filter(store):
    put(
        chat(
            "c",
            [bubble | {"createdAt": None} for bubble in HELLO],
            lastUpdatedAt=int(after(days=4).timestamp() * 1000),
        )
    )
    sync(store)
    (found,) = list_conversations(store, Filter(since=after(days=1), until=after(days=2))).conversations
    assert found.times_inferred
    assert all(message.time_inferred for message in read_conversation(store, "c").messages)


def test_a_chat_that_cursor_deletes_keeps_its_text_and_its_link(store, repo):
    name, _ = agent_histories.cursor_editor(repo.path, "c")
    commit = repo.commit("Round", {"src/cart.py": agent_histories.NEW}, at=after(hours=1))
    sync(store)
    put({"composerData:c": None})
    assert linked(store, repo, commit) == [(name, "lines")]
    assert read_conversation(store, name).conversation.source_missing
    assert texts(store, name)[0] == agent_histories.PROMPT


def test_a_chat_in_three_stores_appears_once_and_stays_the_richest_copy(store, repo):
    agent_histories.cursor_transcripts(repo.path, "c")
    sync(store)
    agent_histories.cursor_editor(repo.path, "c")
    agent_histories.cursor_cli(repo.path, "c")
    sync(store)
    put({"composerData:c": None})
    sync(store)
    assert [(row.conversation_id, row.format) for row in list_conversations(store).conversations] == [
        ("c", "modern")
    ]


def test_login_tokens_never_reach_our_files(store):
    put({"cursorAuth/accessToken": "plainlogintoken"}, "ItemTable")
    put(
        chat(
            "c",
            [
                user("go"),
                tool("edit_file_v2", {"relativeWorkspacePath": "/w/a"}, {"afterContentId": "secret://x"}),
            ],
        )
    )
    put({"secret://x": "plainlogintoken"})
    sync(store)
    assert files_holding("plainlogintoken", store.path.parent) == []


def test_the_database_can_be_named_and_a_wrong_name_is_reported(store, tmp_path, monkeypatch):
    monkeypatch.setenv("CURSOR_DB_PATH", str(tmp_path / "else where#1" / "state.vscdb"))
    assert "CURSOR_DB_PATH" in sync(store).problems[0]
    put(chat("c", HELLO))
    assert (sync(store).problems, len(texts(store, "c"))) == ([], 2)


def test_hyphens_in_a_projects_name_are_not_taken_for_slashes(tmp_path):
    for folder in ("my-dev-kit", "my/dev/kit"):
        (tmp_path / folder).mkdir(parents=True)
    agent_histories.cursor_transcripts(tmp_path / "my-dev-kit", "c")
    assert only(BY_NAME["cursor-transcripts"]).workspace == (tmp_path / "my-dev-kit").as_posix()


def test_a_plain_text_transcript_with_a_subagent_below_it(home):
    folder = home / ".cursor/projects/w-app/agent-transcripts"
    agent_histories.save(
        folder / "c/subagents/helper.jsonl", [{"role": "assistant", "message": {"content": "Helped"}}]
    )
    (folder / "c.txt").write_text(
        "user:\n<user_query>\nAdd it\n</user_query>\n\nassistant:\n[Thinking] Simple.\nAdding.\n"
        "[Tool call] Write\n  path: /w/app/a.py\n  contents: one = 1\ntwo = 2\n\n"
        "[Tool result] Write\n\nAdded.\n"
    )
    found = only(BY_NAME["cursor-transcripts"])
    assert [message.text for message in found.messages] == [
        "Add it",
        "Simple.",
        "Adding.",
        "/w/app/a.py",
        "Added.",
        "Helped",
    ]
    assert (found.workspace, found.messages[3].edits[0].added) == ("/w/app", ["one = 1", "two = 2"])


def test_a_chat_that_the_table_of_headers_lacks_is_found_in_the_older_record():
    path = put(chat("c", HELLO))
    header = {"composerId": "c", "name": "Retries", "workspaceIdentifier": {"uri": "file:///w/app"}}
    put({"composer.composerHeaders": {"allComposers": [header]}}, "ItemTable")
    with closing(sqlite3.connect(path)) as cursor:
        cursor.execute("CREATE TABLE composerHeaders (composerId, workspaceId, value)")
    assert (only().title, only().workspace) == ("Retries", "/w/app")
