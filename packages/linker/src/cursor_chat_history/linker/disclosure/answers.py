"""Applying the rule to the answers of `why` that are meant for other people."""

from collections.abc import Iterable, Iterator, Sequence

from cursor_chat_history.linker.disclosure.rule import Disclosure, QuoteDecision
from cursor_chat_history.linker.disclosure.withheld import (
    WithheldNames,
    withheld_names,
)
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.log import RangeCommit, in_history
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, MOST_REASONS, explain
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.stored_repositories import find_repository
from cursor_chat_history.linker.why.branch import summarize_branch
from cursor_chat_history.linker.why.results import (
    BranchSummary,
    FileContext,
    FileConversation,
    LineChange,
    LineOrigin,
)
from cursor_chat_history.store import ConversationRow, Reason, Store
from cursor_chat_history.store.read.links import repository_links

_NEVER_COMMITTED = ("uncommitted", "discarded")


def keep_only_publishable(store: Store, checkout: Checkout, found: FileContext) -> None:
    """Cut the answer for a file down to what the rule lets leave unasked. This changes `found` itself."""
    _AnswerFilter(store, checkout, ["HEAD"]).keep_in_file(found)


def publishable_summary(store: Store, checkout: Checkout, commits: Sequence[RangeCommit]) -> BranchSummary:
    """Sum some commits up for a pull request, with only what the rule lets leave unasked."""
    answer_filter = _AnswerFilter(store, checkout, [commit.hash for commit in commits])
    return summarize_branch(store, checkout, commits, answer_filter.leaving)


class _AnswerFilter:
    """Takes out of one answer the quotes, titles and turns that may not leave."""

    def __init__(self, store: Store, checkout: Checkout, tips: Sequence[str]) -> None:
        """Filter for readers who can see the commits that `tips` lead to."""
        self._store = store
        repository = find_repository(store, checkout.git_dir)
        links = repository_links(store, repository.key) if repository else []
        visible = in_history(Git.of(checkout), {link.commit_hash for link in links}, tips)
        self._rule = Disclosure(store, checkout, visible, WithheldNames(withheld_names(store)))
        self._conversations_with_withheld_quote: set[str] = set()

    def keep_in_file(self, found: FileContext) -> None:
        found.file_path = self._rule.as_published(found.file_path)
        found.abandoned = None
        found.conversations = [
            item
            for item in found.conversations
            if found.lines or item.conversation.fate not in _NEVER_COMMITTED
        ]
        rows = {item.conversation.conversation_id: item.conversation for item in found.conversations}
        for origin in found.lines or ():
            row = rows.get(origin.conversation_id or "") if origin.commit_hash else None
            self._keep_in_part(origin, row, origin.commit_hash)
            origin.related = None
            origin.hide_earlier_form()
        for change in found.history or ():
            self._keep_in_part(change, change.conversation, change.commit.commit_hash)
            if change.conversation:
                change.conversation.title = None
        for item in found.conversations:
            is_merged = item.conversation.fate != "unmerged"
            self._keep_in_part(item, item.conversation if is_merged else None, None)
            item.conversation.title = self._title(item.conversation)

    def leaving(
        self,
        conversation_id: str,
        reasons: Iterable[Reason],
        commit_hash: str | None,
        *,
        is_shared: bool = False,
        instead: Iterable[Reason] = (),
        needs_commit: bool = True,
    ) -> list[Reason]:
        """Pick the best few that may leave among the reasons for an edit, which went into that commit."""
        if commit_hash in self._rule.dropped_commits or commit_hash in self._rule.withheld:
            return []
        decided: Iterable[tuple[Reason, QuoteDecision]]
        if is_shared:
            decided = ((reason, self._rule.decide_shared(conversation_id, reason)) for reason in reasons)
        elif needs_commit:
            decided = self._rule.decide_on_best(conversation_id, reasons, instead)
        else:
            decided = ((one, self._rule.decide(conversation_id, one, needs_commit=False)) for one in reasons)
        kept = []
        for reason, decision in decided:
            if decision.outcome == "withheld":
                self._conversations_with_withheld_quote.add(conversation_id)
            elif decision.outcome == "leaves":
                words = dict.fromkeys(("text", "passage", "at_length"), decision.text)
                kept.append(reason.model_copy(update=words))
        return kept

    def _keep_in_part(
        self,
        part: LineOrigin | LineChange | FileConversation,
        row: ConversationRow | None,
        commit_hash: str | None,
    ) -> None:
        """Filter one part of an answer. With no conversation to quote, only its commit's words stay."""
        reasons = part.reasons or []
        if row is None or (part.turn and part.turn.undone):
            part.reasons = [reason for reason in reasons if reason.speaker == "commit"]
        else:
            subjects = () if row.shared_by or not reasons else part.subjects
            offered = self._with_next_best(reasons, subjects)
            instead = _on_lines_of(reasons[0], passed_over(self._store, subjects[0])) if subjects else ()
            part.reasons = self.leaving(
                row.conversation_id, offered, commit_hash, is_shared=bool(row.shared_by), instead=instead
            )
        part.turn = None

    def _with_next_best(self, reasons: Sequence[Reason], subjects: Sequence[Subject]) -> Iterator[Reason]:
        """Go on past the reasons that an answer was cut to, so that a barred one does not use up a place."""
        yield from reasons
        if subjects and len(reasons) >= MOST_REASONS:
            quoted = {reason.passage for reason in reasons}
            further = explain(self._store, subjects[0], most=MOST_PASSAGES).reasons
            yield from _on_lines_of(reasons[0], (one for one in further if one.passage not in quoted))

    def _title(self, row: ConversationRow) -> str | None:
        if row.shared_by or row.conversation_id in self._conversations_with_withheld_quote:
            return None
        return self._rule.title(row.conversation_id)


def _on_lines_of(first: Reason, others: Iterable[Reason]) -> Iterator[Reason]:
    """Have more reasons say that they are about the same lines as the first."""
    span = first.model_dump(include={"start_line", "end_line"})
    return (reason.model_copy(update=span) for reason in others)
