"""The commits that a shell call made, as opposed to those that it only replayed."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise

from cursor_chat_history.readers.shell.parse import OUR_PROGRAM, VIEWERS, Invocation
from cursor_chat_history.store import CommitClaim, Message
from cursor_chat_history.store.paths import is_within
from cursor_chat_history.store.patterns import lazy_regex

_COMMIT_LINE = lazy_regex(
    r"^\[(?:[^\s\]]++|detached HEAD) (?:\([^()\n]{1,30}\) )?([0-9a-f]{7,64})\] ?(.*)$", re.MULTILINE
)
_COMMITTING = ("git commit", "git revert")
_REPLAYING = ("git cherry-pick", "git rebase", "git am")  # these print commits too, but somebody else's
_MAKES_NO_COMMIT = frozenset({"--dry-run", "--no-commit", "--abort", "--quit"})
_MESSAGE_FLAG = lazy_regex(r"-[a-zA-Z]*m|--message")
_RUN_NOTHING = frozenset(
    {"export", "set", "unset", "for", "test", "[", "ls", "find", "mkdir", "rm", "cp", "mv", "chmod", "touch"}
)

_MOST_MESSAGES_READ_AGAIN = 50
"""A resumed reading begins at the prompt before, at most, this many of the last messages."""

_MAY_STOP = (*_REPLAYING, "git revert")
_STOPPED = lazy_regex(
    r"^(?:error: )?[Cc]ould not (?:apply|revert) [0-9a-f]{7}|^Patch failed at ", re.MULTILINE
)
_IN_PROGRESS = lazy_regex(
    r"You are (?:currently (?:cherry-picking|reverting|rebasing)|in the middle of an am)"
)
_ENDS_CONFLICT = frozenset({"--continue", "--abort", "--skip", "--quit"})
_REUSES_MESSAGE = ("--no-edit", "-C", "--reuse-message")
_OTHER_MESSAGES = ("-m", "-F", "--file", "--fixup", "--squash")
_KEEPS_OWN_DATE = ("--amend", "--date")
# Git prints the author's date below a commit only if that was taken from elsewhere.
_BORROWED_DATE = lazy_regex(r"^\[[^\n]++\n(?: Author: [^\n]++\n)? Date: ", re.MULTILINE)


class Conflict:
    """Follows a conversation's cherry-picks, rebases, reverts and `am`s that stop at a conflict.

    The commit that finishes one is not the conversation's work, and may come many calls later.
    """

    def __init__(self) -> None:
        self.is_open = False
        self._was_open_at_prompt = False
        self._messages_to_wait = 0
        self._is_from_earlier_turn = False
        self._folder = ""
        self._report = ""
        """What git printed as it stopped, which names the files."""

    @property
    def allows_resuming(self) -> bool:
        """Whether a later reading may begin at a recent prompt, where it would know of no conflict."""
        return self._messages_to_wait <= 0

    def note_message(self, message: Message) -> None:
        """Take each of the conversation's messages, before any shell call's edits are added to it."""
        if message.role in ("user", "notice") and self.is_open:
            self._is_from_earlier_turn = True
            self._was_open_at_prompt = True
            self._messages_to_wait = _MOST_MESSAGES_READ_AGAIN
        elif message.role == "user" and not message.tool:
            self._was_open_at_prompt = False
        if not self._was_open_at_prompt:
            self._messages_to_wait -= 1
        if not self.is_open:
            return
        edits_others = any(posixpath.basename(edit.path) not in self._report for edit in message.edits)
        if self._is_from_earlier_turn and edits_others:  # the user has settled it, and the work has moved on
            self.is_open = False

    def finishing(self, message: Message, invocations: Sequence[Invocation]) -> list[Invocation]:
        """Take a shell call, and pick those of its commands that finish a conflict."""
        found = []
        for invocation in invocations:
            if invocation.command.program != "git":
                continue
            if invocation.name in _MAY_STOP and "--continue" in invocation.arguments:
                found.append(invocation)
            if self._is_open_in(invocation.folder or ""):
                if invocation.name == "git commit" and runs_git_commit(invocation):
                    found.append(invocation)
                    self.is_open = message.failed and not _COMMIT_LINE.search(message.output)
                elif _shows_conflict_over(invocation, message.output):
                    self.is_open = False
            if _shows_conflict(invocation, message.output):
                self.is_open = True
                self._is_from_earlier_turn = False
                self._folder = invocation.folder or ""
                self._report = message.output
        return found

    def _is_open_in(self, folder: str) -> bool:
        return self.is_open and (is_within(folder, self._folder) or is_within(self._folder, folder))


def _shows_conflict(invocation: Invocation, output: str) -> bool:
    if invocation.name == "git status":
        return bool(_IN_PROGRESS.search(output))
    if invocation.name == "git pull":  # its conflict may be a merge's
        return bool(_STOPPED.search(output))
    if invocation.name not in _MAY_STOP or not {"--abort", "--quit"}.isdisjoint(invocation.arguments):
        return False
    return "CONFLICT (" in output or bool(_STOPPED.search(output))


def _shows_conflict_over(invocation: Invocation, output: str) -> bool:
    if invocation.name == "git status":
        return "On branch " in output
    if invocation.name == "git reset":
        return "--hard" in invocation.arguments
    return invocation.name in _MAY_STOP and not _ENDS_CONFLICT.isdisjoint(invocation.arguments)


def runs_git_commit(invocation: Invocation) -> bool:
    """Whether it asks git itself for a new commit."""
    if invocation.command.program != "git":
        return False
    return invocation.name in _COMMITTING and _MAKES_NO_COMMIT.isdisjoint(invocation.arguments)


def commit_claims(
    message: Message, invocations: Sequence[Invocation], conflict: Conflict
) -> Sequence[CommitClaim]:
    """Give the commits that a call made, counting any that its agent has already reported.

    The output names them, as in `[main 1a2b3c4] subject`. With `-q`, or output cut short, the subjects in
    the commands have to do.
    """
    committing = list(filter(runs_git_commit, invocations))
    replays = conflict.finishing(message, invocations)
    replays += [commit for commit in committing if _repeats_a_commit(commit, invocations, message.output)]
    subjects = [_subject_of(commit) for commit in committing if not any(commit is other for other in replays)]
    if not subjects and not any(map(_is_task_that_may_commit, invocations)):
        return () if replays else message.commits
    printed = [
        CommitClaim(commit, subject.strip()) for commit, subject in _COMMIT_LINE.findall(message.output)
    ]
    if replays or any(invocation.name in _REPLAYING for invocation in invocations):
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


def _repeats_a_commit(invocation: Invocation, invocations: Sequence[Invocation], output: str) -> bool:
    """Whether `git commit` took another commit's message or date, as after a conflict that we did not see."""
    arguments = invocation.arguments
    if invocation.name != "git commit" or any(word.startswith(_KEEPS_OWN_DATE) for word in arguments):
        return False
    if sum(other.name in (*_COMMITTING, *_REPLAYING, "git merge") for other in invocations) > 1:
        return False  # the message or the output may be the other command's
    if _BORROWED_DATE.search(output):
        return True
    has_message = _subject_of(invocation) or any(word.startswith(_OTHER_MESSAGES) for word in arguments)
    return not has_message and any(word.startswith(_REUSES_MESSAGE) for word in arguments)
