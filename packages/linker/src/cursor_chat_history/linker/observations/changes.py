"""What a turn's edits did to each file in the end, and a title that is read from those lines alone."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from math import sqrt
from typing import NamedTuple

from cursor_chat_history.linker.observations.clauses import whole_clause
from cursor_chat_history.linker.observations.english import in_the_past
from cursor_chat_history.linker.observations.turns import TurnEdit

_READ_CHARACTERS = 30_000
_LONGEST_LINE = 400
_SMALL_CHANGE = 20
_LINES_PER_CALL = 6
_PROSE_EXTENSIONS = (".md", ".mdx", ".rst", ".txt")
_STYLE_EXTENSIONS = (".css", ".scss", ".less")
_TEST_NAME = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|e2e)(?:[/_.-]|$)|[a-z]Tests?\.")

_COMMENT = re.compile(r"//|/\*|\* |\*/?$|#(?: |$)|<!--|\{/\*|-- |\"\"\"")
_TRAILING_COMMENT = re.compile(r" (?://|#) ?.*")
_LINT_EXCEPTION = re.compile(r"\b(?:nolint|noqa|eslint-disable|ts-ignore|ts-expect-error|type: ignore)")
_IMPORT = re.compile(r"""(?:import|from|use|using|require|package|#include)\b|(?:\w+ )?"[\w./-]+"$""")
_DEFINITION = re.compile(
    r"(?:(?:export|pub|async|default|public|private|static) )*+(?:"
    r"(?:def|class|function|fn|interface|struct|enum|func(?: \([^()]*\))?) ([A-Za-z_][\w-]{2,})"
    r"|([A-Z]\w{2,})\([^()]*\) [\w(\[*][^{=]*$"  # a method of an interface
    r"|type (\w{3,}) (?:=|struct|interface)"
    r"|const (\w{3,}) = (?:async )?\([^()]*\)[^=]{0,40}=>"
    r"|(?:const|var) ([A-Z]\w{3,})(?::? \w+)? = |([A-Z]\w{3,}) \w+ = |([A-Z][A-Z_]{3,}) = )"
)
_TEST_CASE = re.compile(r"""(?:test|it|describe|test\.describe|t\.Run)\((["'`])(.{8,}?)\1""")
_HEADING = re.compile(r"#{1,4} (.{3,60})$")
_KEY = re.compile(
    r"""(?!return |case |default|else|defer |break |throw )["']?([A-Za-z_][\w-]{2,})["']?"""
    r"(?:\??: | [\w.*\[\]]+(?: `.*`)?$)"
)
_SETTING = re.compile(
    r"""(?:\w+ )*["']?([A-Za-z_]\w{2,})["']? *(?::|:?=) *(true|false|\d{1,4})[,;]?$""", re.I
)
_STRING = re.compile(r"\"[^\"]*\"|'[^']*'")
_NAME = re.compile(r"(?<![\w-])[A-Za-z_]\w{3,40}(?![\w-])")
_ELEMENT = re.compile(r"(?<!\w)<([A-Z]\w+)")
_CALL = re.compile(r"(?<![\w.])((?:\w++\.)?\w++)\(")
_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
_STYLING = re.compile(r"""\b(?:className|class|style)=(?:"[^"]*"|\{.*\})""")


class FileChange(NamedTuple):
    """The lines that a file gained and lost, stripped. One that was written and taken out is in neither."""

    location: str
    action: str
    added: list[str]
    removed: list[str]
    has_lines: bool
    """Otherwise the agent's record did not have them."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.location)

    @property
    def size(self) -> int:
        return len(self.added) + len(self.removed)


def net_changes(edits: Iterable[TurnEdit]) -> list[FileChange]:
    """Sum up a folder's edits by file, with the main change first. Tests and prose come after code."""
    by_file: dict[str, list[TurnEdit]] = defaultdict(list)
    for edit in edits:
        by_file[edit.file.name].append(edit)
    changes = []
    for own in by_file.values():
        location = own[0].file.location
        added = Counter(line for edit in own for line in lines_of(edit.added))
        removed = Counter(line for edit in own for line in lines_of(edit.removed))
        action = "delete" if own[-1].action == "delete" else own[0].action
        changes.append(
            FileChange(location, action, list(added - removed), list(removed - added), bool(added))
        )
    return sorted(changes, key=_weight, reverse=True)


def _weight(change: FileChange) -> float:
    lines = change.added + change.removed
    return sqrt(len(code_in(lines)) + len(lines) / 10) * importance(change.location)


@lru_cache(maxsize=512)
def lines_of(text: str) -> list[str]:
    """Give the lines of an edit that have something on them, with their layout taken out."""
    return [
        " ".join(line[:_LONGEST_LINE].split()) for line in text[:_READ_CHARACTERS].split("\n") if line.strip()
    ]


def cancel_out(edits: Sequence[TurnEdit]) -> bool:
    """Tell whether later edits took back all that earlier ones did, as after a trial."""
    pairs = [(Counter(lines_of(edit.added)), Counter(lines_of(edit.removed))) for edit in edits]
    if sum(added.total() - removed.total() for added, removed in pairs) or all(a == b for a, b in pairs):
        return False
    return not any(change.size for change in net_changes(edits))


def importance(location: str) -> float:
    """Tell how much a line of this file counts. Tests and prose usually follow a change that is elsewhere."""
    return 0.2 if is_test(location) or is_prose(location) else 1


def is_test(location: str) -> bool:
    return bool(_TEST_NAME.search("/".join(location.split("/")[-2:])))


def is_prose(location: str) -> bool:
    return location.endswith(_PROSE_EXTENSIONS)


def defined_names(lines: Iterable[str]) -> list[str]:
    """List the functions, classes and types that these lines define."""
    definitions = filter(None, map(_DEFINITION.match, lines))
    return list(dict.fromkeys(found[found.lastindex or 0] for found in definitions))


def titles_from_lines(changes: Sequence[FileChange]) -> Iterator[str]:
    """Give titles that the changed lines bear out, the most telling first."""
    if changes and changes[0].action in ("create", "delete"):
        main = changes[0]
        paths = [change.location for change in changes if change.action == main.action]
        contents = _headings(main.added)[:1] if is_prose(main.location) else defined_names(main.added)
        is_alone = sum(importance(path) >= importance(main.location) for path in paths) == 1
        if main.action == "create" and is_alone and (contents or _test_cases(main.added)):
            yield f"Added {main.name}, with {listed(contents or _test_cases(main.added)[:1])}"
        yield f"{'Added' if main.action == 'create' else 'Deleted'} {listed_files(paths)}"
    for change in changes:
        # A title from a lesser file would hide the main change.
        if change.size and _weight(change) * 1.5 >= _weight(changes[0]):
            others = [other for other in changes if other is not change]
            yield from (
                _titles_of_prose(change) if is_prose(change.location) else _titles_of_code(change, others)
            )
    if changes and all(change.has_lines and not change.size for change in changes):
        yield f"Reformatted or reordered lines in {listed_files(change.location for change in changes)}"


def listed_files(paths: Iterable[str]) -> str:
    return listed(map(posixpath.basename, paths))


def listed(items: Iterable[str]) -> str:
    """Name as many as fit in about half a title, and count the rest."""
    names = list(dict.fromkeys(items))
    count = next((n for n in (3, 2) if sum(map(len, names[:n])) < 50), 1)
    shown = names[:count]
    if len(names) > count:
        shown.append(f"{len(names) - count} more")
    *others, last = shown
    return f"{', '.join(others)} and {last}" if others else last


def _titles_of_prose(change: FileChange) -> Iterator[str]:
    now, before = _headings(change.added), _headings(change.removed)
    if now:
        yield f"{'Rewrote' if before else 'Added'} {listed(now)} in {change.name}"
    names = _names_used(change.added or change.removed)
    if names:
        yield f"Updated what {change.name} says of {listed(names[:2])}"


def _titles_of_code(change: FileChange, others: Sequence[FileChange]) -> Iterator[str]:
    if any(line.startswith("<<<<<<< ") for line in change.removed):
        yield f"Settled a merge conflict in {change.name}"
    added, removed = code_in(change.added), code_in(change.removed)
    if Counter(added) == Counter(removed):
        yield from _titles_of_trimmings(change)
        return
    now, before = defined_names(added), defined_names(removed)
    new, gone = _only_in(now, before), _only_in(before, now)
    new = [name for name in new if name.lower().startswith("test")] or new  # and not their helpers
    for other in others:
        moved = [name for name in new if name in defined_names(other.removed)]
        if moved:
            yield f"Moved {listed(moved)} from {other.name} to {change.name}"
    yield from _gained_and_lost(new, gone, change.name)
    cases, old_cases = _test_cases(added), _test_cases(removed)
    if len(cases) > len(old_cases):
        yield from (f"Added the test {case} to {change.name}" for case in _only_in(cases, old_cases)[:3])
    if now:
        verb = "Changed the definition of" if len(added) <= 2 * len(now) else "Reworked"
        yield f"{verb} {listed(now)} in {change.name}"
    unstyled, was_unstyled = ({_STYLING.sub("", line) for line in lines} for lines in (added, removed))
    is_restyled = len(unstyled ^ was_unstyled) * 3 < sum(
        bool(_STYLING.search(line)) for line in added + removed
    )
    if is_restyled or change.name.endswith(_STYLE_EXTENSIONS):
        yield f"Changed the styling in {change.name}"
    yield from _titles_of_fields(change, added, removed)
    yield from _titles_from_comment(change)
    yield from _titles_of_uses(change, added, removed)


def _titles_of_fields(change: FileChange, added: list[str], removed: list[str]) -> Iterator[str]:
    """Give titles for a change to settings or fields. No text is quoted, since it may be a secret."""
    old_values = {found[1]: found[2] for found in map(_SETTING.match, removed) if found}
    for found in filter(None, map(_SETTING.match, added)):
        if old_values.get(found[1], found[2]) != found[2]:
            yield f"Changed {found[1]} from {old_values[found[1]]} to {found[2]} in {change.name}"
    keys, old_keys = _keys_in(added), _keys_in(removed)
    if (len(keys) + len(old_keys)) * 2 > len(added) + len(removed):
        if is_test(change.location) and len(keys) > len(old_keys):
            yield f"Added test cases to {change.name}"
        yield from _gained_and_lost(_only_in(keys, old_keys), _only_in(old_keys, keys), change.name, "field")
    if len(keys) == len(added) and set(keys) == set(old_keys) and keys and len(old_keys) == len(removed):
        yield f"Changed {'the value of' if ': ' in added[0] else 'the field'} {listed(keys)} in {change.name}"


def _titles_of_trimmings(change: FileChange) -> Iterator[str]:
    """Give titles for a change that left the code itself as it was."""
    lines = change.added + change.removed
    imports = [line for line in lines if _IMPORT.match(line)]
    names = _names_used(lines)
    verb = "Updated" if change.added and change.removed else "Added" if change.added else "Removed"
    if any(map(_LINT_EXCEPTION.search, lines)):
        yield f"{verb} exceptions to lint rules in {change.name}"
    elif imports:
        yield f"{verb} imports in {change.name}"
    elif any(_is_comment(line) or _TRAILING_COMMENT.search(line) for line in lines):
        yield f"{verb} comments{f' about {names[0]}' if names else ''} in {change.name}"


def _titles_from_comment(change: FileChange) -> Iterator[str]:
    """Give a title from a small change's one comment, if that says what the code is to do."""
    runs = [list(run) for is_comment, run in groupby(change.added, _is_comment) if is_comment]
    if len(runs) == 1 and len(change.added) <= _SMALL_CHANGE:
        order = " ".join(line.lstrip("/#*{ ").rstrip("*/} ") for line in runs[0]).partition(". ")[0]
        title = whole_clause(f"Changed {change.name} to {order[:1].lower()}{order[1:]}")
        if title and in_the_past(re.sub("^(?:Always|Only|Also) ", "", order)):
            yield title


def _titles_of_uses(change: FileChange, added: list[str], removed: list[str]) -> Iterator[str]:
    """Give titles by what the lines call. Other names say little, unless they are all that changed."""
    file_name = change.name
    imports = " ".join(filter(_IMPORT.match, change.added))
    is_tiny = not added or (len(added) <= 2 and len(removed) <= 2)
    for names_in in (_names_called, _names_used) if is_tiny else (_names_called,):
        now, before = names_in(added), names_in(removed)
        new, gone = _only_in(now, before)[:10], _only_in(before, now)[:10]
        # One call among many lines is not what they are about, unless it was imported for them.
        new = [name for name in new if name in imports or _is_common(name, added)]
        gone = [name for name in gone if _is_common(name, removed)]
        if 0 < len(new) <= 2 and 0 < len(gone) <= 2:
            yield f"Changed {file_name} to use {listed(new)} instead of {listed(gone)}"
        if new:
            yield f"Changed {file_name} to use {' and '.join(new[:2])}"
            yield f"Changed {file_name} to use {new[0]}"
        if gone and len(removed) >= len(added):
            yield f"Removed uses of {listed(gone[:2])} from {file_name}"


def _gained_and_lost(new: list[str], gone: list[str], file_name: str, noun: str = "") -> Iterator[str]:
    def named(names: list[str]) -> str:
        return f"the {noun}{'s' * (len(names) > 1)} {listed(names)}" if noun else listed(names)

    if new and gone:
        yield f"Added {named(new)} and removed {listed(gone)} in {file_name}"
    if new and len(new) == len(gone):
        yield f"Replaced {gone[0]} with {new[0]}"
    if 0 < len(new) < len(gone):
        kind = noun or ("test" if is_test(file_name) else "definition")
        yield f"Replaced {len(gone)} {kind}s with {listed(new)} in {file_name}"
    if len(new) > len(gone):
        yield f"Added {named(new)} to {file_name}"
    if gone and not new:
        yield f"Removed {named(gone)} from {file_name}"


def code_in(lines: Iterable[str]) -> list[str]:
    """Leave out comments, imports and lone brackets."""
    code = (
        _TRAILING_COMMENT.sub("", line) for line in lines if not (_COMMENT.match(line) or _IMPORT.match(line))
    )
    return [line for line in code if any(map(str.isalnum, line))]


def _is_common(name: str, lines: list[str]) -> bool:
    return sum(name in line for line in lines) * _LINES_PER_CALL >= len(lines)


def _names_called(lines: list[str]) -> list[str]:
    """List the components, and the functions of several words, that the lines call."""
    calls = (
        name for line in lines for name in _CALL.findall(line) if _COMPOUND.search(name.rpartition(".")[2])
    )
    return _by_prominence(Counter([*calls, *(name for line in lines for name in _ELEMENT.findall(line))]))


def _names_used(lines: Iterable[str]) -> list[str]:
    """List the names of several words that the lines use."""
    counts: Counter[str] = Counter()
    for line in lines:
        code = _STRING.sub(_unless_one_word, _STYLING.sub("", line))
        counts.update({*filter(_COMPOUND.search, _NAME.findall(code)), *_ELEMENT.findall(code)})
    return _by_prominence(counts)


def _by_prominence(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name] * len(name), name))


def _unless_one_word(string: re.Match[str]) -> str:
    return " " if " " in string[0] else string[0]


def _is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def _headings(lines: Iterable[str]) -> list[str]:
    return [f'"{found[1]}"' for found in map(_HEADING.match, lines) if found]


def _test_cases(lines: Iterable[str]) -> list[str]:
    return [f'"{found[2]}"' for found in map(_TEST_CASE.match, lines) if found]


def _keys_in(lines: Iterable[str]) -> list[str]:
    return [found[1] for found in map(_KEY.match, lines) if found]


def _only_in(names: Iterable[str], others: Iterable[str]) -> list[str]:
    excluded = set(others)
    return [name for name in dict.fromkeys(names) if name not in excluded]
