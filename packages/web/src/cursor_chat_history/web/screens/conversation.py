"""A conversation, a part at a time."""

from starlette.responses import Response

from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.web.data.conversation import outline_around, page_holding
from cursor_chat_history.web.rendering.transcript import blocks_of
from cursor_chat_history.web.screens.visit import Visit

_MESSAGES_IN_A_PART = 150
_PROMPTS_EACH_WAY = 100
_HOOKED_EDITS_NUMBER = 0
"""Stands for a message's number, for edits that only a hook reported."""


def show(visit: Visit) -> Response:
    history = visit.history
    name = visit.named("conversation")
    key = conversation_key(history.store, name)
    chosen = visit.number("message")
    part = page_holding(history.store, key, chosen or visit.number("from"), _MESSAGES_IN_A_PART)
    whole = history.read(name, part.first, part.last) if part else history.read(name)
    about = whole.conversation
    hooked_edits = [] if part and part.later else whole.hooked_edits
    editing = [message.number for message in whole.messages if message.edits]
    if hooked_edits:
        editing.append(_HOOKED_EDITS_NUMBER)
    return visit.page(
        "conversation.html",
        about=about,
        part=part,
        chosen=chosen,
        blocks=blocks_of(whole.messages),
        hooked_edits=hooked_edits,
        outline=outline_around(history.store, key, part.first if part else None, _PROMPTS_EACH_WAY),
        fates=visit.viewer.edit_fates(about.conversation_id, editing, visit.projects),
        short_id=history.short_id(about.conversation_id),
        can_resume=not about.imported and visit.site.can_resume(about.agent, about.conversation_id),
    )
