"""Lines that a conversation wrote, and that a person changed before the commit."""

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run, run_json
from support.syncing import ask_why, links

REASON = "Wait before a retry, because the provider throttles us"


def written(shop, text, old=""):
    return ClaudeChat(shop.path).prompt(REASON).edit("fetch.py", old, text).finish("Done.")


def last_line(shop, text):
    (origin,) = ask_why(shop, f"fetch.py:{text.count(chr(10))}").lines
    return origin


@pytest.mark.parametrize("before", ["", rates("fetch")], ids=["the only line", "among others"])
@pytest.mark.parametrize(
    ("proposed", "committed"),
    [
        ("RETRY_DELAY_SECONDS = 7", "RETRY_DELAY_SECONDS = 10"),
        ("RETRY_DELAY_SECONDS = 100", "RETRY_DELAY_SECONDS = 10"),
        ("RETRY_DELAY_SECONDS = 1", "RETRY_DELAY_SECONDS = 1.5"),
        ("retry_on_timeout = True", "retry_on_timeout = False"),
        ('RETRY_MODE = "fixed"', 'RETRY_MODE = "jitter"'),
        ('open_retry_log(path, "a")', 'open_retry_log(path, "ab")'),
        ("if attempts_made < most_attempts:", "if attempts_made <= most_attempts:"),
        ("retry(fetch_rates, delay, jitter=True)", "retry(fetch_rates, delay)"),
        ("retry(fetch_rates, delay)", "retry(fetch_rates, delay, jitter)"),
    ],
)
def test_an_adjusted_line_keeps_its_conversation_and_is_not_called_its_own(shop, before, proposed, committed):
    chat = written(shop, f"{before}{proposed}\n")
    text = f"{before}{committed}\n"
    shop.commit("Retry", {"fetch.py": text}, at=after(hours=1))
    origin = last_line(shop, text)
    assert (origin.conversation_id, origin.wrote_as, origin.reasons[0].text) == (chat.id, proposed, REASON)
    assert (
        origin.explanation
        == f"This line was changed before the commit. This conversation had written: {proposed}"
    )
    whole = ask_why(shop, "fetch.py")
    (item,) = whole.conversations
    assert (item.conversation.fate, item.lines_present, whole.abandoned) == (
        "present",
        before.count("\n"),
        None,
    )


def test_a_value_that_replaces_an_older_one_is_adjusted_before_and_after_its_commit(shop):
    shop.commit("Fetch", {"fetch.py": "RETRY_DELAY = 5\n"}, at=after(days=-1))
    written(shop, "RETRY_DELAY = 7\n", old="RETRY_DELAY = 5\n")
    shop.write("fetch.py", "RETRY_DELAY = 70\n")
    assert last_line(shop, "\n").explanation.startswith("This line was changed since.")
    assert ask_why(shop, "fetch.py").conversations[0].conversation.fate == "uncommitted"
    shop.commit("Wait longer", at=after(hours=1))
    assert last_line(shop, "\n").wrote_as == "RETRY_DELAY = 7"
    change, first = ask_why(shop, "fetch.py:1", with_history=True).history
    assert change.explanation.startswith("This change was adjusted")
    assert first.conversation is None


def test_a_link_for_only_an_adjusted_line_claims_no_line(shop, store):
    written(shop, "RETRY_DELAY = 7\n")
    (link,) = links(store, shop, shop.commit("Retry", {"fetch.py": "RETRY_DELAY = 10\n"}, at=after(hours=1)))
    assert link.explanation == "What this conversation wrote in fetch.py was changed before the commit."


def test_a_line_that_is_nearly_all_value_is_known_by_its_place(shop):
    written(shop, "def retry_delay():\n    return 70\n")
    shop.commit("Retry", {"fetch.py": "def retry_delay():\n    return 7\n"}, at=after(hours=1))
    assert last_line(shop, "\n\n").wrote_as == "return 70"


@pytest.mark.parametrize(
    "typed",
    [
        "MOST_ATTEMPTS = 7\n",
        "RETRY_DELAY = read_setting(name, default)\n",
        "RETRY_DELAY = 7\nRETRY_DELAY = 9\n",
    ],
)
def test_a_line_that_the_person_wrote_afresh_or_copied_is_no_adjustment(shop, typed):
    written(shop, "RETRY_DELAY = 7\n")
    shop.commit("Mine", {"fetch.py": typed}, at=after(hours=1))
    assert last_line(shop, typed).conversation_id is None


@pytest.mark.parametrize(
    ("proposed", "typed"),
    [
        ("func TestRetryWaitsBetweenAttempts(t *testing.T) {", "func TestExportHasHeadings(t *testing.T) {"),
        ('fail("expected the status to say that it is on")', 'fail("expected the export to have a heading")'),
        (
            '"description": "https://docs.example/retries#limits"',
            '"description": "https://docs.example/themes"',
        ),
        (
            "retry_fixture = scratch(1)\nassert waits_between(attempts)\nassert gives_up_after(limit)",
            "retry_fixture = scratch(2)\nexport(table, with_headings)",
        ),
    ],
    ids=["a test's name", "a message", "a description", "a small part of the edit"],
)
def test_other_work_with_the_same_boilerplate_is_no_adjustment(shop, proposed, typed):
    written(shop, f"{proposed}\n")
    shop.commit("Export", {"fetch.py": f"{typed}\n"}, at=after(hours=1))
    (origin, *_) = ask_why(shop, "fetch.py:1").lines
    assert (origin.conversation_id, origin.wrote_as) == (None, None)


def test_a_change_after_the_commit_or_in_a_teammates_is_no_adjustment(shop):
    shop.git("config", "user.name", "Dev")
    written(shop, "RETRY_DELAY = 7\nMOST_ATTEMPTS = 2\n")
    shop.commit("Theirs", {"fetch.py": "RETRY_DELAY = 8\n"}, at=after(minutes=30), author="Mate")
    assert last_line(shop, "\n").conversation_id is None
    shop.commit("Retry", {"fetch.py": "RETRY_DELAY = 7\nMOST_ATTEMPTS = 2\n"}, at=after(hours=1))
    shop.commit("More", {"fetch.py": "RETRY_DELAY = 7\nMOST_ATTEMPTS = 3\n"}, at=after(hours=2))
    assert last_line(shop, "\n\n").conversation_id is None


def test_the_earlier_form_is_shown_apart_from_the_lines_as_written_and_never_to_others(shop):
    written(shop, f'{rates("fetch")}RETRY_HOST = "zanzibar"\n')
    shop.commit("Retry", {"fetch.py": f'{rates("fetch")}RETRY_HOST = "public"\n'}, at=after(hours=1))
    shown = run("why", "fetch.py:1-7", cwd=shop.path).stdout
    assert ("Lines 1-6" in shown, 'had written: RETRY_HOST = "zanzibar"' in shown) == (True, True)
    markdown = run("why", "fetch.py:1-7", "--format", "markdown", cwd=shop.path).stdout
    assert ("zanzibar" in markdown, "had written it otherwise" in markdown) == (False, True)


@pytest.mark.parametrize(
    ("proposed", "typed", "is_adjusted"),
    [
        ('@application.route("/metrics")', '@application.route("/login")', False),
        ("index_table(database, table, user_id)", "index_table(database, table, order_id)", False),
        ("RETRY_DELAY_SECONDS = 7", "RETRY_DELAY_SECONDS = 10", True),
        ('RETRY_MODE = "fixed"', 'RETRY_MODE = "jitter"', True),
        ("retry(fetch_rates, delay)", "retry(fetch_rates, delay, jitter)", True),
    ],
)
def test_a_day_later_a_line_of_the_same_shape_is_not_enough(shop, proposed, typed, is_adjusted):
    written(shop, f"{proposed}\n")
    shop.commit("Mine", {"fetch.py": f"{typed}\n"}, at=after(days=1))
    assert last_line(shop, "\n").wrote_as == (proposed if is_adjusted else None)


def test_an_edit_that_only_shortens_some_words_wrote_the_line_as_it_is(shop):
    line = "load_plugin(registry, 'company/shop/pkg/billing')\n"
    shop.commit("Load", {"fetch.py": line}, at=after(days=-1))
    chat = written(shop, "shop/pkg/billing", old="company/shop/pkg/billing")
    shop.commit("Shorten", {"fetch.py": line.replace("company/", "")}, at=after(hours=1))
    origin = last_line(shop, line)
    assert (origin.conversation_id, origin.evidence, origin.wrote_as) == (chat.id, "wrote", None)


def test_a_line_that_was_adjusted_to_settle_a_picked_commits_conflict(shop):
    shop.commit("Fetch", {"fetch.py": "RETRY_DELAY = 5\n"}, at=after(days=-1))
    shop.git("checkout", "-qb", "fix")
    written(shop, "RETRY_DELAY = 7\n", old="RETRY_DELAY = 5\n")
    fix = shop.commit("Wait", {"fetch.py": "RETRY_DELAY = 7\n"}, at=after(hours=1))
    shop.git("checkout", "-q", "main")
    shop.commit("Mine", {"fetch.py": "RETRY_DELAY = 6\n"}, at=after(hours=2))
    shop.write("fetch.py", "RETRY_DELAY = 8\n")
    shop.git("commit", "-qaC", fix, env={"GIT_COMMITTER_DATE": after(hours=3).isoformat()})
    assert last_line(shop, "\n").wrote_as == "RETRY_DELAY = 7"


def test_an_adjusted_line_that_moves_to_another_file_keeps_its_conversation_present(shop):
    written(shop, "RETRY_DELAY = 7\n")
    commit = shop.commit("Retry", {"fetch.py": "RETRY_DELAY = 10\n" + rates("old")}, at=after(hours=1))
    shop.commit("Move", {"fetch.py": rates("old"), "settings.py": "RETRY_DELAY = 10\n"}, at=after(days=1))
    (item,) = run_json("why", commit, cwd=shop.path)["conversations"]
    assert item["conversation"]["fate"] == "present"


def test_a_value_that_the_agent_itself_changed_again_was_not_adjusted(shop):
    chat = ClaudeChat(shop.path).write("tax.py", rates("tax") + "TAX_TIMEOUT_SECONDS = 30\n")
    chat.prompt("Make it 5").edit("tax.py", "SECONDS = 30", "SECONDS = 5")
    shop.commit("Tax", {"tax.py": rates("tax") + "TAX_TIMEOUT_SECONDS = 5\n"}, at=after(hours=1))
    (line,) = ask_why(shop, "tax.py:7").lines
    assert (line.evidence, line.turn.prompt) == ("wrote", "Make it 5")
