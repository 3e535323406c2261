"""Reading a query's rows into typed values."""

from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from cursor_chat_history.store import ChangedFile, ShownMessage
from cursor_chat_history.store.sqlite import read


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
