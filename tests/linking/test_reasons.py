"""Which passages are quoted as the reason for an edit."""

from cursor_chat_history.linker.reasons.rank import Ranking
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.reasons.turns import SpokenMessage

EDIT = ("tool", "")
CODE = "cache = LRUCache(maxsize=256, ttl=session_timeout)"


def reasons(*messages, code=CODE, path="src/sessions.py"):
    """Each message is a role and a text, and perhaps the tool that it came through."""
    said = [
        SpokenMessage(
            number, "tool" if role == "plan" else role, "".join(tool) or None, None, role == "plan", text
        )
        for number, (role, text, *tool) in enumerate(messages, start=1)
    ]
    return Ranking(said, Subject(path, (code,), message_number=messages.index(EDIT) + 1, added=code)).reasons(
        3
    )


def texts(*messages, **options):
    return [reason.text for reason in reasons(*messages, **options)]


def test_the_problem_and_the_diagnosis_are_quoted_and_the_chatter_is_not():
    problem = "Logging in takes four seconds once a few hundred people are online."
    diagnosis = "Every request reads the session from disk again, because nothing caches it."
    found = reasons(
        ("user", problem),
        ("assistant", "OK"),
        ("assistant", f"## Findings\n\n{diagnosis}"),
        ("assistant", "Now write the cache:"),
        EDIT,
        ("assistant", "All clean. Want me to commit?"),
    )
    assert {(r.text, r.speaker, r.message_number) for r in found} == {
        (problem, "user", 1),
        (diagnosis, "assistant", 3),
    }


def test_a_yes_stands_for_the_proposal_that_it_approved():
    proposal = "I would keep sessions in a small cache with a timeout, so that a restart loses nothing."
    found = texts(("user", "Any ideas?"), ("assistant", proposal), ("user", "yes do it"), EDIT)
    assert found == [proposal]


def test_items_picked_by_number_are_quoted_and_the_others_never_are():
    review = """7. The session cache should be dropped, because its timeout hides stale data.
8. Sessions are read on each request, which is slow under load.
9. The logout handler leaks a file handle when the client goes away."""
    found = texts(("user", "Review"), ("assistant", review), ("user", "fix 8 and 9"), EDIT)
    assert found[0] == "Sessions are read on each request, which is slow under load."
    assert not any("dropped" in text for text in found)


def test_of_a_questions_options_only_the_chosen_one_is_quoted():
    question = """Where should sessions be kept?
- Redis: a shared session cache with a timeout, which needs another server
- In memory: simplest to run, but each worker has its own copy"""
    found = texts(("user", "Speed it up"), ("assistant", question, "Ask"), ("user", "In memory", "Ask"), EDIT)
    assert "In memory: simplest to run, but each worker has its own copy" in found
    assert not any("Redis" in text for text in found)


def test_a_refusal_comes_before_the_proposal_that_it_refused():
    refusal = "No, we cannot run Redis on the customers' machines. Keep it in the process."
    proposal = "A Redis cache for each session with a timeout would be the usual way to do this."
    assert texts(("user", "Ideas?"), ("assistant", proposal), ("user", refusal), EDIT)[0] == refusal


def test_the_part_of_a_plan_about_this_file_is_chosen():
    plan = """# Faster logins

## src/templates.py
Compile them once at start-up, since that takes a tenth of the time of each page.

## src/sessions.py
Hold the most recent ones in memory, since reading them takes most of the rest.
"""
    for handed_over in (("plan", plan), ("notice", f"Implement the following plan:\n\n{plan}")):
        first = reasons(handed_over, EDIT)[0]
        assert (first.speaker, first.text[:20]) == ("plan", "Hold the most recent")


def test_a_notice_that_is_no_plan_and_a_chat_with_nothing_to_say_give_no_reason():
    summary = ("notice", "The user wanted a session cache with a timeout because logins were slow.")
    assert texts(summary, ("user", "go on"), ("assistant", "Let me edit the file."), EDIT) == []


def test_an_agents_markdown_becomes_text_and_a_persons_words_stay_as_typed():
    typed = "Sessions in *.json and **/tmp are slow, see __init__ for the cache."
    said = "- **The cause**: `load(**kw)` in __init__ rereads [each one](http://x.y), but 2 * 3 caches."
    assert texts(("user", typed), EDIT) == [typed]
    assert texts(("assistant", said), EDIT) == [
        "The cause: `load(**kw)` in __init__ rereads each one, but 2 * 3 caches."
    ]


def test_a_long_paragraph_is_cut_between_sentences_and_kept_whole_for_those_who_ask():
    filler = "The weather in the office was discussed at some length that day. " * 6
    point = (
        "The session cache needs a timeout, e.g. an hour, because stale logins would otherwise stay valid."
    )
    (reason,) = reasons(("assistant", f"{filler}{point} {filler}".strip()), EDIT)
    assert (point in reason.text, reason.text.endswith("."), len(reason.text) <= 340) == (True, True, True)
    assert reason.to_json(uncut=True)["text"] == f"{filler}{point} {filler}".strip()


def test_words_in_other_scripts_are_reasons_too():
    for problem in (
        "Вход занимает четыре секунды, когда много людей.",
        "登录需要四秒钟，因为每次都读取会话。",
    ):
        assert texts(("user", problem), ("assistant", "OK"), EDIT) == [problem]


def test_a_pasted_listing_is_no_reason_but_the_words_beside_it_are():
    problem = "The session cache forgets everybody after one request."
    listing = "41 | cache = LRUCache(maxsize=256); 42 | expect(cache.get([session])).toBe({ ttl: timeout });"
    assert texts(("user", f"{problem}\n\n{listing}"), EDIT) == [problem]


def test_the_path_that_comes_with_a_plan_is_no_part_of_it():
    aim = "Sessions are cached so that logging in does not read the disk."
    tail = "If you need details of the session cache, read the full transcript at: /home/dev/1.jsonl"
    assert texts(("notice", f"Implement the following plan:\n\n# Cache\n\n{aim}\n\n{tail}"), EDIT) == [aim]
