"""Codex's rollouts: who spoke, calls inside `exec`, copies and tokens."""

import json

import pytest

from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.store import CommitClaim, Tokens
from support.reading import read_all
from support.store_files import sql
from support.syncing import sync

(READER,) = (reader for reader in READERS if reader.name == "codex")


@pytest.fixture
def rollout(home):
    """Gives a function that writes a thread's lines, and returns the messages read from them."""

    def write(*lines, thread="one", **meta):
        path = home / f".codex/sessions/2026/01/02/rollout-{thread}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [("session_meta", {"id": thread, "cwd": "/w", **meta}), *lines]
        records = [
            {"timestamp": "2026-01-02T10:00:00Z", "ordinal": ordinal, "type": kind, "payload": payload}
            for ordinal, (kind, payload) in enumerate(lines)
        ]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        transcripts, report = read_all(READER)
        assert not report.skipped
        transcript = transcripts.get(f"codex:{thread}")
        return transcript.messages if transcript else []

    return write


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def item(kind, **fields):
    return "response_item", {"type": kind, **fields}


def completed(kind, **fields):
    return event("item_completed", item={"type": kind, **fields})


def asked(text, **fields):
    return event("user_message", message=text, **fields)


def replied(text):
    return event("agent_message", message=text)


def script(source):
    return item("custom_tool_call", name="exec", call_id="s", input=source)


def script_ended(status, *printed):
    parts = [{"text": text} for text in (f"Script {status}\nWall time 0.1 seconds\nOutput:\n", *printed)]
    return item("custom_tool_call_output", call_id="s", output=parts)


def counted(total, last):
    usage = {"input_tokens": last, "cached_input_tokens": 10, "output_tokens": 1}
    return event(
        "token_count", info={"total_token_usage": {"input_tokens": total}, "last_token_usage": usage}
    )


def said(messages):
    return [(message.role, message.text) for message in messages]


def test_a_plan_is_kept_whole_and_the_fixed_prompts_after_it_are_notices(rollout):
    again = "PLEASE IMPLEMENT THIS PLAN:\n# Round"
    messages = rollout(
        completed("Plan", text="# Round"),
        item("message", role="assistant", content="<proposed_plan># Round</proposed_plan>"),
        asked("Implement the plan."),
        item("message", role="user", content="Implement the plan."),
        asked(again),
    )
    assert said(messages) == [("tool", "# Round"), ("notice", "Implement the plan."), ("notice", again)]
    assert messages[0].tool_kind == "plan"


def test_summaries_and_agents_messages_are_notices(rollout):
    summary = "Another language model started to solve this problem and so on:\nWe rounded."
    messages = rollout(("compacted", {"message": summary}), item("agent_message", content=[{"text": "Done"}]))
    assert said(messages) == [("notice", "We rounded."), ("notice", "Done")]


def test_the_prompt_of_a_review_that_codex_started_is_a_notice(rollout):
    assert said(rollout(asked("Review it"), source={"subagent": "review"})) == [("notice", "Review it")]


def test_a_prompt_that_is_only_an_image_is_a_prompt(rollout):
    messages = rollout(
        asked("", local_images=["a.png"]), completed("UserMessage", content=[{"type": "image"}])
    )
    assert said(messages) == [("user", "[image]")] * 2


def test_a_question_and_its_answer_are_kept_but_a_secret_is_not(rollout):
    questions = [
        {"id": "how", "question": "How?", "options": [{"label": "Up", "description": "Always"}]},
        {"id": "key", "question": "Key?", "isSecret": True},
    ]
    answers = {"how": {"answers": ["Up", "user_note: Auditors insist"]}, "key": {"answers": ["hunter2"]}}
    messages = rollout(
        item("function_call", name="request_user_input", call_id="q", arguments={"questions": questions}),
        item("function_call_output", call_id="q", output=json.dumps({"answers": answers})),
    )
    assert said(messages) == [("assistant", "How?\n- Up: Always\n\nKey?"), ("user", "Up\nAuditors insist")]
    assert {message.tool for message in messages} == {"request_user_input"}


def test_a_rollback_counts_a_notices_turn_and_not_an_answer(rollout):
    messages = rollout(
        asked("Plan it"),
        asked("Implement the plan."),
        item("function_call", name="request_user_input", call_id="q", arguments="{}"),
        item("function_call_output", call_id="q", output=json.dumps({"answers": {"a": {"answers": ["Up"]}}})),
        event("thread_rolled_back", num_turns=1),
    )
    assert [message.undone for message in messages] == [False, True, True]


def test_a_command_inside_exec_comes_once_whether_or_not_an_event_tells_of_it(rollout):
    source = "const r = await tools.exec_command({cmd: 'ls \\'a b\\'', \"workdir\": `/w/src`}); text(r)"
    ended = script_ended("completed", json.dumps({"exit_code": 2, "output": "No such file"}))
    reported = completed("CommandExecution", command=["sh", "-c", "ls 'a b'"], cwd="/w/src", exit_code=2)
    for lines in ([ended], [reported, ended], [ended, reported]):
        messages = rollout(script(source), *lines)
        assert [(m.tool_kind, m.text, m.cwd, m.failed) for m in messages] == [
            ("shell", "ls 'a b'", "/w/src", True)
        ]


def test_a_commit_inside_exec_is_claimed_from_what_the_script_printed(rollout):
    source = 'text((await tools.exec_command({cmd: "git commit -am Round"})).output)'
    rollout(script(source), script_ended("completed", "[main 1a2b3c4] Round"))
    (job,) = READER.jobs(list(READER.files(Report())), Report())
    assert job.run().transcript.messages[0].commits == [CommitClaim("1a2b3c4", "Round")]


def test_a_command_that_a_script_only_quotes_or_computes_is_not_guessed_at(rollout):
    source = """text("tools.exec_command({cmd: 'rm a'})"); await tools.exec_command({cmd: "rm " + name})"""
    assert rollout(script(source), script_ended("completed")) == []


def test_a_patch_that_failed_inside_exec_is_shown_and_is_no_edit(rollout):
    patch = json.dumps("*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch")
    ended = script_ended("failed", "Script error:\napply_patch verification failed")
    (message,) = rollout(script(f"await tools.apply_patch({patch})"), ended)
    assert (message.text, message.failed, message.edits) == ("/w/a.py", True, ())


@pytest.mark.parametrize("failed", [False, True])
def test_an_mcp_servers_edit_comes_once_in_each_dialect(rollout, failed):
    call = {"server": "fs", "tool": "write_file", "arguments": {"path": "a.py", "content": "x"}}
    reply = {"content": [], "isError": failed}
    direct = item(
        "function_call", namespace="mcp__fs", name="write_file", call_id="m", arguments=call["arguments"]
    )
    for lines in (
        [script("…"), completed("McpToolCall", **call, result=reply), script_ended("completed")],
        [
            direct,
            event("mcp_tool_call_end", call_id="m", invocation=call, result={"Ok": reply}),
            item("function_call_output", call_id="m", output="[]"),
        ],
    ):
        (message,) = rollout(*lines)
        assert (message.tool, message.failed, bool(message.edits)) == (
            "mcp__fs__write_file",
            failed,
            not failed,
        )


def test_an_imported_chat_has_only_what_was_said_in_codex_afterwards(rollout):
    imported = [event("task_started", turn_id="external-import-turn-1"), asked("Why?"), replied("Because")]
    assert rollout(*imported) == []
    assert said(rollout(*imported, event("task_started", turn_id="t"), asked("Go on"))) == [("user", "Go on")]


def test_a_fork_from_before_turns_had_ids_gets_no_credit_for_its_copy(rollout):
    history = [asked("Round"), replied("Done"), counted(100, 100)]
    rollout(*history)
    messages = rollout(*history, asked("Test"), replied("Done"), thread="two", forked_from_id="one")
    assert [(message.text, message.tokens) for message in messages] == [("Test", None), ("Done", None)]


def test_a_subagent_whose_parent_is_gone_gets_no_credit_for_its_parents_history(rollout):
    messages = rollout(replied("Parent's"), replied("Mine"), subagent_history_start_ordinal=2)
    assert said(messages) == [("assistant", "Mine")]


def test_tokens_count_once_for_a_call_though_totals_repeat_and_start_from_a_parents(rollout):
    messages = rollout(
        asked("Go"),
        event("token_count", info=None),
        replied("One"),
        item("message", role="assistant", content="One"),
        counted(9100, 100),
        counted(9100, 100),
        replied("Two"),
        counted(9300, 200),
        counted(9600, 300),
    )
    assert [message.tokens for message in messages] == [None, Tokens(90, 1, 10), Tokens(480, 2, 20)]


@pytest.mark.parametrize("is_replayed", [True, False])
@pytest.mark.parametrize(("prompt", "saw_private"), [("Note <private>the deal</private>", 1), ("Note it", 0)])
def test_a_fork_has_seen_the_private_passage_of_its_original(
    rollout, store, is_replayed, prompt, saw_private
):
    history = [asked(prompt), replied("Noted")]
    rollout(*history)
    rollout(*(history if is_replayed else ()), asked("Go on"), thread="two", forked_from_id="one")
    sync(store)
    assert sql(store, "SELECT saw_private FROM messages WHERE text = 'Go on'") == [(saw_private,)]


def test_a_fork_names_the_project_that_its_original_was_opened_in(rollout):
    rollout(asked("Plan"), cwd="/client")
    assert rollout(asked("Go on"), thread="two", forked_from_id="one")[0].named_paths == ["/client"]


COMMENTED = """# Diff comments:

## User Comment 1
File: cart.py
Side: R
Lines: 2
Diff hunk:
```diff
+Comment: of the code
```
Comment:
The table is out of date.

Use the bank's.

## User Comment 2
File: cart.py
Pull request: https://example.com/pull/1
Comment:
A reviewer's words.

## Comment 3
File: tax.py
Comment:
Round here.

# Selected text:

total = 1

"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
@pytest.mark.parametrize("typed", ["See to these", ""])
def test_comments_on_a_diff_are_the_users_words(rollout, line_end, heading, typed):
    (message,) = rollout(asked(f"{COMMENTED}{heading}\n{typed}\n".replace("\n", line_end)))
    words = f"The table is out of date.\n\nUse the bank's.\n\nRound here.\n\n{typed}".strip()
    assert (message.role, message.text) == ("user", words)


@pytest.mark.parametrize(
    "text",
    [
        "Review the current code changes (staged, unstaged, and untracked files) "
        "and provide prioritized findings.",
        "Review the code changes against the base branch 'main'. Provide prioritized, actionable findings.",
        'Review the code changes introduced by commit 1a2b3c4 ("Tax"). '
        "Provide prioritized, actionable findings.",
        "## Code review guidelines:\nBe brief.\n## My request:\nPlease review my uncommitted changes",
    ],
)
def test_the_fixed_text_of_a_review_is_a_notice(rollout, text):
    assert [message.role for message in rollout(asked(text))] == ["notice"]


@pytest.mark.parametrize(
    "text", ["Review the code changes for races", "The cart is slow.\n\n## My request:\nCache the rates"]
)
def test_a_persons_own_review_or_heading_is_kept_whole(rollout, text):
    assert [(message.role, message.text) for message in rollout(asked(text))] == [("user", text)]
