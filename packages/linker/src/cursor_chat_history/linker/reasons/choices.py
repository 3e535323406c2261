"""The passages that the user's own model has chosen as the reasons for some lines.

A choice is known by its edit and by the checksums of its lines, not by a commit's hash or by lines' numbers.
So it survives a rebase, and serves a later question that groups those lines in another way.
"""

import posixpath
from binascii import crc32
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.store import Reason
from cursor_chat_history.store.checksums import checksum_of, checksums_of_lines
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read

_OF_COMMIT = "commit "


class Choice(NamedTuple):
    """One answer of a model, as it is stored. It has checksums only, and no words."""

    about: str
    """Stands for the edit, or else for the commit's change to the file."""
    commit_message: str
    """Stands for the message whose passages were on offer."""
    lines: list[str]
    """The checksum of each line, and last one for all of them with the lines around them."""
    passages: list[str]
    """Their ids, best first. Empty if nobody said why."""

    @classmethod
    def of(cls, subject: Subject, chosen: Sequence[Reason]) -> "Choice":
        lines = [*sorted({checksum_of(line) for line in subject.lines}), _in_context(subject)]
        ids = [(_OF_COMMIT if each.speaker == "commit" else "") + each.passage_id for each in chosen]
        return cls(_about(subject), _commit_message(subject), lines, ids)

    def replaces(self, earlier: "Choice", subject: Subject) -> bool:
        """Tell whether this choice, made for the subject, is about all the lines of an earlier one."""
        *own, context = earlier.lines
        is_within = set(own).issubset(self.lines) and not _telling(subject, subject.lines).isdisjoint(own)
        return is_within or context in self.lines


def stored_choice(store: Database, subject: Subject) -> list[str] | None:
    """Give the ids of the chosen passages, best first. None if no model was asked about these lines.

    What was chosen for some of the lines serves for all of them. That nobody said why holds only if a model
    said so of every one.
    """
    choices, is_whole = _choices_for(store, subject)
    in_turn = chain.from_iterable(zip_longest(*(choice.passages for choice in choices)))
    ids = list(dict.fromkeys(name.removeprefix(_OF_COMMIT) for name in in_turn if name))
    return ids if ids or is_whole else None


def is_answered(store: Database, subject: Subject) -> bool:
    """Tell whether a model has been asked about every one of the lines."""
    return _choices_for(store, subject)[1]


def choices_about(transaction: ReadTransaction, conversation_key: int | None, about: str) -> list[Choice]:
    """List the choices for any lines of one edit, newest first."""
    return transaction.rows(
        Choice,
        """SELECT about, commit_message, lines, passages
        FROM chosen_reasons
        WHERE about = :about AND conversation_key IS :key
        ORDER BY key DESC""",
        about=about,
        key=conversation_key,
    )


def _choices_for(store: Database, subject: Subject) -> tuple[list[Choice], bool]:
    """Pick the choices that bear on the lines, and tell whether they cover all of them."""
    with read(store) as transaction:
        stored = choices_about(transaction, subject.conversation_key, _about(subject))
    choices = [choice for each in stored if (choice := _still_true(each, subject))]
    if not choices:
        return [], False
    choices.sort(key=lambda choice: len(choice.lines))  # the narrower the question, the more exact its answer
    wanted = _telling(subject, subject.lines)
    if not wanted:  # a `}`, or a line that the edit has twice, is known by its neighbours
        own = {checksum_of(line) for line in subject.lines}
        neighbours = _telling(subject, subject.around)
        for choice in choices:
            is_among = own.issubset(choice.lines) and not neighbours.isdisjoint(choice.lines)
            if is_among or _in_context(subject) in choice.lines:
                return [choice], True
        return [], False

    for choice in choices:
        if wanted.issubset(choice.lines):
            return [choice], True
    overlapping = [choice for choice in reversed(choices) if not wanted.isdisjoint(choice.lines)]
    return overlapping, wanted.issubset(line for choice in overlapping for line in choice.lines)


def _still_true(choice: Choice, subject: Subject) -> Choice | None:
    """Allow for a commit's message that the model did not see: a first one, or one that was reworded."""
    if subject.commit is None or choice.commit_message == _commit_message(subject):
        return choice
    from_chat = [name for name in choice.passages if not name.startswith(_OF_COMMIT)]
    may_have_lost_its_reason = not from_chat and (choice.passages or subject.commit.body)
    return None if may_have_lost_its_reason else choice._replace(passages=from_chat)


def _telling(subject: Subject, lines: Iterable[str]) -> set[str]:
    """Give the checksums of those lines that tell which part of the edit is meant."""
    times_added = Counter(checksums_of_lines(subject.added))
    checksums = (checksum_of(line) for line in lines if any(map(str.isalnum, line)))
    return {checksum for checksum in checksums if times_added[checksum] <= 1}


def _about(subject: Subject) -> str:
    name = posixpath.basename(subject.path)
    if subject.conversation_key is None:
        return _digest(name, _commit_message(subject))
    return _digest(name, str(subject.message_number), subject.added, subject.removed)


def _commit_message(subject: Subject) -> str:
    return _digest(subject.commit.subject, subject.commit.body) if subject.commit else ""


def _in_context(subject: Subject) -> str:
    return _digest(*subject.lines, *subject.around)


def _digest(*parts: str) -> str:
    whole = "\0".join(parts).encode(errors="replace")
    return f"{crc32(whole):08x}"
