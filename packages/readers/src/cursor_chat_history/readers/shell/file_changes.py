"""The files that a shell command changed."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.patches import edit_from_replacements, edits_from_move
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.applied_patches import edits_by_patch
from cursor_chat_history.readers.shell.invocations import VIEWERS, Invocation
from cursor_chat_history.readers.shell.programs.running import writes_by_program
from cursor_chat_history.readers.shell.programs.writes import Write
from cursor_chat_history.readers.shell.substitutions import in_place_edit
from cursor_chat_history.store import Edit, EditAction, Touch

_NOT_A_FILE = re.compile(r"[\s]{2}|[*?{}`\n]|^[-&$]|\$$|^/dev/|^\.+$")
_FORMATTER_FLAGS = frozenset({"-w", "--write", "--fix"})
_MOVES = ("mv", "git mv")
_MOVES_NOTHING_FOR_SURE = frozenset({"-n", "--dry-run", "--no-clobber", "-i", "-k", "-t"})
_SET_ASIDE = ("", ".bak", ".backup", ".orig", ".old", ".new", ".tmp")


def changes_by(invocation: Invocation, output: str) -> tuple[list[Edit], list[Touch]]:
    """Give a command's edits, and the files that it changed in some way. `output` is the whole script's."""
    document = invocation.copied_document
    if document is not None:
        action: EditAction = "update" if invocation.appends else "create"
        paths = _paths(invocation.outputs, invocation)
        return [Edit(path, lines_of(document), action=action) for path in paths], []
    writes = _writes(invocation)
    edits = [*edits_by_patch(invocation), *_moves(invocation), *_edits_from(writes, invocation)]
    if edits and _complains(invocation, output):
        return [], []
    names = [*invocation.outputs, *_changed_names(invocation), *dict.fromkeys(write.name for write in writes)]
    touches = [Touch(path, "shell") for path in _paths(names, invocation)]
    if invocation.command.may_not_run:
        return [], touches
    return edits, touches


def _complains(invocation: Invocation, output: str) -> bool:
    """Whether the output shows that the command failed. A script's status is only that of its last."""
    program = re.escape(invocation.command.program)
    signs = [rf"^{program}: ", rf"\b{program}: (?:command )?not found", f"command not found: {program}"]
    if invocation.name in ("git apply", "git mv"):
        signs.append(r"^(?:error|fatal): ")
    elif invocation.name in ("patch", "apply_patch"):
        signs.append(
            r"hunks? (?:FAILED|failed|ignored)|can't find file|No file to patch|^Failed to |Invalid patch"
        )
    elif invocation.name not in ("sed", "gsed", "mv"):
        signs.append(r'^ +File "<(?:stdin|string)>"|^Traceback |^Node\.js v\d|^Can\'t open| at -e? line \d')
    return any(re.search(sign, output, re.MULTILINE) for sign in signs)


def _writes(invocation: Invocation) -> list[Write]:
    rewritten = in_place_edit(invocation)
    if rewritten:
        return [Write(name, rewritten.replacements) for name in rewritten.names]
    return writes_by_program(invocation)


def _edits_from(writes: list[Write], invocation: Invocation) -> Iterator[Edit]:
    """An edit for each write that shows some of its text."""
    for write in writes:
        for path in _paths([write.name], invocation):
            edit = edit_from_replacements(path, write.replacements)
            if write.whole_text is not None:
                edit = Edit(path, lines_of(write.whole_text), action="create")
            if any(line.strip() for line in (*edit.added, *edit.removed)):
                yield edit


def _moves(invocation: Invocation) -> Iterator[Edit]:
    """The edits for each file that was moved, unless it may be a folder or was only set aside."""
    names = _operands(invocation)
    if invocation.name not in _MOVES or _MOVES_NOTHING_FOR_SURE.intersection(invocation.arguments):
        return
    if len(names) < 2 or names[-1] in invocation.command.filled_in:
        return
    for source, target in zip(names[:-1], _names_in_target_folder(names) or names[-1:], strict=False):
        paths = _paths([source, target], invocation)
        if len(paths) == 2 and not any(posixpath.splitext(path)[1] in _SET_ASIDE for path in paths):
            yield from edits_from_move(*paths)


def _paths(names: Sequence[str], invocation: Invocation) -> list[str]:
    known = [name for name in names if not _is_filled_in(name, invocation) and not _NOT_A_FILE.search(name)]
    paths = (absolute_path(name, invocation.folder) for name in known)
    return [path for path in paths if path]


def _is_filled_in(name: str, invocation: Invocation) -> bool:
    """Whether the shell made the name. A `$` can also be part of one, as in `routes/$id.tsx`."""
    filled_in = invocation.command.filled_in
    return name in filled_in or ("$" in name and bool(filled_in))


def _operands(invocation: Invocation) -> list[str]:
    return [word for word in invocation.arguments if not word.startswith("-")]


def _changed_names(invocation: Invocation) -> list[str]:
    program = invocation.name
    names = _operands(invocation)
    if program in ("rm", "touch", "git rm"):
        return names
    if program in _MOVES and len(names) > 1:
        return names + _names_in_target_folder(names)
    if program == "cp" and len(names) > 1:
        return names[-1:] + _names_in_target_folder(names)
    if _FORMATTER_FLAGS.intersection(invocation.arguments) and program not in (*VIEWERS, "perl"):
        return [name for name in names if "." in name[1:]]
    return []


def _names_in_target_folder(names: list[str]) -> list[str]:
    """Where moved or copied files end up if the last name is a folder, as one with no dot may be."""
    *sources, target = names
    if target != "." and "." in posixpath.basename(target):
        return []
    return [posixpath.join(target, posixpath.basename(source)) for source in sources]
