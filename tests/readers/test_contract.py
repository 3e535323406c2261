"""A job, and its resume point, can be handed to another process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from cursor_chat_history.readers import READERS, Report
from support.agent_histories import WRITERS
from support.claude_chats import ClaudeChat

BY_NAME = {reader.name: reader for reader in READERS}


def jobs_of(reader):
    return list(reader.jobs(sorted(reader.files(Report())), Report()))


def in_any_order(outcome):
    outcome.transcript.other_projects = sorted(outcome.transcript.other_projects)
    return outcome


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_job_gives_the_same_in_a_new_process(home, name):
    WRITERS[name](home / "shop", "one")
    (job,) = jobs_of(BY_NAME[name])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        outcome = pool.submit(job.run).result()
    assert in_any_order(outcome) == in_any_order(job.run())


def test_a_point_from_one_process_is_resumed_in_another(home):
    reader = BY_NAME["claude-code"]
    chat = ClaudeChat(home).prompt("First").finish("Yes.").prompt("Second")
    point = jobs_of(reader)[0].run().resume_point
    chat.finish("No.")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        outcome = pool.submit(jobs_of(reader)[0].run, point).result()
    assert [message.text for message in outcome.transcript.messages] == ["Second", "No."]
    assert (outcome.transcript.continues, outcome.message_count) == (True, 4)
