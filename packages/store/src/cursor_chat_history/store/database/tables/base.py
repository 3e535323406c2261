"""What all tables are made of."""

import json
from typing import Any

from sqlalchemy import ColumnElement, Dialect, String, TypeDecorator, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from cursor_chat_history.store.database.sql import as_json

CLUSTERED = {"sqlite_with_rowid": False}


class Table(SQLModel, registry=registry()):
    """Has its own registry, so that our table names cannot clash with those of a host program."""


class _JsonText(TypeDecorator[object]):
    impl = String
    cache_ok = True

    def process_bind_param(self, value: object, dialect: Dialect) -> str:
        return as_json(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> object:
        return json.loads(value)


def is_json(column: ColumnElement[object]) -> bool:
    return isinstance(column.type, _JsonText)


def json_field(**options: Any) -> Any:
    return Field(sa_type=_JsonText, **options)


def part_of(parent: str, **options: Any) -> Any:
    """A key of the row that this one is deleted with."""
    return Field(foreign_key=parent, ondelete="CASCADE", **options)


def starts_at(value: int, **options: Any) -> Any:
    return Field(default=value, sa_column_kwargs={"server_default": text(str(value))}, **options)


def starts_as(value: str) -> dict[str, Any]:
    return {"server_default": value}
