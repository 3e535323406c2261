"""The messages that hold a term. Number 0 stands for a conversation's title, summary and files."""

import json
from typing import Literal, TypeAlias

from cursor_chat_history.store.database.message_ids import NUMBER_BITS, conversation_of, number_of
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.sql import Sql, all_of, contains
from cursor_chat_history.store.errors import InvalidInputError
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
_HEADING_ID = f"key << {NUMBER_BITS}"
_FILE_NAME = "coalesce(path, location)"


def messages_with(reading: Reading, term: Term, part: TextPart = "all") -> list[int]:
    """List the ids of the messages that hold the term in that part of their text, in ascending order."""
    if part == "files":
        return sorted(_naming_files(reading, term))
    found = _in_messages(reading, term, part)
    if part == "code":
        return sorted({*found, *edits_with(reading, term)})
    found += _in_headings(reading, term)
    if part == "all" and ("." in term.text or "/" in term.text):  # an attached file is in no message's text
        found += _naming_files(reading, term)
    return sorted(set(found) if term.is_literal else found)


def messages_like(reading: Reading, pattern: str, part: TextPart) -> list[int]:
    """List those that fit a LIKE pattern. SQLite never backtracks across a `%`, so the time is linear."""
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise InvalidInputError(f"A pattern can have at most {MAX_PATTERN_CHARACTERS} characters.")

    def like(text: str) -> Sql:
        return Sql(f"{text} LIKE :pattern", pattern=f"%{pattern}%")

    if part == "files":
        return sorted(_with_files(reading, like(_FILE_NAME)))
    found = _ids(reading, "id", "messages", like(_PARTS[part]))
    if part == "code":
        return sorted({*found, *_in_edits(reading, like(_EDITED_LINES))})
    return sorted(found + _ids(reading, _HEADING_ID, "conversations", like(_HEADING)))


def message_lengths(reading: Reading, ids: list[int]) -> dict[int, int]:
    return reading.mapping(
        int,
        int,
        f"""SELECT id, length(text) FROM messages WHERE id IN :ids
        UNION ALL
        SELECT {_HEADING_ID}, length({_HEADING}) FROM conversations WHERE key IN :headings""",
        ids=ids,
        headings=[conversation_of(id_) for id_ in ids if not number_of(id_)],
    )


def edits_with(reading: Reading, term: Term) -> list[int]:
    """List the messages whose edits hold the term. Those lines are not indexed, so this reads them all."""
    return sorted(set(_in_edits(reading, _holds(_EDITED_LINES, term))))


def _ids(reading: Reading, column: str, tables: str, condition: Sql) -> list[int]:
    """They come as one value: a common word has tens of thousands of rows, and fetching each is slow."""
    joined = reading.value(
        str, f"SELECT group_concat({column}) FROM {tables} WHERE :condition", condition=condition
    )
    ids: list[int] = json.loads(f"[{joined or ''}]")
    return ids


def _holds(text: str, term: Term) -> Sql:
    if term.text.isascii():
        return contains(text, term.text)
    return Sql(f"instr(folded({text}), :term)", term=folded(term.text))


def _in_messages(reading: Reading, term: Term, part: TextPart) -> list[int]:
    holds = _holds(_PARTS[part], term)
    if not term.match:
        return _ids(reading, "id", "messages", holds)
    matches = Sql("message_search MATCH :match", match=term.match)
    if term.is_literal or part == "code":
        check = holds
    elif part == "prose":  # other forms of the word count, where there is no code
        check = Sql(
            "role != 'tool' AND (NOT EXISTS (SELECT 1 FROM code_blocks WHERE message_id = id) OR :holds)",
            holds=holds,
        )
    else:
        return _ids(reading, "rowid", "message_search", matches)
    tables = "message_search CROSS JOIN messages ON id = message_search.rowid"
    return _ids(reading, "id", tables, all_of([check, matches]))


def _in_headings(reading: Reading, term: Term) -> list[int]:
    conditions = []
    if term.is_literal or not term.match:
        conditions.append(_holds(_HEADING, term))
    if term.match:
        indexed = "key IN (SELECT rowid FROM conversation_search WHERE conversation_search MATCH :match)"
        conditions.append(Sql(indexed, match=term.match))
    return _ids(reading, _HEADING_ID, "conversations", all_of(conditions))


def _in_edits(reading: Reading, condition: Sql) -> list[int]:
    return _ids(reading, f"coalesce(message_id, conversation_key << {NUMBER_BITS})", "edits", condition)


def _naming_files(reading: Reading, term: Term) -> list[int]:
    if "*" not in term.text:
        return _with_files(reading, _holds(_FILE_NAME, term))
    return _with_files(reading, Sql("location GLOB '*/' || :glob", glob=term.text.replace("**/", "*")))


def _with_files(reading: Reading, is_the_file: Sql) -> list[int]:
    """Each conversation is given by its first edit of the file, or else by its heading."""
    first_edit = """SELECT min(message_id) FROM edits
        WHERE conversation_key = conversation_files.conversation_key AND file_key = files.key"""
    return _ids(
        reading,
        f"DISTINCT coalesce(({first_edit}), conversation_key << {NUMBER_BITS})",
        "files CROSS JOIN conversation_files ON file_key = files.key",
        Sql(":is_the_file AND kind != 'workspace'", is_the_file=is_the_file),
    )
