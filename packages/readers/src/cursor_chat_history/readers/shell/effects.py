"""The commits that a shell call made and the files that it changed."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from cursor_chat_history.readers.formats.patches import lines_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.shell.scripts import Command, commands_in
from cursor_chat_history.store import CommitClaim, Edit, EditAction, Message, Touch

_MAY_MATTER = re.compile(
    r"commit|revert|release|\b(?:rm|mv|cp|sed|perl|tee|touch|add)\b|>|<<|-w\b|--write|--fix"
)
_COMMIT_LINE = re.compile(
    r"^\[(?:[^\s\]]++|detached HEAD) (?:\([^()\n]{1,30}\) )?([0-9a-f]{7,64})\] ?(.*)$", re.MULTILINE
)
_COMMITTING = ("commit", "revert")  # a rebase or a cherry-pick only replays somebody else's commits
_ONLY_SHOWS = (
    "git",
    "cat",
    "grep",
    "rg",
    "head",
    "tail",
    "echo",
    "printf",
    "sed",
    "awk",
    "jq",
    "less",
    "cd",
    "gh",
    "curl",
)
_OUR_PROGRAM = "cursor-chat-history-mcp"
_MESSAGE_FLAG = re.compile(r"-[a-zA-Z]*m|--message")
_NOT_A_FILE = re.compile(r"[\s]{2}|[$*?{}`\n]|^[-+&]|^/dev/|^\.+$")
_SCRIPT_WRITES = re.compile(r"\.write|writeFile")
_QUOTED_FILE = re.compile(r"""["']([\w./@\[\]-]{1,200}\.\w{1,8})["']""")


def note_effects(message: Message, workspace: str | None) -> None:
    """Add to a shell call what its command and its output prove."""
    if not _MAY_MATTER.search(message.text):
        return
    cwd = message.cwd or workspace
    subjects: list[str | None] = []
    may_commit, changes = False, list[Edit | Touch]()
    for command in commands_in(message.text):
        program = posixpath.basename(command.words[0])
        verb, arguments, folder = (
            _git_parts(command, cwd) if program == "git" else ("", command.words[1:], cwd)
        )
        if program in ("cd", "pushd") and arguments:
            cwd = absolute_path(arguments[-1], cwd) or cwd
        elif verb in _COMMITTING and "--dry-run" not in arguments:
            may_commit, message.cwd = True, folder
            subjects += [_subject(arguments, command.document)] if verb == "commit" else []
        elif program not in (*_ONLY_SHOWS, _OUR_PROGRAM) and re.search(
            "commit|release", " ".join(command.words)
        ):
            may_commit = True  # a script or a task that commits, which its output will show
        if not message.failed:
            changes += _changes(command, f"{program} {verb}".strip(), arguments, folder)
    message.edits = [change for change in changes if isinstance(change, Edit)]
    message.touches = [*message.touches, *(change for change in changes if isinstance(change, Touch))]
    if may_commit:
        message.commits = _claims(message, subjects) or message.commits


def _git_parts(command: Command, cwd: str | None) -> tuple[str, list[str], str | None]:
    words = iter(command.words[1:])
    for word in words:
        if word == "-C":
            cwd = absolute_path(next(words, ""), cwd) or cwd
        elif word == "-c":
            next(words, "")
        elif not word.startswith("-"):
            return word, list(words), cwd
    return "", [], cwd


def _subject(arguments: list[str], document: str | None) -> str | None:
    given = [value for flag, value in pairwise(arguments) if _MESSAGE_FLAG.fullmatch(flag)]
    given += [word.removeprefix("--message=") for word in arguments if word.startswith("--message=")]
    return (given[0] if given else document or "").strip().partition("\n")[0].strip() or None


def _claims(message: Message, subjects: list[str | None]) -> list[CommitClaim]:
    """Git prints `[main 1a2b3c4] subject`. With `-q`, or output cut short, the subject has to do."""
    printed = [
        CommitClaim(commit, subject.strip()) for commit, subject in _COMMIT_LINE.findall(message.output)
    ]
    if printed or message.commits or "nothing to commit" in message.output[:200]:
        return printed
    # A chain can fail after its commit. A commit that failed by itself made nothing.
    went_on = not message.failed or "&&" in message.text.partition("commit")[2]
    return [CommitClaim(subject=subject) for subject in subjects if subject and went_on]


def _changes(command: Command, program: str, arguments: list[str], cwd: str | None) -> Iterator[Edit | Touch]:
    def located(names: Iterable[str]) -> list[str]:
        return [path for name in names if not _NOT_A_FILE.search(name) and (path := absolute_path(name, cwd))]

    targets = located([*command.outputs, *(arguments if program == "tee" else ())])
    if command.document is not None and program in ("cat", "tee"):
        action: EditAction = "update" if command.appends or "-a" in arguments else "create"
        yield from (Edit(path, lines_of(command.document), action=action) for path in targets)
    else:
        yield from (
            Touch(path, "shell")
            for path in targets + located(_changed_by(program, arguments, command.document))
        )


def _changed_by(program: str, arguments: list[str], document: str | None) -> Iterator[str]:
    names = [word for word in arguments if not word.startswith("-")]
    if program in ("rm", "touch", "git rm", "git add"):
        yield from names
    elif program in ("mv", "git mv", "cp") and len(names) > 1:
        yield from names[-1:] if program == "cp" else names
        yield from (
            posixpath.join(names[-1], posixpath.basename(name))
            for name in names[:-1]
            if "." not in posixpath.basename(names[-1])
        )
    elif program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in arguments):
        yield from (name for name in [name for name in names if name][1:] if not re.match(r"s\W", name))
    elif {"-w", "--write", "--fix"}.intersection(arguments) and program not in _ONLY_SHOWS:
        yield from (name for name in names if "." in name[1:])
    elif document and _SCRIPT_WRITES.search(document):
        yield from _QUOTED_FILE.findall(document)
