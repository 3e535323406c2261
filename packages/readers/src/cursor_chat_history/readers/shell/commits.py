"""The commits that a shell call made."""

import re
from itertools import pairwise

from cursor_chat_history.readers.shell.invocations import VIEWERS, Invocation
from cursor_chat_history.readers.shell.scripts import OUR_PROGRAM
from cursor_chat_history.store import CommitClaim, Message

_COMMIT_LINE = re.compile(
    r"^\[(?:[^\s\]]++|detached HEAD) (?:\([^()\n]{1,30}\) )?([0-9a-f]{7,64})\] ?(.*)$", re.MULTILINE
)
_COMMITTING = ("git commit", "git revert")  # a rebase or a cherry-pick only replays somebody else's commits
_MESSAGE_FLAG = re.compile(r"-[a-zA-Z]*m|--message")


def runs_git_commit(invocation: Invocation) -> bool:
    """Whether it asks git itself for a new commit."""
    if invocation.command.program != "git":
        return False
    return invocation.name in _COMMITTING and "--dry-run" not in invocation.arguments


def may_commit(invocation: Invocation) -> bool:
    """Whether it commits, or is a script or a task that may. Its output will show if it did."""
    if runs_git_commit(invocation):
        return True
    command = invocation.command
    if command.program in VIEWERS or command.program == OUR_PROGRAM:
        return False
    return any("commit" in word or "release" in word for word in command.words)


def subject_of(invocation: Invocation) -> str:
    """The first line of the message that `git commit` was given, if the command shows one."""
    if invocation.name != "git commit":
        return ""
    arguments = invocation.arguments
    given = [value for flag, value in pairwise(arguments) if _MESSAGE_FLAG.fullmatch(flag)]
    given += [word.removeprefix("--message=") for word in arguments if word.startswith("--message=")]
    given.append(invocation.command.document or "")
    return given[0].strip().partition("\n")[0].strip()


def claims_of(message: Message, subjects: list[str]) -> list[CommitClaim]:
    """The commits that a call's output names, as in `[main 1a2b3c4] subject`.

    With `-q`, or output cut short, the `subjects` from its commands have to do.
    """
    printed = _COMMIT_LINE.findall(message.output)
    if printed:
        return [CommitClaim(commit, subject.strip()) for commit, subject in printed]
    if message.commits or "nothing to commit" in message.output[:200]:
        return []
    # A chain can fail after its commit. A commit that failed by itself made nothing.
    if message.failed and "&&" not in message.text.partition("commit")[2]:
        return []
    return [CommitClaim(subject=subject) for subject in subjects if subject]
