"""Which of a conversation's words may be shown to other people, and in what form."""

from collections.abc import Sequence
from functools import cache

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.store import LinkedConversation, Reason, Store
from cursor_chat_history.store.answers import (
    FileContext,
    FileConversation,
    LineChange,
    LineOrigin,
    RangeConversations,
)
from cursor_chat_history.store.conversations import conversation_key, outline_conversation
from cursor_chat_history.store.search import Scope, ids_in_scope
from cursor_chat_history.store.sharing import first_private_message
from cursor_chat_history.store.text import as_published


class Publishable:
    """For one conversation, and the people who have one repository."""

    def __init__(self, store: Store, checkout: Checkout, conversation_id: str) -> None:
        about = outline_conversation(store, conversation_id)
        self.agent = about.agent
        scope = Scope(checkout.top, checkout.git_dir)
        self.is_of_this_project = bool(ids_in_scope(store, scope, [conversation_id]))
        self._private_from = first_private_message(store, conversation_key(store, conversation_id))
        self._has_title = bool(about.title)  # otherwise answers give its first prompt as one
        self._folders = [checkout.top, checkout.main_top, about.workspace_root or ""]

    def reasons(self, reasons: Sequence[Reason]) -> list[Reason]:
        kept = []
        for reason in reasons:
            text = self._text(reason.text)
            if text and (self._private_from is None or reason.message_number < self._private_from):
                kept.append(reason.model_copy(update={"text": text, "passage": text}))
        return kept

    def title(self, title: str | None) -> str | None:
        return self._text(title) if title and self._has_title and self._private_from is None else None

    def _text(self, text: str) -> str | None:
        return as_published(text, self._folders) if self.is_of_this_project else None


def keep_to_publishable(store: Store, checkout: Checkout, found: FileContext | RangeConversations) -> None:
    """Leave in an answer only what `share push` would let travel, and the titles."""
    rows = [item.conversation for item in found.conversations]
    quoting: list[tuple[str | None, LinkedConversation | FileConversation | LineOrigin | LineChange]]
    quoting = [(item.conversation.conversation_id, item) for item in found.conversations]
    if isinstance(found, FileContext):
        changes = [(change.conversation, change) for change in found.history or () if change.conversation]
        rows += [row for row, _ in changes]
        quoting += [(row.conversation_id, change) for row, change in changes]
        quoting += [(origin.conversation_id, origin) for origin in found.lines or () if not origin.shared_by]
        found.abandoned = None  # only the reasons for what was committed travel
        found.file_path = as_published(found.file_path, [checkout.top]) or "this file"
    shared = {row.conversation_id for row in rows if row.shared_by}
    publishable = cache(lambda name: Publishable(store, checkout, name))
    for name, item in quoting:
        if name and name not in shared:
            is_undone = item.turn and item.turn.undone
            item.reasons = [] if is_undone else publishable(name).reasons(item.reasons or ())
        item.turn = None
    for row in rows:
        if not row.shared_by:
            row.title = publishable(row.conversation_id).title(row.title)
