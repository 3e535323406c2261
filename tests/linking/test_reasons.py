"""Which passages are quoted as the reason for an edit."""

import json
from importlib.resources import files

import pytest

from cursor_chat_history.linker.reasons.model import Wording
from cursor_chat_history.linker.reasons.rank import Ranking
from cursor_chat_history.linker.reasons.signals import Signals
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.reasons.turns import SpokenMessage

EDIT = ("tool", "")
CODE = "cache = LRUCache(maxsize=256, ttl=session_timeout)"


def ranking(*messages, code=CODE, line=None, path="src/sessions.py"):
    """Each message is a role and a text, and perhaps the tool that it came through."""
    said = [
        SpokenMessage(
            number,
            "tool" if role == "plan" else role,
            "".join(tool) or None,
            None,
            role == "plan",
            text,
            is_edit=(role, text) == EDIT,
        )
        for number, (role, text, *tool) in enumerate(messages, start=1)
    ]
    around = tuple(code.split("\n"))
    return Ranking(said, Subject(path, (line or code,), around, None, 1, messages.index(EDIT) + 1, code))


def reasons(*messages, **options):
    return ranking(*messages, **options).reasons(3)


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


def test_the_weights_are_for_the_signals_that_are_measured():
    weights = json.loads(files("cursor_chat_history.linker.reasons").joinpath("weights.json").read_bytes())
    assert weights["inputs"] == [*Wording._fields, *Signals._fields]
    assert {len(row) for row in weights["hidden"]} == {1 + len(weights["inputs"])}


def test_a_cause_that_shares_no_word_with_the_code_is_quoted_after_a_short_prompt():
    cause = "The auditors sign in every morning, because their contract forbids a longer stay."
    assert texts(("user", "Shorter logins"), ("assistant", cause), EDIT)[0] == cause


def test_a_diagnosis_with_no_because_and_no_word_of_the_code_is_quoted():
    cause = "Binary floats hold 19.99 as slightly less than that, and chopping the fraction loses a cent."
    said = ("user", "Some totals are too low"), ("assistant", cause), EDIT
    assert cause in texts(*said, code="return Math.round(value * 100);", path="src/money.js")


def test_remarks_on_the_project_and_reports_of_tests_are_no_reason():
    remark = ("assistant", "The repository has two packages, and its build is run by a script in the root.")
    assert texts(("user", "continue"), remark, EDIT, ("assistant", "The tests pass. It is pushed.")) == []


@pytest.mark.parametrize(
    ("line", "opening"),
    [
        ("backup.compress = use_gzip(archive)", "Archives are"),
        ("backup.verify = checksum_file", "Set `verify`"),
    ],
)
def test_each_line_of_an_edit_gets_its_own_item(line, opening):
    code = "backup.compress = use_gzip(archive)\nbackup.verify = checksum_file"
    findings = """1. Archives are never compressed, because gzip is skipped, so the disk fills up.
2. Set `verify`, for the auditors."""
    said = ("user", "Review the backups"), ("assistant", findings), ("user", "OK"), EDIT
    assert texts(*said, code=code, line=line)[0].startswith(opening)


def test_a_guess_that_the_agent_corrected_is_neither_a_reason_nor_related():
    guess = "The session cache is too small, because its size is read as bytes, so every login misses it."
    finding = "My first guess was wrong. Sessions never expire, because the cache has no timeout."
    said = ("assistant", guess), ("assistant", "Let me measure that."), ("assistant", finding), EDIT
    assert [passage.text for passage in ranking(*said).passages() if "bytes" in passage.text] == []
    assert texts(*said)[0] == finding


def test_a_commits_wrapped_item_is_a_reason_for_its_own_line_only():
    body = """- Sort the report.
- Keep 256 sessions, because more
  will not fit on small machines.

Reviewed-by: the people who run the sessions"""
    message = CommitMessage("", "Tidy the server", body)
    code = "workers = count_processors()", "CAPACITY = 256"
    own, other = (Ranking([], Subject("a.py", (line,), code, message)).reasons(3) for line in reversed(code))
    assert [reason.to_json() for reason in own] == [
        {
            "text": "Keep 256 sessions, because more will not fit on small machines.",
            "speaker": "commit",
        }
    ]
    assert other == []


def test_a_fault_is_marked_as_from_before_the_change_and_comes_before_its_fix():
    fault = "The session cache has no timeout, so a stolen login never expires."
    fix = "Added a timeout to the session cache."
    found = reasons(("user", "Look at logins"), ("assistant", fault), EDIT, ("assistant", fix))
    assert [(reason.text, reason.before_change) for reason in found[:2]] == [(fault, True), (fix, None)]


def test_only_a_go_ahead_has_a_proposal_that_it_agreed_to():
    proposal = ("assistant", "I could add a cache for the sessions, with a timeout.")
    for prompt, expected in (
        ("go ahead", proposal[1]),
        ("address all 3 comments", proposal[1]),
        ("Rename the logging module", None),
        ("no", None),
    ):
        agreed = ranking(("user", "Ideas?"), proposal, ("user", prompt), EDIT).agreed_to()
        assert (agreed and agreed.text) == expected


def test_a_choice_whose_passages_have_all_gone_is_no_choice():
    ranked = ranking(("user", "Cache the sessions, because logins are slow."), EDIT)
    assert (ranked.chosen(["00000000"]), ranked.chosen([])) == (None, [])


def test_sentences_without_spaces_between_them_are_quoted_as_they_were_said():
    said = "不行。登录需要四秒钟，因为每次都读取会话。"
    assert texts(("user", said), EDIT) == [said]


def test_a_quote_ends_before_a_sentence_that_only_leads_in():
    cause = "Every request reads the session from disk again, because nothing caches it."
    assert texts(("assistant", f"{cause} Let me fix that:"), EDIT) == [cause]


NO_PLAIN_CHOICE = [
    "2 is intentional. Go ahead",
    "ok but 2 can wait",
    "2 is fine, fix the others",
    "fix these 3 problems",
    "fix the 3 issues",
    "all of them, start with 2",
    "2 onwards",
    "fix 1 and the last one",
    "go ahead, and add 2 tests",
    "2. That is by design",
    "no, 2 is meant to be so",
    "don't forget 3",
    "don't skip 3",
    "not sure about 3, but go on",
    "skip everything, except 3",
    "fix 1, then the others",
    "fix 1, 2 is intended",
    "you have 2 hours",
    "build 1. and 2. as you said",
    "leave these as they are:\n2\n3",
    "alles außer 2",
]


def offered(*messages, **options):
    return " ".join(passage.text for passage in ranking(*messages, **options).passages())


@pytest.mark.parametrize("answer", ["don't do 1", "not the first one", "skip 1, do 2", "all except 1"])
def test_an_item_that_the_user_ruled_out_is_never_quoted(answer):
    options = """1. Put the session cache in Redis, because every worker then sees the same timeout.
2. Keep it in the process, because a second server is more to run."""
    found = offered(("user", "Ideas?"), ("assistant", options), ("user", answer), EDIT)
    assert ("Redis" in found, "second server" in found) == (False, True)


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("fix 2", [2]),
        ("fix 1 through 3", [1, 2, 3]),
        ("do the first 2", [1, 2]),
        ("do the last 2", [1, 2, 3]),
        ("yes, all 3", [1, 2, 3]),
        ("all but 3", [1, 2]),
        ("all of them but the first one", [2, 3]),
        ("everything other than 2", [1, 3]),
        ("leave out 2", [1, 3]),
        ("dont do 2", [1, 3]),
        ("fix all but start with 2", [1, 2, 3]),
        ("fix all the issues, and add a test for 2", [1, 2, 3]),
        ("fix 2 and ignore the rest", [2]),
        ("option 2, for all pages", [2]),
        ("please don't fix all, only 2", [2]),
        ("fix them in PR #45", [1, 2, 3]),
        ("add a unit test and fix 2", [2]),
        ("can you fix issues 1, 3 please?", [1, 3]),
        ("go ahead with #2", [2]),
        ("Yes, 1 and 3", [1, 3]),
        ("go ahead, except 2", [1, 3]),
        ("fix 1 but not 2", [1]),
        ("skip 1, 3 and do the rest", [2]),
        *((answer, [1, 2, 3]) for answer in NO_PLAIN_CHOICE),
    ],
)
def test_an_answer_with_a_number_rules_out_only_the_items_that_it_means_to(answer, kept):
    findings = [
        "Sessions are read on each request, which is slow under load.",
        "The session cache has no timeout, so a stolen login never expires.",
        "The logout handler leaks a file handle when the client goes away.",
    ]
    review = "\n".join(f"{number}. {text}" for number, text in enumerate(findings, start=1))
    found = offered(("user", "Review"), ("assistant", review), ("user", answer), EDIT)
    assert [number for number, text in enumerate(findings, start=1) if text in found] == kept


SETTINGS = """1. Invoices are a cent off, because the total is never rounded.
2. Stolen cookies work for ever, because session_ttl is unset.
3. Mail is lost when the relay is down, because retry_count is zero."""


@pytest.mark.parametrize("answer", [*NO_PLAIN_CHOICE, "fix 1", "1, and whatever loses mail"])
def test_the_item_that_names_the_line_is_its_reason_unless_it_was_ruled_out(answer):
    said = ("user", "Review"), ("assistant", SETTINGS), ("user", answer), EDIT
    ranked = ranking(*said, code="retry_count = 3", path="src/mail.py")
    assert ranked.reasons(3)[0].text.startswith("Mail is lost")
    assert (ranked.agreed_to() or ranked.reasons(3)[0]).text.startswith("Mail is lost")


@pytest.mark.parametrize(
    ("answer", "code"), [("skip 3", "retry_count = 3"), ("fix 1", "retry_count = session_ttl // 60")]
)
def test_a_name_does_not_bring_back_an_item_that_was_ruled_out_or_is_one_of_several(answer, code):
    said = ("user", "Review"), ("assistant", SETTINGS), ("user", answer), EDIT
    assert "Mail is lost" not in offered(*said, code=code)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("2", "shared_store = None"),
        ("2 is better, for all of them", "shared_store = None"),
        ("1 is too much to run, go with 2", "shared_store = None"),
        ("1 is too much to run", "local_cache = {}"),
        ("2 sounds right to me", "local_cache = {}"),
    ],
)
def test_of_alternatives_only_the_one_that_was_taken_is_quoted(answer, code):
    options = """There are two ways to do it:

1. Put the sessions in Redis as `shared_store`, because every worker then sees the same timeout.
2. Keep them in `local_cache`, because a second server is more to run."""
    found = offered(("user", "Ideas?"), ("assistant", options), ("user", answer), EDIT, code=code)
    assert ("Redis" in found, "second server" in found) == (False, True)


def test_a_proposal_that_the_user_refused_is_never_quoted():
    proposal = "I would put the session cache in Redis, because every worker then sees the same timeout."
    said = ("user", "Ideas?"), ("assistant", proposal), ("user", "No, keep it in the process"), EDIT
    assert "Redis" not in offered(*said)


def test_causes_that_the_agent_lists_as_ruled_out_are_never_quoted():
    report = """These are not the cause:

- The session cache is too small, because its size is read as bytes.

Sessions never expire, because the cache has no timeout."""
    found = offered(("assistant", report), EDIT)
    assert ("bytes" in found, "never expire" in found) == (False, True)


def test_what_the_user_said_and_then_called_wrong_is_never_quoted():
    first = "Cache 256 sessions, because the proxy allows no more connections."
    second = "I was wrong, it is the memory of the small machines that limits the session cache."
    assert "proxy" not in offered(("user", first), ("assistant", "OK"), ("user", second), EDIT)


def test_a_line_that_a_log_repeats_is_no_reason_and_the_point_after_a_long_paste_is():
    log = "\n\n".join(["WARN the session cache missed, because the timeout had passed"] * 500)
    point = "Keep sessions for longer, because people are logged out in the middle of an order."
    assert texts(("user", f"{log}\n\n{point}"), EDIT) == [point]


def test_stars_that_are_arithmetic_or_a_pattern_stay_in_a_quote():
    said = "The session cache holds 2**8 + 3**2 entries, because src/**/*.py opens that many."
    assert texts(("assistant", said), EDIT) == [said]


def test_a_request_that_states_no_fault_is_not_marked_as_from_before_the_change():
    (reason,) = reasons(
        ("user", "Keep 256 sessions in the cache, because the contract promises that many."), EDIT
    )
    assert reason.before_change is None
