"""SQL for reads, in which every value is a parameter and none is ever syntax.

Two hints recur in our queries, because the store keeps no statistics for SQLite's planner. `CROSS JOIN`
fixes the order in which tables are visited, and `+column` keeps an index on that column from being chosen.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from cursor_chat_history.store.text.words import storable

_PLACEHOLDER = re.compile(r":([a-z_]+)")


class Sql:
    """A query or a part of one, with a value for each `:name` in it.

    A collection makes a list for `IN :name`, however long it is. A mapping makes a JSON object for
    `json_each(:name)`. Another `Sql` is put in its place, in brackets.
    """

    def __init__(self, text: str, /, **values: object) -> None:
        self.parameters: list[object] = []
        pieces = list(_pieces(text))
        pieces[1::2] = [self._place(values[name]) for name in pieces[1::2]]
        self.text = "".join(pieces)

    def _place(self, value: object) -> str:
        if isinstance(value, Sql):
            self.parameters += value.parameters
            return f"({value.text})"
        if isinstance(value, str):
            self.parameters.append(storable(value))
        elif isinstance(value, Mapping):
            self.parameters.append(as_json(value))
        elif isinstance(value, Collection):
            self.parameters.append(as_json(list(value)))
            return "(SELECT value FROM json_each(?))"
        else:
            self.parameters.append(value)
        return "?"


def all_of(conditions: Iterable[Sql]) -> Sql:
    return _joined(list(conditions), " AND ", when_empty="1")


def any_of(conditions: Iterable[Sql]) -> Sql:
    return _joined(list(conditions), " OR ", when_empty="0")


def under(column: str, folder: str) -> Sql:
    """Ask whether a column is the folder or something inside it, in a form that an index serves."""
    # '0' is the character that follows '/'.
    return Sql(
        f"{column} = :folder OR ({column} > :folder || '/' AND {column} < :folder || '0')", folder=folder
    )


def contains(column: str, text: str) -> Sql:
    return _like(column, f"%{_escaped(text)}%")


def ends_with(column: str, text: str) -> Sql:
    return _like(column, f"%{_escaped(text)}")


def as_json(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False))


def _like(column: str, pattern: str) -> Sql:
    return Sql(f"{column} LIKE :pattern ESCAPE '^'", pattern=pattern)


def _escaped(text: str) -> str:
    return text.replace("^", "^^").replace("%", "^%").replace("_", "^_")


def _joined(conditions: list[Sql], operator: str, *, when_empty: str) -> Sql:
    whole = Sql(when_empty)
    if conditions:
        whole.text = operator.join(f"({condition.text})" for condition in conditions)
        whole.parameters = [value for condition in conditions for value in condition.parameters]
    return whole


@lru_cache(maxsize=512)
def _pieces(text: str) -> tuple[str, ...]:
    """Text and names, by turns."""
    return tuple(_PLACEHOLDER.split(text))
