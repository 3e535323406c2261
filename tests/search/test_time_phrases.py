from datetime import datetime, timedelta

import pytest

from cursor_chat_history.linker.time_phrases import time_span
from cursor_chat_history.store import InvalidInputError


def test_time_phrases_and_dates_are_in_local_time():
    midnight = datetime.now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
    monday = midnight - timedelta(days=midnight.weekday())
    assert time_span("Yesterday") == (midnight - timedelta(days=1), midnight)
    assert time_span("last  week", "2020-01-01") == (monday - timedelta(days=7), monday)
    assert time_span("last month")[1] == midnight.replace(day=1)
    assert time_span("past 2 weeks")[0].date() == (midnight - timedelta(days=14)).date()
    since, until = time_span(None, "2026-03-02", "2026-03-02")
    assert until - since == timedelta(days=1)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["recently"], "last N days"),
        ([None, "03/02/2026"], "YYYY-MM-DD"),
        ([None, "2026-03-02", "2026-01-01"], "after the end"),
        ([None, None, "9999-12-31"], "too far"),
    ],
)
def test_a_bad_date_or_phrase_names_its_cause(given, cause):
    with pytest.raises(InvalidInputError, match=cause):
        time_span(*given)
