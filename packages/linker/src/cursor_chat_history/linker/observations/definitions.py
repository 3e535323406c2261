"""Finding the functions, types and tests that a turn added or removed, to title work that no words fit."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, takewhile
from operator import not_
from typing import NamedTuple

from cursor_chat_history.linker.file_kinds import is_prose, is_test
from cursor_chat_history.linker.observations.changes import (
    READ_CHARACTERS,
    changed_lines,
    does_something,
)
from cursor_chat_history.linker.observations.turns import TurnEdit, TurnFile
from cursor_chat_history.store.patterns import lazy_regex

_DEFINITION = lazy_regex(
    r"""(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final
        |async)\ )*+
    (?:def|func|function|fn|fun|class|interface|struct|enum|trait|type|(?<=export\ )const)
    \ (?:\((?:\w++\ )?\*?(?P<receiver>\w++)[^()]*+\)\ |self\.)?
    (?P<name>[^\W\d]\w++)(?=\ ?[(<\[{:=]|\ (?:struct|interface|extends|implements)\b|$)""",
    re.VERBOSE,
)
_ARROW_FUNCTION = lazy_regex(r"const (\w++) = (?:async )?\([^()]*+\)[^=]*+=>")
_DESCRIBED_TEST = lazy_regex(r"""(describe|it|test(?:\.describe)?)[( ](["'])([^"]+?)\2(?:,| do)""")
_CLOSES_BLOCK = lazy_regex(r"[)\]}>]|end\b|\{$")
_ENDS_BLOCK = lazy_regex(r"(?:[};]|^end|^[)}\]]+)$")
_COMMENT_MARK = lazy_regex(r"(?:///?|/\*\*|\*/?|#)(?: |$)")
_ENDS_OPENING = lazy_regex(r" *(?:[-*] |\d+\. |Usage:)")
_DOCSTRING = lazy_regex(r'"""(\w.*?)(?:"""|\.$)')
_OPENING_COMMENT = lazy_regex(
    r'''(?:\#!.*\n)?\s*+(?:"""\s*+(?P<docstring>[^"\n]++)
    |(?P<comment>(?:\ ?(?://|/\*\*|\*|\#).*\n)++)(?:\n|package\ |import\ ))''',
    re.VERBOSE,
)
_NOTICE = lazy_regex(r"copyright|licen[cs]e|\bauthor\b|(?:created|generated) by", re.IGNORECASE)
_ANY_DOCSTRING = lazy_regex(r'""".*?"""', re.DOTALL)
_PLACEHOLDER = lazy_regex(
    r"(?:pass|\.\.\.|return(?: (?:none|null|nil|true|false))?);?(?: +(?:#|//).*)?$|(?:todo|unimplemented)!"
    r"|(?:raise|throw|panic|return)\b.*(?:not ?(?:yet )?implemented|unimplemented|todo\b)",
    re.IGNORECASE,
)
_DECLARES = lazy_regex(r"@|package |\)|\w+(?:: [^=]+)?(?: ?= ?\S+)?,$")
"""A decorator, a package's name, or a part of a long signature."""
_LEAST_SHARE = 0.7
"""Of the changed lines. With less, the definitions are only helpers of some other change."""


class Definition(NamedTuple):
    """A function, a type or a test."""

    name: str
    file: TurnFile


def added_definitions(edits: Sequence[TurnEdit]) -> list[Definition]:
    """List what the edits defined, less helpers. Nothing, unless that is most of what they did."""
    edits = _main_edits(edits)
    sizes: dict[Definition, int] = {}
    lines: list[str] = []
    for file in dict.fromkeys(edit.file for edit in edits):
        own = [edit for edit in edits if edit.file == file]
        changed = _changed_code(own)
        lines += [line for line, count in changed.items() for _ in range(abs(count))]
        for name, size in _new_definitions(own, changed).items():
            sizes[Definition(name, file)] = size
    if not sizes or sum(sizes.values()) < len(lines) * _LEAST_SHARE:
        return []
    mentions = Counter(re.findall(r"\w+", " ".join(lines)))
    by_size = sorted(sizes, key=lambda definition: -sizes[definition])
    # One that the others use is their helper, unless the helpers are nearly all of the work.
    main = [definition for definition in by_size if mentions[definition.name] <= 1]
    return main if sum(sizes[definition] for definition in main) * 4 >= len(lines) else by_size


def removed_definitions(edits: Sequence[TurnEdit]) -> list[Definition]:
    """List what the edits deleted, on the same terms."""
    return added_definitions([edit._replace(added=edit.removed, removed=edit.added) for edit in edits])


def comment_on(definition: Definition, edits: Sequence[TurnEdit]) -> str:
    """Give the docstring of a definition, or the comment above it, as the last edit to have it left it."""
    for edit in reversed(edits):
        text = edit.added[:READ_CHARACTERS] if edit.file == definition.file else ""
        lines = [line.strip() for line in text.split("\n")]
        for index, line in enumerate(lines):
            if _defined_name(line) == definition.name:
                docstring = _DOCSTRING.match("".join(lines[index + 1 : index + 2]))
                return docstring[1] if docstring else _last_comment(lines[:index])
    return ""


def new_file_comment(edits: Sequence[TurnEdit]) -> tuple[str, str] | None:
    """Give the name and opening comment of a new file that is most of the work, or of a new Go package."""
    for edit in edits:
        found = _OPENING_COMMENT.match(edit.added[:READ_CHARACTERS]) if edit.action == "create" else None
        if not found or _NOTICE.search(found[0]) or edit not in (main := _main_edits(edits)):
            continue
        comment = found["docstring"] or _last_comment(
            [line.strip() for line in found["comment"].splitlines()]
        )
        if package := re.match(r"Package (\w+) ", comment):
            return f"package {package[1]}", comment.removeprefix("Package ")
        if len(_changed_code([edit])) >= len(_changed_code(main)) * _LEAST_SHARE:
            return edit.file.name, comment.removeprefix(edit.file.name).lstrip(" :—-")
    return None


def is_stub(edits: Sequence[TurnEdit]) -> bool:
    """Tell whether what the edits defined does nothing yet, such as by raising `NotImplementedError`."""
    texts = (_ANY_DOCSTRING.sub("", edit.added[:READ_CHARACTERS]) for edit in _main_edits(edits))
    lines = [line.strip() for text in texts for line in text.split("\n")]
    rest = [line for line in lines if not _PLACEHOLDER.match(line)]
    does_work = any(
        does_something(line) and not _defined_name(line) and not _DECLARES.match(line) for line in rest
    )
    return len(rest) < len(lines) and not does_work


def _last_comment(lines: Sequence[str]) -> str:
    """Give the opening of the comment that these lines end with, up to a list, a usage or a blank line."""
    comment = list(takewhile(_COMMENT_MARK.match, reversed(lines)))
    texts = (_COMMENT_MARK.sub("", line, count=1).removesuffix("*/") for line in reversed(comment))
    return " ".join(
        takewhile(lambda text: text and not _ENDS_OPENING.match(text), dropwhile(not_, texts))
    ).strip()


def _main_edits(edits: Sequence[TurnEdit]) -> list[TurnEdit]:
    """Leave out prose, and the tests that come with a change of code."""
    edits = [edit for edit in edits if not is_prose(edit.file.location)]
    code = [edit for edit in edits if not is_test(edit.file.location)]
    return code if any(map(does_something, changed_lines(code))) else edits


def _changed_code(edits: Sequence[TurnEdit]) -> dict[str, int]:
    return {line: count for line, count in changed_lines(edits).items() if does_something(line)}


def _new_definitions(edits: Sequence[TurnEdit], changed: Mapping[str, int]) -> Counter[str]:
    """Count the new lines of each definition that one file's edits added."""
    # A definition whose first line changed was both removed and added.
    gained: Counter[str] = Counter()
    for line, count in changed.items():
        if name := _defined_name(line):
            gained[name] += count
    sizes: Counter[str] = Counter()
    if any(count < 0 for count in gained.values()):
        return sizes  # they may be the old ones under other names
    owners = {line: name for edit in edits for line, name in _defining_lines(edit.added)}
    for line, name in owners.items():
        if gained[name] > 0 and changed.get(line, 0) > 0:
            receiver = name.partition(".")[0]
            sizes[receiver if gained[receiver] > 0 else name] += changed[line]
    return sizes


def _defining_lines(text: str) -> Iterator[tuple[str, str]]:
    """Give each line that is in a definition, going by indentation, with the name of the outermost."""
    name = None
    depth = 0
    for line in text[:READ_CHARACTERS].split("\n"):
        code = line.strip()
        indent = len(line) - len(line.lstrip())
        if code and (not name or (indent <= depth and not _CLOSES_BLOCK.match(code))):
            name = _defined_name(code)
            depth = indent
        if name:
            yield code, name
        # An edit has only its changed lines, so those after the end may be from anywhere.
        if indent <= depth and _ENDS_BLOCK.search(code):
            name = None


def _defined_name(line: str) -> str | None:
    """Give the name that a line defines. A test that has only a description is named by that."""
    if found := _DEFINITION.match(line):
        return ".".join(filter(None, found.group("receiver", "name")))
    if found := _ARROW_FUNCTION.match(line):
        return found[1]
    if found := _DESCRIBED_TEST.match(line):
        kind = "test suite" if found[1].endswith("describe") else "test"
        return f'{kind} "{found[3]}"'
    return None
