"""The commits that a shell call made."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cursor_chat_history.readers.shell.invocations import VIEWERS, Invocation
from cursor_chat_history.readers.shell.scripts import OUR_PROGRAM
from cursor_chat_history.store import CommitClaim, Message

_COMMIT_LINE = re.compile(
    r"^\[(?:[^\s\]]++|detached HEAD) (?:\([^()\n]{1,30}\) )?([0-9a-f]{7,64})\] ?(.*)$", re.MULTILINE
)
_COMMITTING = ("git commit", "git revert")
_REPLAYING = ("git cherry-pick", "git rebase", "git am")  # these print commits too, but somebody else's
_MAKES_NO_COMMIT = frozenset({"--dry-run", "--no-commit", "--abort", "--quit"})
_MESSAGE_FLAG = re.compile(r"-[a-zA-Z]*m|--message")
_RUN_NOTHING = frozenset(
    {"export", "set", "unset", "for", "test", "[", "ls", "find", "mkdir", "rm", "cp", "mv", "chmod", "touch"}
)


def runs_git_commit(invocation: Invocation) -> bool:
    """Whether it asks git itself for a new commit."""
    if invocation.command.program != "git":
        return False
    return invocation.name in _COMMITTING and _MAKES_NO_COMMIT.isdisjoint(invocation.arguments)


def claims_of(message: Message, invocations: Sequence[Invocation]) -> Sequence[CommitClaim]:
    """Give the commits that a call made, counting any that its agent has already reported.

    The output names them, as in `[main 1a2b3c4] subject`. With `-q`, or output cut short, the subjects in
    the commands have to do.
    """
    subjects = [_subject_of(invocation) for invocation in invocations if runs_git_commit(invocation)]
    if not subjects and not any(map(_is_task_that_may_commit, invocations)):
        return message.commits
    printed = [
        CommitClaim(commit, subject.strip()) for commit, subject in _COMMIT_LINE.findall(message.output)
    ]
    if any(invocation.name in _REPLAYING for invocation in invocations):
        printed = [claim for claim in printed if _has_subject_among(claim, subjects)]
    elif not printed and message.commits:
        return message.commits
    if printed:
        return printed
    if "nothing to commit" in message.output[:200]:
        return ()
    # A chain can fail after its commit. A commit that failed by itself made nothing.
    if message.failed and "&&" not in message.text.partition("commit")[2]:
        return ()
    return [CommitClaim(subject=subject) for subject in subjects if subject] or ()


def _has_subject_among(claim: CommitClaim, subjects: list[str]) -> bool:
    """Git prints a first paragraph of several lines as one, so a given subject may be only its start."""
    return any(subject and (claim.subject or "").startswith(subject) for subject in subjects)


def _is_task_that_may_commit(invocation: Invocation) -> bool:
    """Whether it is a script or a task named for committing. Its output will show if it did."""
    command = invocation.command
    if command.program in VIEWERS or command.program in _RUN_NOTHING or command.program == OUR_PROGRAM:
        return False
    for before, word in pairwise(["", *command.words]):
        is_setting = "=" in word or (before.startswith("--") and before != "--")
        if not is_setting and ("commit" in word or "release" in word):
            return True
    return False


def _subject_of(invocation: Invocation) -> str:
    """The first line of the message that `git commit` was given, if the command shows one."""
    if invocation.name != "git commit":
        return ""
    arguments = invocation.arguments
    given = [value for flag, value in pairwise(arguments) if _MESSAGE_FLAG.fullmatch(flag)]
    given += [word.removeprefix("--message=") for word in arguments if word.startswith("--message=")]
    given += [invocation.saved_text(name) or "" for flag, name in pairwise(arguments) if flag == "-F"]
    text = next(filter(None, given), invocation.input_text or "")
    subject = text.strip().partition("\n")[0]
    if subject.count("`") % 2 or "`n`n" in subject:  # PowerShell's line break, and not quoted code
        subject = subject.partition("`n")[0]
    return subject.strip()
