"""Keeping what a conversation said of other projects out of the answer that a project's agent gets."""

from functools import cache

from cursor_chat_history.linker.disclosure.boundary import ProjectBoundary
from cursor_chat_history.linker.disclosure.turns import Turns
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.why.results import FileContext, FileConversation, LineOrigin
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.read.conversations import conversation_key


def keep_to_project(store: Store, checkout: Checkout, found: FileContext) -> None:
    """Take out the quotes from earlier turns that worked in another project. This changes `found` itself."""
    project = cache(lambda: ProjectBoundary(store, checkout))

    @cache
    def elsewhere(conversation_id: str) -> set[int]:
        turns = Turns(store, project(), conversation_key(store, conversation_id))
        return turns.current - turns.own_and_current

    def keep_in(part: LineOrigin | FileConversation, conversation_id: str | None) -> None:
        turn = part.turn
        if not (turn and conversation_id):
            return

        def is_own(quote: Reason) -> bool:
            number = quote.message_number
            return (
                not number or number >= (turn.prompt_number or 0) or number not in elsewhere(conversation_id)
            )

        part.reasons = list(filter(is_own, part.reasons or ()))
        if turn.agreed_to and not is_own(turn.agreed_to):
            turn.agreed_to = None
        if isinstance(part, LineOrigin):
            part.related = list(filter(is_own, part.related or ())) or None

    for origin in found.lines or ():
        keep_in(origin, origin.conversation_id)
    for item in found.conversations:
        keep_in(item, item.conversation.conversation_id)
