"""An answer of `why`, cut down to what may go to other people."""

from collections.abc import Iterable, Sequence

from cursor_chat_history.linker.disclosure.rule import Decision, Disclosure
from cursor_chat_history.linker.disclosure.withheld import Withheld
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.commit_log import in_history, subjects_of
from cursor_chat_history.store import ConversationRow, Reason, Store, Turn
from cursor_chat_history.store.answers import FileContext, RangeConversations
from cursor_chat_history.store.links import repository_links
from cursor_chat_history.store.repositories import find_repository
from cursor_chat_history.store.sharing import withheld_names
from cursor_chat_history.store.text import redact

_NEVER_COMMITTED = ("uncommitted", "discarded")


def keep_to_publishable(store: Store, checkout: Checkout, found: FileContext | RangeConversations) -> None:
    """Leave in an answer only what the rule lets leave unasked."""
    if isinstance(found, FileContext):
        _Publisher(store, checkout, ["HEAD"]).keep_in_file(found)
    else:
        commits = [name for item in found.conversations for name in item.commits]
        _Publisher(store, checkout, commits).keep_in_range(found)


class _Publisher:
    def __init__(self, store: Store, checkout: Checkout, tips: Sequence[str]) -> None:
        """Its readers can see the commits that `tips` lead to."""
        self._git = Git.of(checkout)
        repository = find_repository(store, checkout.git_dir)
        links = repository_links(store, repository.key) if repository else []
        visible = in_history(self._git, {link.commit_hash for link in links}, tips)
        self._rule = Disclosure(store, checkout, visible, Withheld(withheld_names(store)))
        self._with_withheld_quote: set[str] = set()

    def keep_in_range(self, found: RangeConversations) -> None:
        subjects = subjects_of(self._git, {item.link.commit_hash for item in found.conversations})
        for item in found.conversations:
            row = item.conversation
            item.reasons = self._reasons(row, item.reasons, item.turn, item.link.commit_hash)
            item.turn = None
            row.title = self._title(row) or redact(subjects.get(item.link.commit_hash, ""), typed=False)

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
            row = rows.get(origin.conversation_id or "")
            if row and origin.commit_hash:
                origin.reasons = self._reasons(row, origin.reasons, origin.turn, origin.commit_hash)
            else:
                origin.reasons = []
            origin.turn = None
        for change in found.history or ():
            if change.conversation:
                commit_hash = change.commit.commit_hash
                change.reasons = self._reasons(change.conversation, change.reasons, change.turn, commit_hash)
                change.conversation.title = None
            change.turn = None
        for item in found.conversations:
            is_merged = item.conversation.fate != "unmerged"
            item.reasons = self._reasons(item.conversation, item.reasons, item.turn) if is_merged else []
            item.turn = None
            item.conversation.title = self._title(item.conversation)

    def _reasons(
        self,
        row: ConversationRow,
        reasons: Sequence[Reason] | None,
        turn: Turn | None,
        commit_hash: str | None = None,
    ) -> list[Reason]:
        """Pick among the reasons for an edit, which is in `turn` and went into that commit."""
        if turn and turn.undone:
            return []
        if commit_hash in self._rule.dropped_commits or commit_hash in self._rule.withheld:
            return []
        decided: Iterable[tuple[Reason, Decision]]
        if row.shared_by:
            decided = (
                (reason, self._rule.decide_shared(row.conversation_id, reason)) for reason in reasons or ()
            )
        else:
            decided = self._rule.decide_on_best(row.conversation_id, reasons or ())
        kept = []
        for reason, decision in decided:
            if decision.outcome == "withheld":
                self._with_withheld_quote.add(row.conversation_id)
            elif decision.outcome == "leaves":
                words = dict.fromkeys(("text", "passage", "at_length"), decision.text)
                kept.append(reason.model_copy(update=words))
        return kept

    def _title(self, row: ConversationRow) -> str | None:
        if row.shared_by or row.conversation_id in self._with_withheld_quote:
            return None
        return self._rule.title(row.conversation_id)
