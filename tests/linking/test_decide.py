"""The rules by themselves, on cases made by hand."""

import pytest

from cursor_chat_history.linker.linking.decide import decide
from cursor_chat_history.linker.linking.evidence import (
    Case,
    EarlierChange,
    FileCase,
    GitIdentity,
    is_bot,
    is_by,
)
from cursor_chat_history.linker.linking.queries import Claim, RecentConversation
from cursor_chat_history.linker.stored_repositories import StoredCommit
from cursor_chat_history.store.code_lines import Lines, StoredLines
from cursor_chat_history.store.read.edits import FileAction
from support.code import rates

HOUR = 3_600_000
NOON = 1000 * HOUR
HASH = "ab" * 20


def commit(author="Dev <dev@example.com>", parents=1):
    return StoredCommit(1, HASH, ["0" * 40] * parents, author, "Add rates", NOON, NOON + HOUR, [], True)


def edit(key, added, hours_before=1, removed=""):
    time = NOON - int(hours_before * HOUR)
    return FileAction(
        key, f"chat{key}", 7, "a.py", time, "update", added=StoredLines(added), removed=StoredLines(removed)
    )


def touch(key, hours_before=1, kind="shell", next_commit_at=None):
    return FileAction(key, f"chat{key}", 7, "a.py", NOON - int(hours_before * HOUR), kind, next_commit_at)


def claim(key, began_hours_before=1):
    return Claim(
        key, f"chat{key}", 9, NOON, NOON + HOUR, HASH[:7], None, True, NOON - int(began_hours_before * HOUR)
    )


def decided(added, *actions, earlier=(), of=None, **more):
    return decide(Case(of or commit(), [FileCase("a.py", False, Lines(added, ""), actions, earlier)], **more))


def evidence(decision):
    return {link.conversation_key: link.evidence for link in decision.links}


def test_each_line_goes_to_its_latest_writer_and_is_recorded_with_its_message():
    decision = decided(
        rates("vat") + rates("post"), edit(1, rates("vat") + rates("post"), 2), edit(2, rates("post"))
    )
    assert [(link.conversation_key, link.matched_lines, link.total_lines) for link in decision.links] == [
        (2, 6, 12),
        (1, 6, 12),
    ]
    assert [(lines.message_number, len(lines.checksums)) for lines in decision.links[0].written] == [(7, 6)]


def test_a_small_old_part_of_a_large_commit_is_still_linked():
    (link,) = decided(rates("vat", 4) + rates("post", 400), edit(1, rates("vat", 4), 13 * 24)).links
    assert link.confidence == 0.2


def test_lines_that_an_ancestor_has_committed_are_spent():
    earlier = [EarlierChange(NOON - HOUR, Lines(rates("vat"), ""))]
    decision = decided(rates("vat"), edit(1, rates("vat"), 2), earlier=earlier)
    assert (decision.links, "another wrote them later" in decision.declined["chat1"]) == ([], True)


def test_one_line_left_of_an_old_edit_is_chance():
    earlier = [EarlierChange(NOON - 30 * HOUR, Lines(rates("vat", 20), ""))]
    old = edit(1, rates("vat", 20) + "runner.parallel()\n", 40)
    assert decided("runner.parallel()\n" + rates("mine", 2), old, earlier=earlier).links == []


@pytest.mark.parametrize(
    ("written", "is_by_user", "is_linked"),
    [
        ("import logging\n", True, True),
        ("import logging\n", False, False),
        ("import logging\nimport pathlib\nfrom decimal import Decimal\n", False, False),
        (rates("vat", 3), False, True),
    ],
)
def test_somebody_elses_commit_needs_lines_of_substance(written, is_by_user, is_linked):
    decision = decided(written + rates("theirs", 30), edit(1, written), is_by_user=is_by_user)
    assert (bool(decision.links), decision.nearby) == (is_linked, [])


@pytest.mark.parametrize(
    ("action", "is_linked"),
    [
        (touch(1), True),
        (touch(1, 24 * 5), False),
        (touch(1, -0.5), False),
        (touch(1, 3, next_commit_at=NOON - 2 * HOUR), False),
        (touch(1, 1, "reported"), True),
        (touch(1, 5, "reported"), False),
    ],
    ids=["recent", "days old", "after it was authored", "committed since", "a report", "an old report"],
)
def test_work_with_no_lines_counts_only_while_it_can_be_the_commits(action, is_linked):
    assert bool(decided(rates("vat"), action).links) == is_linked


def test_work_with_no_lines_never_explains_somebody_elses_commit():
    decision = decided(rates("vat"), touch(1), is_by_user=False)
    assert (decision.links, decision.nearby) == ([], [])


def test_a_conversation_that_began_after_the_commit_was_authored_needs_its_lines():
    late = [claim(1, began_hours_before=-0.5)]
    assert evidence(decided(rates("vat"), claims=late)) == {}
    assert evidence(decided(rates("vat"), edit(1, rates("vat"), -0.6), claims=late)) == {1: "commit"}
    assert evidence(decided(rates("vat"), claims=[claim(1)])) == {1: "commit"}


def test_a_merge_is_not_its_makers_and_a_bots_commit_is_only_its_makers():
    assert evidence(decided("", claims=[claim(1)], of=commit(parents=2))) == {}
    bots = commit("dependabot[bot] <x@example.com>")
    assert evidence(decided(rates("vat"), edit(2, rates("vat")), claims=[claim(1)], of=bots)) == {1: "commit"}


def test_guesses_are_ranked_and_given_only_when_there_is_no_link():
    recent = [
        RecentConversation(1, NOON - 1000, 3, [], False),
        RecentConversation(2, NOON - HOUR, 3, ["a.py"], True),
        RecentConversation(3, NOON - HOUR, 3, [], False),
    ]
    guesses = decided(rates("vat"), recent=recent).nearby
    assert [(guess.conversation_key, guess.hint) for guess in guesses] == [(2, "follow-up"), (1, "active")]
    assert decided(rates("vat"), edit(4, rates("vat")), recent=recent).nearby == []


@pytest.mark.parametrize(
    ("author", "expected"),
    [
        ("Dev Le Bot <dev.le-bot@example.com>", False),
        ("Abbot <bot@example.com>", False),
        ("release-bot <ci@example.com>", True),
        ("Renovate Bot <ci@example.com>", True),
        ("ci[bot] <ci@example.com>", True),
    ],
)
def test_who_is_a_bot(author, expected):
    assert is_bot(author) == expected


def test_the_user_is_known_by_name_or_by_address():
    user = GitIdentity("Dev", "dev@example.com")
    authors = ["dev <1+dev@example.org>", "D. Ev <DEV@example.com>", "Other <other@example.com>"]
    assert [is_by(author, user) for author in authors] == [True, True, False]
    assert is_by(authors[2], GitIdentity("", "")) is None
