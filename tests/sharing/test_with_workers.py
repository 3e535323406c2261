"""Workers that help to choose many reasons choose what one process would."""

import sys

import pytest

from cursor_chat_history.store import Store
from support.store_files import sql
from support.workers import bring_in_workers

WORDS = ("vat", "toll", "duty", "levy", "tithe", "excise")


@pytest.fixture
def busy_author(author):
    for hour, word in enumerate(WORDS):
        author.rates(word, f"Each {word} rate is computed apart, because auditors compare them.", 2 * hour)
    author.rates("fee", "Each fee rate is computed apart, because ann@example.com compares them.", 20)
    author.push()
    return author


@pytest.mark.parametrize("can_start", [True, False])
def test_a_push_offers_and_holds_back_the_same(busy_author, monkeypatch, can_start):
    alone = busy_author.json("share", "push", "--dry-run")
    assert alone["heldBack"]
    answers = bring_in_workers(monkeypatch, for_every_item=can_start)
    if not can_start:
        monkeypatch.setattr(sys, "executable", "missing")
    assert busy_author.json("share", "push", "--dry-run") == alone
    assert list(map(bool, answers)) == ([True, True] if can_start else [])


def test_a_quote_that_was_dropped_stays_out(busy_author, monkeypatch):
    busy_author.run("share", "push", "--dry-run", "--drop", busy_author.label("tithe"))
    answers = bring_in_workers(monkeypatch)
    preview = busy_author.run("share", "push", "--dry-run").stdout
    assert set(map(bool, answers)) == {True}
    assert ("toll rate" in preview, "tithe rate" in preview) == (True, False)


def test_recall_prepares_the_same(busy_author, monkeypatch):
    def prepared():
        busy_author.run("recall", "enable")
        found = sql(
            Store(busy_author.store_file), "SELECT path, checksums, quotes FROM recall_answers ORDER BY path"
        )
        busy_author.run("recall", "disable")
        return found

    alone = prepared()
    assert "auditors" in str(alone)
    answers = bring_in_workers(monkeypatch)
    assert prepared() == alone
    assert set(map(bool, answers)) == {True}
