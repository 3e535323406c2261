"""The words for an abandoned attempt: what it was for, and why it went.

Much else is said in the turns that write and remove some code. So a passage counts only if it is about it.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, candidates, explain
from cursor_chat_history.linker.reasons.giving_up import (
    asks_to_keep,
    gives_up,
    takes_back,
    words_of_giving_up,
)
from cursor_chat_history.linker.reasons.model import fitted_model
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject, subject_of_edit
from cursor_chat_history.linker.reasons.turns import read_turn, said_later
from cursor_chat_history.linker.why.attempts import AbandonedAttempt
from cursor_chat_history.linker.why.commit_bodies import opening_of
from cursor_chat_history.linker.why.readable_quotes import is_prose
from cursor_chat_history.linker.why.results import Removal
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.read.edits import FileAction

_LEAST_LIKELIHOOD = 0.25
_MOSTLY = 0.6
_ENOUGH_TERMS = 3
_CHIEF_WORDS = 3
_LONGEST_STEM = 5
"""A longer term is a whole name from the code."""
_PARAGRAPHS_OF_A_COMMIT = 20


class AttemptReasons:
    """Finds what was said of one attempt."""

    def __init__(self, store: Store, attempt: AbandonedAttempt, text_now: str) -> None:
        self._store = store
        self._attempt = attempt
        self._lines = list(attempt.lines.values())
        self._terms = terms_of("\n".join(attempt.code))
        self._lost_terms = terms_of(" ".join(attempt.own_words())) - _all_terms(text_now)
        self.subjects: list[Subject] = []
        """What the ranker has been asked about."""

    @property
    def was_redone_at_once(self) -> bool:
        """The turn that wrote it also took it out, as when an agent mends its own slip."""
        remover = self._attempt.remover
        return remover is not None and self._turn_of(remover) == self._turn_of(self._attempt.edits[-1])

    def tried(self, line: str) -> Reason | None:
        """Give the best reason for the attempt that was said before it was written.

        It is shown beside one line, so it must share a word with that, or with the file's name.
        """
        edit = self._attempt.main_edit
        shown = terms_of(f"{line} {PurePosixPath(edit.path).stem}")
        for reason in self._reasons_for(edit):
            is_sure = reason.likelihood >= _LEAST_LIKELIHOOD and _number_of(reason) < _number_of(edit)
            if is_sure and self._is_for_it(reason, edit) and shown & terms_of(reason.text):
                return reason
        return None

    def why(self) -> Reason | None:
        """Give the words with which it was taken out or given up."""
        remover = self._attempt.remover
        said = self._said_with_removal(remover) if remover else self._said_afterwards()
        return next((one for one in said if not asks_to_keep(one.passage or one.text, self._names_it)), None)

    def removal(self, commit: CommitMessage) -> Removal:
        """Describe the commit that took it out, with the part of its message that is about the attempt."""
        subject = Subject(self._attempt.main_edit.path, tuple(self._lines), commit=commit)
        passages = candidates(self._store, subject, _PARAGRAPHS_OF_A_COMMIT)
        passages = [
            passage for passage in passages if _is_whole(passage.text) and passage.text not in commit.subject
        ]
        naming = (passage.text for passage in passages if self._has_lost_name(passage))
        about = (passage.text for passage in passages if self._is_about_it(passage))
        reason = next(naming, "") or opening_of(commit.body) or next(about, "")
        return Removal(commit.commit_hash, commit.subject, reason)

    def is_named_in(self, removal: Removal) -> bool:
        """Tell whether a commit speaks of the attempt, and did not just happen to rewrite its lines."""
        chief_terms = terms_of(" ".join(self._attempt.own_words()[:_CHIEF_WORDS]))
        if chief_terms & self._lost_terms & terms_of(f"{removal.subject} {removal.reason}"):
            return True
        if gives_up(removal.subject) and self._terms & terms_of(removal.subject):
            return True
        return self._is_about_it(Reason(text=removal.reason, speaker="commit"))

    def _said_with_removal(self, remover: FileAction) -> Iterator[Reason]:
        last = self._attempt.edits[-1]
        # What led to it cannot be why it went.
        since = _number_of(last) if remover.conversation_key == last.conversation_key else 0
        for reason in self._reasons_for(remover):
            if _number_of(reason) > since and self._is_against_it(reason):
                yield reason
        # A refusal need not be a reason for the code that came instead, so the ranker may pass it over.
        key, prompt_number = self._turn_of(remover)
        if prompt_number > since:
            said = said_later(self._store, key, prompt_number - 1, turns=1) if prompt_number > 1 else []
            prompts = [message for message in said if message.number == prompt_number]
            yield from filter(self._is_refusal, words_of_giving_up(prompts))

    def _said_afterwards(self) -> Iterator[Reason]:
        """Quote what took it back when no edit did: before a rewind, say, or a checkout."""
        last = self._attempt.edits[-1]
        later = said_later(self._store, last.conversation_key, _number_of(last), turns=1)
        for reason in words_of_giving_up(later):
            if reason.speaker == "user" and takes_back(reason.text) and self._terms & terms_of(reason.text):
                yield reason

    def _is_for_it(self, reason: Reason, edit: FileAction) -> bool:
        """Tell whether a quote gives the attempt's purpose, and is no doubt or detail of a plan."""
        if reason.speaker == "thinking" or takes_back(reason.text):
            return False
        if reason.speaker != "user":
            is_fit = is_prose(reason.text, reason.speaker)
        else:  # a question asks for the work only if the work came next
            is_fit = not reason.text.endswith("?") or _number_of(reason) >= self._turn_of(edit)[1]
        return is_fit and _may_explain(reason) and self._is_about_it(reason)

    def _is_against_it(self, reason: Reason) -> bool:
        """Tell whether a quote finds fault with the attempt. An agent says so much that it must name it."""
        if reason.speaker == "thinking" or reason.text.endswith(":"):  # it only weighs up, or leads in
            return False
        if not gives_up(reason.text):
            return (
                bool(reason.before_change)
                and _may_explain(reason)
                and self._attempt.own_words()[0] in reason.text
            )
        return self._is_about_it(reason) if reason.speaker == "user" else self._has_lost_name(reason)

    def _has_lost_name(self, reason: Reason) -> bool:
        return any(len(term) > _LONGEST_STEM for term in terms_of(reason.text) & self._lost_terms)

    def _is_refusal(self, reason: Reason) -> bool:
        return self._names_it(reason.text) or self._is_about_it(reason)

    def _names_it(self, text: str) -> bool:
        return bool(terms_of(text) & self._lost_terms)

    def _is_about_it(self, reason: Reason) -> bool:
        """Tell whether a quote has one of the lost names, or enough of the words that went with the code."""
        if self._has_lost_name(reason):
            return True
        terms = terms_of(reason.text)
        lost = terms & self._lost_terms
        needed = _ENOUGH_TERMS - (reason.speaker == "user")  # people say less, and name no code
        return bool(lost) and len(lost) + len(terms & self._terms) > needed

    def _reasons_for(self, edit: FileAction) -> list[Reason]:
        self.subjects.append(subject_of_edit(self._store, edit, self._lines))
        return explain(self._store, self.subjects[-1], most=MOST_PASSAGES).reasons

    def _turn_of(self, edit: FileAction) -> tuple[int, int]:
        """Give the conversation's key, and the number of the prompt that led to an edit."""
        turn = read_turn(self._store, edit.conversation_key, _number_of(edit))
        return edit.conversation_key, (turn and turn.prompt_number) or 0


def _may_explain(reason: Reason) -> bool:
    """Tell whether a quote does more than lead in, narrate or describe code."""
    wording = fitted_model().wording(reason.text)
    return not reason.text.endswith(":") and max(wording.narrates, wording.describes) < _MOSTLY


def _is_whole(text: str) -> bool:
    """Tell whether a part of a commit's message is more than a lead-in, or a thing named in a list."""
    return text.endswith((".", "。")) or (gives_up(text) and not text.endswith(":"))


def _all_terms(text: str) -> set[str]:
    """Give the terms of a text of any length."""
    words = sorted(set(re.findall(r"\w+", text)))
    return set().union(*(terms_of(" ".join(words[at : at + 100])) for at in range(0, len(words), 100)))


def _number_of(said: Reason | FileAction) -> int:
    return said.message_number or 0
