"""Who said what in a Claude Code transcript."""

import pytest

from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.store import Tokens
from support.claude_chats import ClaudeChat, after

(READER,) = (reader for reader in READERS if reader.name == "claude-code")
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
QUESTIONS = [
    {
        "question": "How to round?",
        "options": [{"label": "Up", "description": "Always up"}, {"label": "Down"}],
    },
    {"question": "Where?", "options": []},
]


def run(point=None):
    (job,) = READER.jobs(list(READER.files(Report())), Report())
    return job.run(point)


def said():
    return [(message.role, message.text) for message in run().transcript.messages if message.role != "tool"]


@pytest.fixture
def chat(home):
    return ClaudeChat(home)


@pytest.mark.parametrize(
    "text",
    [
        "/clear",
        "/compact keep the schema",
        '<teammate-message id="a">Done</teammate-message>\n<teammate-message>Idle</teammate-message>',
        "<agent-notification>\n<agent-id>a1</agent-id>\n</agent-notification>",
        "This session is being continued from a previous conversation that ran out of context.",
    ],
)
def test_what_a_program_put_in_the_users_place_is_a_notice_with_the_same_text(chat, text):
    chat.prompt(text)
    assert said() == [("notice", text)]


@pytest.mark.parametrize(
    "text",
    [
        "/review 12",
        "/config/app.yml is wrong",
        "Implement the following plan:\n1. Round\n2. Test",
        "<context>We sell shoes</context>\nAdd sizes",
        "<error_log>boom</error_log>",
        "<system_instruction> is never closed. Why?",
        "Why do we send <system_instruction>this</system_instruction>",
    ],
)
def test_a_persons_own_commands_and_tags_stay_theirs(chat, text):
    chat.prompt(text)
    assert said() == [("user", text)]


def test_a_wrappers_blocks_are_cut_off_both_ends_of_a_prompt(chat):
    before = "<system_instruction>\nWork here.\n</system_instruction>\n<Hook-Context id='1'>x</Hook-Context>"
    chat.prompt(f"{before}\n\nRound each line\n\n<system-instruction>Name the branch</system-instruction>")
    assert said() == [("user", "Round each line")]


def test_a_summary_and_another_sessions_message_are_notices(chat):
    chat.record("user", "Continued.\nSummary:\nWe rounded.", isCompactSummary=True)
    chat.record("user", "Rebase first", origin={"kind": "peer"})
    assert said() == [("notice", "We rounded."), ("notice", "Rebase first")]


def test_a_subagents_brief_is_a_notice_but_a_refusal_there_is_the_persons(chat):
    helper = ClaudeChat(chat.cwd, chat.prompt("Go").session, after(minutes=1), "helper")
    helper.prompt("Clean up").shell("rm -r a", f"{REFUSED}Keep it", failed=True)
    assert said() == [("user", "Go"), ("notice", "Clean up"), ("user", "Keep it")]


@pytest.mark.parametrize("origin", [None, {"kind": "auto-continuation"}])
def test_the_prompt_after_a_plan_is_a_notice_and_the_words_added_to_it_are_the_persons(chat, origin):
    text = (
        "Implement the following plan:\n\n# Round\n\nIf you need specific details from before exiting plan "
        "mode, read the full transcript at: /t.jsonl\n\nUser feedback on this plan: No new files"
    )
    chat.record("user", text, origin=origin, planContent="# Round")
    assert said() == [("notice", text), ("user", "No new files")]


def test_plans_are_kept_whole_with_the_reason_for_turning_one_down(chat):
    chat.tool("ExitPlanMode", {"plan": "# One\n\nAll of it"}, f"{REFUSED}Simpler, please", failed=True)
    chat.tool("ExitPlanMode", {}, toolUseResult={"plan": "# Two"})
    assert [(m.role, m.tool, m.tool_kind, m.text) for m in run().transcript.messages] == [
        ("tool", "ExitPlanMode", "plan", "# One\n\nAll of it"),
        ("user", "ExitPlanMode", None, "Simpler, please"),
        ("tool", "ExitPlanMode", "plan", "# Two"),
    ]


def test_a_command_that_prints_a_refusal_is_not_the_person(chat):
    chat.shell("cat log", f"{REFUSED}No").shell("cat log x", f"Exit code 1\n{REFUSED}No", failed=True)
    assert said() == []


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (
            {
                "toolUseResult": {
                    "answers": {"How to round?": "Up", "Where?": "The cart"},
                    "annotations": {"How to round?": {"notes": "Auditors insist"}},
                }
            },
            "Up\nAuditors insist\nThe cart",
        ),
        ({"result": 'User has answered your questions: "How?"="Up", "Where?"="Here". Go on.'}, "Up\nHere"),
        (
            {
                "result": f'{REFUSED}The user wants to clarify these questions.\n- "How?"\n  Answer: Up',
                "failed": True,
            },
            "Up",
        ),
    ],
)
def test_a_question_and_its_answer_are_both_kept(chat, result, expected):
    chat.tool("AskUserQuestion", {"questions": QUESTIONS}, **result)
    assert said() == [("assistant", "How to round?\n- Up: Always up\n- Down\n\nWhere?"), ("user", expected)]
    assert {message.tool for message in run().transcript.messages} == {"AskUserQuestion"}


def test_a_prompt_that_is_only_an_image_is_a_prompt(chat):
    image = {"type": "image", "source": {"type": "base64", "data": "AA=="}}
    chat.prompt([image]).prompt([image, {"type": "text", "text": "And this"}])
    assert said() == [("user", "[image]"), ("user", "And this")]


def test_each_prompt_typed_in_mid_turn_comes_once(chat):
    chat.prompt("Go").queue("enqueue", "Only queued").queue("remove")
    chat.queue("enqueue", "Taken back").queue("popAll", "Taken back")
    chat.queue("enqueue", "<task-notification>x</task-notification>").queue("remove")
    chat.queue("enqueue", "Attached after").queue("remove", "Attached after").mid_turn("Attached after")
    chat.queue("enqueue", "Attached before").mid_turn("Attached before").queue("remove")
    chat.queue("enqueue", "From a peer").queue("remove").mid_turn("From a peer", origin={"kind": "peer"})
    chat.queue("enqueue", "Next turn").queue("dequeue").prompt("Next turn").queue("remove")
    assert said() == [
        ("user", "Go"),
        ("user", "Only queued"),
        ("user", "Attached after"),
        ("user", "Attached before"),
        ("notice", "From a peer"),
        ("user", "Next turn"),
    ]


def test_a_subagents_start_in_the_queue_is_not_the_users_words(chat):
    start = '{"task_id":"a61d","description":"Explore the build","task_type":"local_agent"}'
    chat.prompt("Go").queue("enqueue", start).queue("remove")
    assert said() == [("user", "Go"), ("notice", start)]


def test_a_rewind_takes_back_the_notices_and_queued_prompts_of_its_turn(chat):
    start = chat.prompt("First").finish("Done").last
    chat.prompt("Second").queue("enqueue", "Also").queue("remove").prompt("/model opus")
    chat.last = start
    chat.prompt("Instead")
    assert [m.text for m in run().transcript.messages if m.undone] == ["Second", "Also", "/model opus"]


def test_a_reading_resumes_from_the_persons_prompt_and_not_from_a_notice(chat):
    chat.prompt("First").finish("Done").prompt("Second").prompt("/cost")
    point = run().resume_point
    chat.prompt("<teammate-message>Idle</teammate-message>")
    end = run(run(point).resume_point).transcript
    assert end.continues
    assert [message.role for message in end.messages] == ["user", "notice", "notice"]


def test_tokens_count_once_for_a_call_of_the_model(chat):
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 40, "cache_read_input_tokens": 500}
    for call, text, output in (("a", "", 1), ("a", "One", 1), ("a", "Two", 9), ("b", "Three", 2)):
        body = {"id": call, "content": text, "usage": usage | {"output_tokens": output}}
        chat.record("assistant", text, message=body)
    assert [m.tokens for m in run().transcript.messages] == [Tokens(43, 9, 500), None, Tokens(43, 2, 500)]


@pytest.mark.parametrize(
    "surprise", [{"cwd": 7}, {"gitBranch": ["main"]}, {"isMeta": 0}, {"isSidechain": ""}]
)
def test_a_field_of_the_wrong_type_does_not_cost_the_record(chat, surprise):
    chat.record("user", "Round it", **surprise)
    assert said() == [("user", "Round it")]
    assert not run().skipped
