"""A `user` message is what the person said. What stands in their place is a notice."""

import pytest

from support import short_histories as agent
from support.agent_histories import antigravity_prompt, save
from support.cursor_chats import user
from support.short_histories import messages_from, row, said

BUILD = (
    "Round the totals\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit the "
    "plan file itself.\n\nTo-do's from the plan have already been created. "
    "Don't stop until you have completed all the to-dos."
)
MODE_NOTICE = (
    "<mode_notice>The user switched from plan mode to act mode before sending this message.</mode_notice>"
)
GO_ON = "The user approved switching to act mode. Continue with the approved plan now."


def query(text):
    return f"<user_query>\n{text}\n</user_query>"


def windsurf(home, text):
    step = {"type": "user_input", "status": "done", "user_input": {"user_response": text}}
    save(home / ".windsurf/transcripts/c.jsonl", [step, {"type": "checkpoint", "status": "done"}])
    return messages_from("windsurf")


TYPING = {
    "cursor-editor": lambda home, text: agent.cursor_editor(user(text)),
    "cursor-transcripts": lambda home, text: agent.cursor_transcript(query(text)),
    "cursor-cli": lambda home, text: agent.cursor_cli({"role": "user", "content": query(text)}),
    "cline": lambda home, text: agent.cline_session({"role": "user", "content": text}),
    "roo-tasks": lambda home, text: agent.task(row("say", "text", text)),
    "copilot-cli": lambda home, text: agent.copilot_events(("user.message", {"content": text})),
    "copilot-vscode": lambda home, text: agent.copilot_requests({"message": {"text": text}}),
    "gemini-cli": lambda home, text: agent.gemini({"type": "user", "content": text}),
    "opencode": lambda home, text: agent.opencode(({"role": "user"}, [{"type": "text", "text": text}])),
    "antigravity": lambda home, text: agent.antigravity(antigravity_prompt(text)),
    "windsurf": windsurf,
}


@pytest.mark.parametrize("reader", TYPING)
@pytest.mark.parametrize(
    ("role", "text"),
    [("notice", "/compact keep the API"), ("user", "/review the cart"), ("user", "/model/cart.py is wrong")],
)
def test_only_a_command_that_looks_after_the_session_is_a_notice(home, reader, role, text):
    assert said(TYPING[reader](home, text)) == [(role, text)]


IMAGES = {
    "cursor-editor": lambda: agent.cursor_editor(user("", images=[{"uuid": "1"}])),
    "cursor-transcripts": lambda: agent.cursor_transcript(f"<image_files>a.png</image_files>{query('')}"),
    "cursor-cli": lambda: agent.cursor_cli({"role": "user", "content": [{"type": "image"}]}),
    "cline": lambda: agent.cline_session({"role": "user", "content": [{"type": "image"}]}),
    "roo-tasks": lambda: agent.task(row("say", "text", images=["data:image/png;base64,AA"])),
    "copilot-cli": lambda: agent.copilot_events(("user.message", {"attachments": [{"path": "/w/a.PNG"}]})),
    "copilot-vscode": lambda: agent.copilot_requests({"variableData": {"variables": [{"kind": "image"}]}}),
    "gemini-cli": lambda: agent.gemini(
        {"type": "user", "content": [{"inlineData": {"mimeType": "image/png"}}]}
    ),
    "opencode": lambda: agent.opencode(({"role": "user"}, [{"type": "file", "mime": "image/png"}])),
    "antigravity": lambda: agent.antigravity(antigravity_prompt("", "The user has uploaded 1 image(s):")),
}


@pytest.mark.parametrize("reader", IMAGES)
def test_a_prompt_that_is_only_an_image_is_kept(reader):
    assert said(IMAGES[reader]()) == [("user", "[image]")]


@pytest.mark.parametrize("reader", ["cursor-editor", "cursor-transcripts", "cursor-cli"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BUILD, ("notice", BUILD)),
        (f"{BUILD}\n\nBut keep the old API.", ("user", "But keep the old API.")),
        (
            "Implement the plan as specified in PLAN.md",
            ("user", "Implement the plan as specified in PLAN.md"),
        ),
        ("[Previous conversation summary]: Totals", ("notice", "[Previous conversation summary]: Totals")),
    ],
)
def test_cursors_own_prompts_are_notices(home, reader, text, expected):
    assert said(TYPING[reader](home, text)) == [expected]


def test_the_brief_of_a_cursor_subagent_whose_parent_is_gone_is_a_notice():
    in_editor = agent.cursor_editor(user("Count"), subagentInfo={"parentComposerId": "gone"})
    in_cli = agent.cursor_cli({"role": "user", "content": "Count"}, subagentInfo={"parentAgentId": "gone"})
    assert said(in_editor) == said(in_cli) == [("notice", "Count")]


def test_clines_notice_of_a_mode_is_cut_from_a_prompt_and_kept_with_its_fixed_one():
    messages = agent.cline_session(
        {"role": "user", "content": f'<user_input mode="act">{MODE_NOTICE}\nUse decimals</user_input>'},
        {"role": "user", "content": f'<user_input mode="act">{MODE_NOTICE}\n{GO_ON}</user_input>'},
        {"role": "user", "content": "Context summary: totals", "metadata": {"displayRole": "system"}},
    )
    assert said(messages) == [
        ("user", "Use decimals"),
        ("notice", f"{MODE_NOTICE}\n{GO_ON}"),
        ("notice", "Context summary: totals"),
    ]


def test_what_roos_tasks_tell_each_other_and_its_summaries_are_notices():
    messages = agent.task(
        row("say", "text", "Write the tests"),
        row("say", "subtask_result", "Wrote three"),
        row("say", "condense_context", contextCondense={"summary": "So far"}),
        row("say", "user_feedback", "One more"),
        parentTaskId="parent",
    )
    assert [message.role for message in messages] == ["notice", "notice", "notice", "user"]


def test_copilot_tells_a_prompt_typed_in_mid_turn_from_those_that_it_sent():
    messages = agent.copilot_events(
        ("user.message", {"content": "Use decimals", "delivery": "steering"}),
        ("user.message", {"content": "How to read a PDF", "source": "skill-pdf"}),
        ("user.message", {"content": "Go on", "isAutopilotContinuation": True}),
        ("user.message", {"content": "Write the tests"}, "helper"),
        ("model.turn_started", {}),
        ("session.compaction_complete", {"summaryContent": "So far"}),
    )
    assert [message.role for message in messages] == ["user", "notice", "notice", "notice", "notice"]


def test_what_a_button_or_a_terminal_sends_in_vs_code_is_a_notice():
    messages = agent.copilot_requests(
        {"message": {"text": '@agent Continue: "Continue to iterate?"'}, "confirmation": "Continue"},
        {"message": {"text": "The command has ended"}, "isSystemInitiated": True},
        {"message": {"text": "Start implementation"}},
    )
    assert [message.role for message in messages] == ["notice"] * 3


def test_geminis_context_is_cut_from_a_prompt_and_its_own_prompts_are_notices():
    image_read = [{"functionResponse": {"name": "read_file"}}, {"inlineData": {"mimeType": "image/png"}}]
    messages = agent.gemini(
        {"type": "user", "content": "<session_context>Today is Monday</session_context>"},
        {"type": "user", "content": "<hook_context>Earlier work</hook_context>"},
        {"type": "user", "content": "<hook_context>Earlier work</hook_context>\n\nRound them"},
        {"type": "user", "content": image_read},
        {"type": "user", "content": "Please continue.", "displayContent": "Round them"},
        {
            "type": "user",
            "content": "User steering update:\n<user_input>\nUse decimals\n</user_input>\nInternal",
        },
    )
    assert said(messages) == [("user", "Round them"), ("notice", "Round them"), ("user", "Use decimals")]


def test_each_of_geminis_compressions_leaves_one_notice_and_no_copies():
    def compression(summary, copy, removed):
        return [
            {"type": "user", "content": summary},
            {"type": "gemini", "content": "Got it. Thanks for the additional context!"},
            {"type": "user", "content": copy},
            {"$patch": {"removeIds": removed}},
        ]

    messages = agent.gemini(
        {"type": "user", "content": "One"},
        *compression("<state_snapshot>First</state_snapshot>", "One", ["0"]),
        {"type": "user", "content": "Two"},
        *compression("Second", "Two", ["1", "2", "3", "5"]),
    )
    assert said(messages) == [
        ("user", "One"),
        ("notice", "<state_snapshot>First</state_snapshot>"),
        ("user", "Two"),
        ("notice", "Second"),
    ]


def test_opencodes_summaries_and_own_prompts_are_notices():
    messages = agent.opencode(
        ({"role": "user", "summary": {"diffs": []}}, [{"type": "compaction"}]),
        ({"role": "assistant", "summary": True}, [{"type": "text", "text": "So far"}]),
        ({"role": "user"}, [{"type": "text", "text": "Execute the plan", "synthetic": True}]),
        ({"role": "user"}, [{"type": "text", "text": "Pruned 3 calls", "ignored": True}]),
    )
    assert said(messages) == [
        ("notice", "So far"),
        ("notice", "Execute the plan"),
        ("notice", "Pruned 3 calls"),
    ]


def test_antigravitys_approval_of_a_plan_and_its_summaries_are_notices():
    approval = "Comments on artifact URI: file:///plan.md\n\nThe user has approved this document."
    prompt = antigravity_prompt("")
    messages = agent.antigravity(
        prompt | {"content": f"{approval}\n\n{prompt['content']}"},
        {"type": "CONVERSATION_HISTORY", "source": "SYSTEM"},
        {"type": "CHECKPOINT", "source": "SYSTEM", "content": "So far"},
    )
    assert said(messages) == [("notice", approval), ("notice", "So far")]
