"""A conversation as it is exported: with what the user decided about it, so that it can be imported whole."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from cursor_chat_history.store import Store, WholeConversation, read_conversation
from cursor_chat_history.store.answers import Answer
from cursor_chat_history.store.times import from_ms


class ManualChoice(Answer):
    """A link that the user made by hand, or removed."""

    commit_hash: Annotated[str, Field(pattern="^[0-9a-f]{7,64}$")]
    is_linked: bool
    confidence: Annotated[float, Field(ge=0, le=1)]
    files: list[str]
    author: str
    message: str
    committed_at: datetime


class ExportedConversation(WholeConversation):
    manual_links: list[ManualChoice] = Field(default=[])


def exported(store: Store, conversation_id: str) -> ExportedConversation:
    from cursor_chat_history.store.importing import choices_by_hand  # it loads the writers

    whole = read_conversation(store, conversation_id)
    choices = [
        ManualChoice.model_validate({**choice._asdict(), "committed_at": from_ms(choice.authored_at)})
        for choice in choices_by_hand(store, [whole.conversation.conversation_id])
    ]
    return ExportedConversation(**dict(whole), manual_links=choices)
