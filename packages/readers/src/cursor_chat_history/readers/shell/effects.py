"""What a shell call's command and output show: its commits, the files it changed and the paths it named."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from cursor_chat_history.readers.formats.edits import (
    edit_from_block,
    edit_from_replacements,
    edits_from_diff,
    edits_from_move,
    edits_from_patch,
)
from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.shell.commits import Conflict, commit_claims, runs_git_commit
from cursor_chat_history.readers.shell.packages import MAY_CHANGE_PACKAGES, package_files
from cursor_chat_history.readers.shell.parse import (
    OUR_PROGRAM,
    VIEWERS,
    Invocation,
    commands_in,
    invocations_in,
)
from cursor_chat_history.readers.shell.python import Write
from cursor_chat_history.readers.shell.scripts import in_place_edit, writes_by_program
from cursor_chat_history.store import Edit, EditAction, Message, Touch
from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.patterns import lazy_regex

# Most commands only look at things, and this spares them being parsed.
_MAY_MATTER = lazy_regex(
    r"commit|revert|release|\b(?:rm|mv|cp|g?sed|perl|tee|touch)\b|>|<<|-w\b|[Ww]rite|--fix"
    r"|open\(|appendFile|apply_patch|-[Cc]ontent\b|[Oo]ut-[Ff]ile|cherry-pick|rebase|git (?:am|pull)\b"
)

_NOT_A_FILE = lazy_regex(r"[\s]{2}|[*?{}`\n]|^[-&$]|\$$|^/dev/|^\.+$")
_FORMATTER_FLAGS = frozenset({"-w", "--write", "--fix"})
_MOVES = ("mv", "git mv")
_MOVES_NOTHING_FOR_SURE = frozenset({"-n", "--dry-run", "--no-clobber", "-i", "-k", "-t"})
_BACKUP_SUFFIXES = ("", ".bak", ".backup", ".orig", ".old", ".new", ".tmp")

_PATCH_ONLY_CHECKS = frozenset({"--check", "--stat", "--numstat", "--summary", "--dry-run", "-C"})
_PATCH_LEAVES_FILES_OR_UNDOES = frozenset({"--cached", "-R", "--reverse", "-o", "--output"})
_PATCH_LIMITS_FILES = ("--include", "--exclude")
_STRIP_OPTION = lazy_regex(r"(?:^| )(?:-[a-zA-Z]*p ?|--strip[= ])(\d{1,2})(?= |$)")

_HOME = lazy_regex(r"(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")
_PATH_LIKE = lazy_regex(r"[^\n|]{1,400}")
# In a variable's value, say, or in the text of a program that the script runs.
_PATH_ANYWHERE = lazy_regex(r"""(?<=["'=(])(?:/|~/|\.\./)[\w.-][\w./-]{0,400}+""")
_GLOB = lazy_regex(r"[\w ./:~-]*+(?:\*[\w./-]*+){1,2}")
_MOST_PATHS = 100


def note_effects(message: Message, workspace: str | None, conflict: Conflict | None = None) -> None:
    """Add its edits, touches and commits to the message of a shell call.

    `conflict` has followed the conversation's earlier messages.
    """
    conflict = conflict or Conflict()
    tells_of_conflict = conflict.is_open or "You are " in message.output  # as `git status` puts it
    if not (
        tells_of_conflict or _MAY_MATTER.search(message.text) or MAY_CHANGE_PACKAGES.search(message.text)
    ):
        return
    invocations = list(invocations_in(message.text, message.cwd or workspace))
    edits = []
    touches = list(message.touches)
    for invocation in invocations:
        if not message.failed:
            its_edits, its_touches = _changes_by(invocation, message.output)
            edits += its_edits
            touches += its_touches
        if runs_git_commit(invocation):
            message.cwd = invocation.folder
    message.edits = edits
    message.touches = touches
    message.commits = commit_claims(message, invocations, conflict)


def paths_named(script: str, cwd: str | None) -> Iterator[str]:
    """Give each word of a script as a path. A word that is none gives a path that no exclusion has."""
    if OUR_PROGRAM not in script:
        yield from filter(
            None, (_as_path(path, cwd) for path in _PATH_ANYWHERE.findall(script)[:_MOST_PATHS])
        )
    for command in commands_in(script):
        if command.program == OUR_PROGRAM:
            continue  # `exclude` names a project without looking into it
        for word in (*command.words, *command.outputs):
            if word.startswith("-"):
                word = word.partition("=")[2]
            path = _as_path(word, cwd)
            if path:
                yield path
                yield from _glob_matches(path)
        if command.new_folder:
            cwd = _as_path(command.new_folder, cwd) or cwd


def _changes_by(invocation: Invocation, output: str) -> tuple[list[Edit], list[Touch]]:
    """Give a command's edits, and the files that it changed in some way. `output` is the whole script's."""
    document = invocation.copied_document
    if document is not None:
        action: EditAction = "update" if invocation.appends else "create"
        paths = _literal_paths(invocation.outputs, invocation)
        return [edit_from_block(path, lines_of(document), action) for path in paths], []
    managed = package_files(invocation, output)
    if managed is not None:
        paths = [*_literal_paths(invocation.outputs, invocation), *managed]
        return [], [Touch(path, "shell") for path in paths]
    writes = _writes(invocation)
    edits = [*_edits_by_patch(invocation), *_moves(invocation), *_edits_from(writes, invocation)]
    if edits and _shows_failure(invocation, output):
        return [], []
    names = [*invocation.outputs, *_changed_names(invocation), *dict.fromkeys(write.name for write in writes)]
    touches = [Touch(path, "shell") for path in _literal_paths(names, invocation)]
    if invocation.command.may_not_run:
        return [], touches
    return edits, touches


def _shows_failure(invocation: Invocation, output: str) -> bool:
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
        for path in _literal_paths([write.name], invocation):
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
        paths = _literal_paths([source, target], invocation)
        if len(paths) == 2 and not any(posixpath.splitext(path)[1] in _BACKUP_SUFFIXES for path in paths):
            yield from edits_from_move(*paths)


def _literal_paths(names: Sequence[str], invocation: Invocation) -> list[str]:
    """Give the absolute paths of those names that the script spells out."""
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


def _edits_by_patch(invocation: Invocation) -> list[Edit]:
    """Give the edits of `git apply`, `patch` or `apply_patch`, if the script spells out the patch."""
    if invocation.name in ("apply_patch", "applypatch"):
        return edits_from_patch(invocation.input_text or "".join(invocation.arguments), invocation.folder)
    if invocation.name not in ("git apply", "patch") or not _patch_changes_files(invocation.arguments):
        return []
    names = [word for word in invocation.arguments if not word.startswith("-") and not word.isdigit()]
    saved = next(filter(None, map(invocation.saved_text, names)), None)
    diff = saved or invocation.input_text or ""
    folder = absolute_path(_patch_directory(invocation.arguments), invocation.folder) or invocation.folder
    edits = edits_from_diff(diff, folder, _levels_to_strip(invocation.arguments))
    if invocation.name == "patch" and len(edits) == 1:
        _use_named_file(edits[0], invocation, names, folder)
    return edits


def _patch_changes_files(arguments: list[str]) -> bool:
    if _PATCH_LEAVES_FILES_OR_UNDOES.intersection(arguments):
        return False
    if any(word.startswith(_PATCH_LIMITS_FILES) for word in arguments):
        return False
    return "--apply" in arguments or not _PATCH_ONLY_CHECKS.intersection(arguments)


def _patch_directory(arguments: list[str]) -> str:
    given = [value for flag, value in pairwise(arguments) if flag in ("-d", "--directory")]
    given += [word.removeprefix("--directory=") for word in arguments if word.startswith("--directory=")]
    return given[0] if given else ""


def _levels_to_strip(arguments: list[str]) -> int | None:
    given = _STRIP_OPTION.search(" ".join(arguments))
    return int(given[1]) if given else None


def _use_named_file(edit: Edit, invocation: Invocation, names: list[str], folder: str | None) -> None:
    """Point the edit at the file of `patch FILE`, whatever the diff calls it."""
    for name in names:
        path = absolute_path(name, folder)
        if path and name != _patch_directory(invocation.arguments) and not invocation.saved_text(name):
            edit.path = path
            return


def _glob_matches(path: str) -> list[str]:
    """List the files that the shell expanded a pattern to, as far as they are still there."""
    if "*" not in path or not _GLOB.fullmatch(path):
        return []
    return [name.replace(os.sep, "/") for name in islice(glob.iglob(path), _MOST_PATHS)]


def _as_path(word: str, cwd: str | None) -> str | None:
    if not _PATH_LIKE.fullmatch(word):
        return None
    home = _HOME.match(word)
    if home:
        word = os.path.expanduser("~") + word[home.end() :]
    return absolute_path(word, cwd)
