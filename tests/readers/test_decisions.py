"""Plans, the agent's questions, the user's answers, and their reasons for rejecting a call."""

import json

import pytest

from support import short_histories as agent
from support.agent_histories import antigravity_call, antigravity_result
from support.cursor_chats import tool
from support.short_histories import copilot_call, cursor_cli_call, gemini_call, opencode_call, row, said

ROUNDING = "Round where?\n- Each line\n- The total"
CURRENCY = "Which currency?\n- Euro"
CHOICES = ["Each line", "The total"]
CURSOR_QUESTIONS = {
    "questions": [
        {
            "id": "where",
            "prompt": "Round where?",
            "options": [{"id": "a", "label": "Each line"}, {"id": "b", "label": "The total"}],
        },
        {"id": "unit", "prompt": "Which currency?", "options": [{"id": "a", "label": "Euro"}]},
    ]
}
QUESTIONS = {
    "questions": [
        {"question": "Round where?", "options": [{"label": label} for label in CHOICES]},
        {"question": "Which currency?", "options": [{"label": "Euro"}]},
    ]
}


def in_cursors_editor():
    answers = [{"questionId": "where", "selectedOptionIds": ["a"]}, {"questionId": "unit"}]
    typed = {"freeformTexts": {"unit": "Yen, for now"}}
    return agent.cursor_editor(
        tool("ask_question", CURSOR_QUESTIONS, {"answers": answers}, additionalData=typed)
    )


def in_cursors_cli():
    result = "User questions responses:\nQuestion where: Selected option(s) a\nQuestion unit: Yen, for now"
    return agent.cursor_cli(*cursor_cli_call("AskQuestion", CURSOR_QUESTIONS, result))


def in_vs_code():
    questions = [
        {"id": "where", "message": "Round where?", "options": [{"label": c, "value": c[0]} for c in CHOICES]},
        {"id": "unit", "title": "Which currency?", "options": [{"label": "Euro", "value": "E"}]},
    ]
    data = {"where": {"selectedValue": "E"}, "unit": {"freeformValue": "Yen, for now"}}
    return agent.copilot_requests(
        {"response": [{"kind": "questionCarousel", "questions": questions, "data": data}]}
    )


def in_gemini():
    answers = json.dumps({"answers": {"0": "Each line", "1": "Yen, for now"}})
    return agent.gemini(gemini_call("ask_user", QUESTIONS, answers))


def in_opencode():
    answers = [["Each line"], ["Yen, for now"]]
    return agent.opencode(opencode_call("question", QUESTIONS, metadata={"answers": answers}))


def in_antigravity():
    result = antigravity_result("A1: Each line\nA2: Yen, for now")
    return agent.antigravity(antigravity_call("ask_question", **QUESTIONS), result)


@pytest.mark.parametrize(
    "asking", [in_cursors_editor, in_cursors_cli, in_vs_code, in_gemini, in_opencode, in_antigravity]
)
def test_each_of_several_questions_is_followed_by_its_answer(asking):
    messages = asking()
    assert [(message.role, message.text) for message in messages] == [
        ("assistant", ROUNDING),
        ("user", "Each line"),
        ("assistant", CURRENCY),
        ("user", "Yen, for now"),
    ]
    assert all(message.tool and not message.tool_kind for message in messages)


def cline_call(name, arguments, result, **fields):
    return agent.cline_session(
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": name, "input": arguments}]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": result, **fields}],
        },
    )


def in_copilots_cli():
    arguments = {"question": "Round where?", "choices": CHOICES}
    return agent.copilot_events(*copilot_call("ask_user", arguments, "User selected: Each line"))


def in_clines_sessions():
    return cline_call("ask_question", {"question": "Round where?", "options": CHOICES}, "Each line")


def picked_in_clines_tasks():
    asked = {"question": "Round where?", "options": CHOICES, "selected": "Each line"}
    return agent.task(row("ask", "followup", asked), agent="cline")


def typed_in_roos_tasks():
    asked = {"question": "Round where?", "suggest": [{"answer": choice} for choice in CHOICES]}
    return agent.task(row("ask", "followup", asked), row("say", "user_feedback", "Each line"))


@pytest.mark.parametrize(
    "asking", [in_copilots_cli, in_clines_sessions, picked_in_clines_tasks, typed_in_roos_tasks]
)
def test_one_question_is_followed_by_its_answer(asking):
    question, answer = said(asking())
    assert question[:2] == ("assistant", ROUNDING)
    assert answer == ("user", "Each line", question[2])


def test_a_question_that_the_user_did_not_answer_has_no_answer():
    unanswered = "User questions responses:\nQuestion where: No answer provided"
    by_itself = {"kind": "questionCarousel", "questions": [{"id": "q", "title": "Go?"}], "data": {"q": "Yes"}}
    messages = [
        *agent.cursor_transcript(("AskQuestion", CURSOR_QUESTIONS)),
        *agent.cursor_cli(*cursor_cli_call("AskQuestion", CURSOR_QUESTIONS, unanswered)),
        *agent.gemini(
            gemini_call("ask_user", QUESTIONS, "User dismissed ask_user dialog without answering.")
        ),
        *agent.copilot_events(*copilot_call("ask_user", {"question": "Go?"}, "The user is not available")),
        *agent.copilot_requests({"response": [by_itself | {"autoReply": True}]}),
    ]
    assert [message.role for message in messages] == ["assistant"] * 8


def test_the_users_reason_for_rejecting_a_call_is_theirs():
    in_cline = "Denied. The user provided the following feedback:\n<feedback>\nNo\n</feedback>"
    in_opencode = (
        "The user rejected permission to use this specific tool call with the following feedback: No"
    )
    denied = {"toolCallId": "1", "result": {"kind": "denied-interactively-by-user", "feedback": "No"}}
    endings = [
        cline_call("run_commands", {"commands": ["rm a"]}, json.dumps({"error": in_cline}), is_error=True),
        agent.task(row("ask", "command", "rm a"), row("say", "user_feedback", "No")),
        agent.opencode(opencode_call("bash", {"command": "rm a"}, status="error", error=in_opencode)),
        agent.copilot_events(copilot_call("bash", {"command": "rm a"})[0], ("permission.completed", denied)),
    ]
    for call, reason in map(said, endings):
        assert reason == ("user", "No", call[2])


def test_what_is_typed_in_a_task_after_a_call_that_went_through_is_a_plain_prompt():
    messages = agent.task(
        row("ask", "tool", {"tool": "appliedDiff", "path": "a.py"}, isAnswered=True),
        row("say", "user_feedback", "Also b.py"),
        row("ask", "command", "make"),
        row("ask", "resume_task"),
        row("say", "user_feedback", "Go on"),
    )
    assert [message for message in said(messages) if message[0] == "user"] == [
        ("user", "Also b.py"),
        ("user", "Go on"),
    ]


DRAFT = "# Plan\n\nRound the total.\nTest it."
PLAN = "# Plan\n\nRound each line.\nTest it."
CHANGE = ("Round the total.", "Round each line.")


def plans(messages):
    return [message.text for message in messages if message.tool_kind == "plan"]


def test_cursors_plan_is_whole_in_each_of_its_stores():
    arguments = {"name": "Rounding", "overview": "Round", "plan": PLAN}
    assert plans(agent.cursor_editor(tool("create_plan", arguments, {"rejected": {}}))) == [PLAN]
    assert plans(agent.cursor_transcript(("CreatePlan", arguments))) == [PLAN]
    assert plans(agent.cursor_cli(*cursor_cli_call("CreatePlan", arguments, "Created"))) == [PLAN]


def test_geminis_plan_is_its_file_as_it_was_each_time_that_the_user_was_asked():
    path = "/home/u/.gemini/tmp/w/plans/rounding.md"
    messages = agent.gemini(
        gemini_call("write_file", {"file_path": path, "content": DRAFT}),
        gemini_call("exit_plan_mode", {"plan_filename": "rounding.md"}, resultDisplay="Feedback: Each line"),
        gemini_call("replace", {"file_path": path, "old_string": CHANGE[0], "new_string": CHANGE[1]}),
        gemini_call(
            "exit_plan_mode", {"plan_filename": "rounding.md"}, resultDisplay=f"Plan approved: {path}"
        ),
    )
    assert [(m.text, m.failed) for m in messages if m.tool == "exit_plan_mode"] == [
        (DRAFT, True),
        ("Each line", False),
        (PLAN, False),
    ]


def test_the_plans_of_copilot_and_opencode_are_the_files_that_they_wrote():
    path = "/w/.opencode/plans/plan.md"
    in_copilot = agent.copilot_events(
        *copilot_call("exit_plan_mode", {"summary": "No file yet"}),
        *copilot_call("create", {"path": path, "file_text": DRAFT}),
        *copilot_call("edit", {"path": path, "old_str": CHANGE[0], "new_str": CHANGE[1]}),
        *copilot_call("exit_plan_mode", {"summary": "Round"}),
    )
    in_opencode = agent.opencode(
        opencode_call("write", {"filePath": path, "content": PLAN}),
        opencode_call("write", {"filePath": "/w/README.md", "content": "Shop"}),
        opencode_call("plan_exit", {}),
    )
    assert (plans(in_copilot), plans(in_opencode)) == (["No file yet", PLAN], [PLAN])


def test_antigravitys_documents_are_plans_or_notes_and_never_edits():
    folder = "/home/u/.gemini/antigravity/brain/c"
    messages = agent.antigravity(
        antigravity_call("write_to_file", TargetFile=f"{folder}/implementation_plan.md", CodeContent=PLAN),
        antigravity_result(),
        antigravity_call("write_to_file", TargetFile=f"{folder}/task.md", CodeContent="- [ ] Round"),
        antigravity_result(),
    )
    assert (plans(messages), agent.edits(messages)) == ([PLAN], [])
