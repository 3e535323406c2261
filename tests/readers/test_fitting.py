"""A surprise in part of a record costs that part and no more."""

import pytest
from msgspec import Struct, field

from cursor_chat_history.readers.formats.json_records import fit


class Hunk(Struct, rename="camel"):
    old_start: int = 0
    lines: list[str] = []


class Result(Struct):
    name: str | None = None
    first: Hunk = field(default_factory=Hunk)
    by_file: dict[str, Hunk] = {}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"name": "a", "first": {"oldStart": 3}, "new": 1}, Result("a", Hunk(3))),
        ({"name": 7, "first": {"oldStart": 3}}, Result(None, Hunk(3))),
        ({"name": "a", "first": {"oldStart": "3", "lines": ["+x", None]}}, Result("a", Hunk(0, ["+x", ""]))),
        ({"by_file": {"a": [], "b": {"oldStart": 1}}}, Result(by_file={"a": Hunk(), "b": Hunk(1)})),
        ({"name": "a", "first": None, "by_file": "none"}, Result("a")),
        ("Error: denied", Result()),
    ],
)
def test_what_fits_is_kept(given, expected):
    assert fit(given, Result) == expected
