"""Reading a query's rows into typed values."""

from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from cursor_chat_history.store import ChangedFile, ShownMessage, StoreError
from cursor_chat_history.store.sqlite import read
from cursor_chat_history.store.write.transaction import write


def test_a_model_takes_columns_in_any_order_and_keeps_its_defaults(store):
    with read(store) as transaction:
        query = "SELECT 'Hi' AS text, 1000 AS time, 'user' AS role, 1 AS failed, 3 AS number"
        message = transaction.only(ShownMessage, query)
    assert message.time == datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)
    assert (message.number, message.failed, message.undone) == (3, True, None)


def test_a_column_that_the_model_does_not_have_is_refused(store):
    with read(store) as transaction, pytest.raises(TypeError, match="txet"):
        transaction.rows(ShownMessage, "SELECT 'Hi' AS txet")


def test_a_list_of_named_tuples_is_read_from_json(store):
    class Change(NamedTuple):
        files: list[ChangedFile]

    with read(store) as transaction:
        change = transaction.only(Change, "SELECT json_array(json_array('b.py', 'R', 'a.py')) AS files")
    assert change.files[0].old_path == "a.py"


def test_a_read_cannot_write_even_after_a_write(store):
    with write(store) as transaction:
        transaction.add("exclusions", kind="project", name="/shop")
    with pytest.raises(StoreError, match="readonly"), read(store) as transaction:
        transaction.exists("DELETE FROM exclusions")


def test_values_of_every_kind_are_written_as_they_are_read(store):
    class Source(NamedTuple):
        stamp: str
        problems: list[str]
        skipped: dict[str, int]
        bookmark: str | None

    row = {
        "name": "a",
        "stamp": "x\0y\ud83d",
        "read_at": 1,
        "problems": ("é",),
        "skipped": {},
        "bookmark": None,
    }
    with write(store) as transaction:
        transaction.add_all("sources", [row])
        source = transaction.only(Source, "SELECT stamp, problems, skipped, bookmark FROM sources")
    assert source == ("x y?", ["é"], {}, None)
