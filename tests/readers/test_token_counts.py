"""Agents count tokens in different ways. Here 100 were new, 900 came from the cache and 30 were written."""

import pytest

from cursor_chat_history.store import Tokens
from support import short_histories as agent
from support.cursor_chats import reply
from support.short_histories import copilot_call, row

WITH_CACHE = {"inputTokens": 1000, "cacheReadTokens": 900, "cacheWriteTokens": 40, "outputTokens": 30}
TWO_PARTS = [{"type": "reasoning", "text": "Hm"}, {"type": "text", "text": "Done"}]


def gemini():
    tokens = {"input": 1000, "cached": 900, "output": 10, "thoughts": 20}
    record = {"id": "same", "type": "gemini", "content": "Done", "tokens": tokens}
    return agent.gemini(record, record | {"thoughts": [{"subject": "Hm"}]})


def opencode(output):
    tokens = {
        "total": 1030,
        "input": 60,
        "output": output,
        "reasoning": 20,
        "cache": {"read": 900, "write": 40},
    }
    return agent.opencode(({"role": "assistant", "tokens": tokens}, TWO_PARTS))


def task(**counts):
    request = {"tokensOut": 30, "cacheReads": 900, "cacheWrites": 40, **counts}
    return agent.task(
        row("say", "api_req_started", request), row("say", "reasoning", "Hm"), row("say", "text", "Done")
    )


def copilot():
    return agent.copilot_events(
        ("session.usage_record", {"usage": WITH_CACHE}),
        ("assistant.message", {"content": "", "outputTokens": 30}),
        ("assistant.message", {"content": "From a subagent"}, "helper"),
        *copilot_call("bash", {"command": "ls"}),
    )


COUNTING = {
    "gemini-cli": gemini,
    "opencode": lambda: opencode(output=10),
    "opencode with reasoning in its output": lambda: opencode(output=30),
    "cline": lambda: agent.cline_session({"role": "assistant", "content": "Done", "metrics": WITH_CACHE}),
    "cline-tasks": lambda: task(tokensIn=60),
    "roo-tasks": lambda: task(tokensIn=1000, apiProtocol="anthropic"),
    "copilot-cli": copilot,
    "antigravity": lambda: agent.antigravity(
        {
            "type": "PLANNER_RESPONSE",
            "content": "Done",
            "input_tokens": 100,
            "cache_read_tokens": 900,
            "output_tokens": 30,
        }
    ),
}


@pytest.mark.parametrize("name", COUNTING)
def test_a_call_is_counted_once_in_counts_that_do_not_overlap(name):
    counted = [(message.subagent, message.tokens) for message in COUNTING[name]() if message.tokens]
    assert counted == [(None, Tokens(input=100, output=30, cached=900))]


def test_editors_that_do_not_count_the_cache():
    in_cursor = agent.cursor_editor(
        reply("Looking", tokenCount={"inputTokens": 0, "outputTokens": 0}),
        reply("Done", tokenCount={"inputTokens": 1000, "outputTokens": 30}),
    )
    result = {"usage": {"promptTokens": 1000, "completionTokens": 30}}
    in_vs_code = agent.copilot_requests(
        {"message": {"text": "Go"}, "response": [{"value": "Done"}], "result": result}
    )
    for messages in (in_cursor, in_vs_code):
        assert [message.tokens for message in messages] == [None, Tokens(input=1000, output=30)]


@pytest.mark.parametrize("count", [-5, 10**30, "many", None])
def test_a_count_that_cannot_be_true_is_left_out(count):
    (message,) = agent.gemini({"type": "gemini", "content": "Done", "tokens": {"output": count}})
    assert message.tokens is None
