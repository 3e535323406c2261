"""The messages that hold a term. Number 0 stands for a conversation's title, summary and files."""

import json
from typing import Literal, TypeAlias

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.queries.sql import Where, containing
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS, conversation_of, number_of
from cursor_chat_history.store.search.terms import Term
from cursor_chat_history.store.text.words import folded

TextPart: TypeAlias = Literal["all", "prose", "code", "files"]

MAX_PATTERN_CHARACTERS = 200
_PARTS = {
    "all": "messages.text",
    "prose": "iif(role = 'tool', '', prose_of(messages.text))",
    "code": "iif(tool_kind = 'shell', messages.text, code_of(messages.text))",
}
_EDITED_LINES = "added || char(10) || removed"
_HEADING = "coalesce(searchable_text, '') || coalesce(ai_summary, '')"


def messages_with(transaction: Transaction, term: Term, part: TextPart = "all") -> list[int]:
    """In ascending order."""
    if part == "files":
        return sorted(_naming_files(transaction, term))
    found = _in_messages(transaction, term, part)
    others = edits_with(transaction, term) if part == "code" else _in_headings(transaction, term)
    if part == "all" and ("." in term.text or "/" in term.text):  # an attached file is in no message's text
        others += _naming_files(transaction, term)
    return sorted({*found, *others} if part == "code" or term.is_literal else found + others)


def messages_like(transaction: Transaction, pattern: str, part: TextPart) -> list[int]:
    """SQLite never backtracks across a `%`, so the time is linear in the text for a pattern this short."""
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise InvalidInputError(f"A pattern can have at most {MAX_PATTERN_CHARACTERS} characters.")

    def like(text: str) -> Where:
        where = Where()
        where.add(f"{text} LIKE ?", f"%{pattern}%")
        return where

    if part == "files":
        return sorted(_with_files(transaction, like("coalesce(path, location)")))
    found = _ids(transaction, "id", "messages", like(_PARTS[part]))
    if part == "code":
        return sorted({*found, *_in_edits(transaction, like(_EDITED_LINES))})
    return sorted(found + _ids(transaction, f"key << {NUMBER_BITS}", "conversations", like(_HEADING)))


def message_lengths(transaction: Transaction, ids: list[int]) -> dict[int, int]:
    rows = transaction.rows(
        f"""SELECT id, length(text) FROM messages WHERE id {AMONG} UNION ALL
        SELECT key << {NUMBER_BITS}, length({_HEADING}) FROM conversations WHERE key {AMONG}""",
        (listed(ids), listed(conversation_of(id_) for id_ in ids if not number_of(id_))),
    )
    return dict(rows)


def edits_with(transaction: Transaction, term: Term) -> list[int]:
    """The lines of edits are not indexed, so this reads them all."""
    return sorted(set(_in_edits(transaction, _holds(_EDITED_LINES, term))))


def _ids(transaction: Transaction, column: str, tables: str, where: Where) -> list[int]:
    """As one value: a common word has tens of thousands of rows, and fetching each is what costs."""
    query = f"SELECT group_concat({column}) FROM {tables} WHERE {where}"
    ids: list[int] = json.loads(f"[{transaction.value(query, where.parameters) or ''}]")
    return ids


def _holds(text: str, term: Term) -> Where:
    where = Where()
    if term.text.isascii():
        where.add(f"{text} LIKE ? ESCAPE '^'", containing(term.text))
    else:
        where.add(f"instr(folded({text}), ?)", folded(term.text))
    return where


def _in_messages(transaction: Transaction, term: Term, part: TextPart) -> list[int]:
    where = _holds(_PARTS[part], term) if term.is_literal or part == "code" else Where()
    if not term.match:
        return _ids(transaction, "id", "messages", where)
    if part == "prose" and not term.is_literal:  # other forms of the word count, where there is no code
        holds = _holds(_PARTS[part], term)
        has_code = "EXISTS (SELECT 1 FROM code_blocks WHERE message_id = id)"
        where.add(f"role != 'tool' AND (NOT {has_code} OR {holds})", *holds.parameters)
    tables = (
        "message_search CROSS JOIN messages ON id = message_search.rowid"
        if where.conditions
        else "message_search"
    )
    where.add("message_search MATCH ?", term.match)
    return _ids(transaction, "message_search.rowid", tables, where)


def _in_headings(transaction: Transaction, term: Term) -> list[int]:
    where = _holds(_HEADING, term) if term.is_literal else Where()
    if term.match:
        where.add(
            "key IN (SELECT rowid FROM conversation_search WHERE conversation_search MATCH ?)", term.match
        )
    return _ids(transaction, f"key << {NUMBER_BITS}", "conversations", where)


def _in_edits(transaction: Transaction, where: Where) -> list[int]:
    return _ids(transaction, f"coalesce(message_id, conversation_key << {NUMBER_BITS})", "edits", where)


def _naming_files(transaction: Transaction, term: Term) -> list[int]:
    if "*" not in term.text:
        return _with_files(transaction, _holds("coalesce(path, location)", term))
    where = Where()
    where.add("location GLOB '*/' || ?", term.text.replace("**/", "*"))
    return _with_files(transaction, where)


def _with_files(transaction: Transaction, where: Where) -> list[int]:
    where.add("kind != 'workspace'")
    tables = "files CROSS JOIN conversation_files ON file_key = files.key"
    first_edit = """SELECT min(message_id) FROM edits
        WHERE conversation_key = conversation_files.conversation_key AND file_key = files.key"""
    return _ids(
        transaction, f"DISTINCT coalesce(({first_edit}), conversation_key << {NUMBER_BITS})", tables, where
    )
