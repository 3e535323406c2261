"""Telling in one pass that a text has none of many words, as most texts do not.

Python would read the text once for each. Pydantic's patterns are Rust's, which look for all at once.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from pydantic_core import SchemaValidator, core_schema

Screen: TypeAlias = Callable[[str], bool]


def screen_by(pattern: str) -> Screen:
    """Give a test of whether a storable text has a match. Rust's patterns cannot look ahead or behind."""
    return SchemaValidator(
        core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    ).isinstance_python


def screen_for(words: Iterable[str], *, before: str = "", after: str = "") -> Screen:
    """Give a test of whether a storable text has one of the ASCII words, between these two patterns."""
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode("ascii")) for word in words)
    return screen_by(f"{before}(?:{'|'.join(spelled)}){after}")
