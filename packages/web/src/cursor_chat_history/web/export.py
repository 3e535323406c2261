"""One conversation as a file that needs no server, no script and no network."""

import base64
import hashlib

from markupsafe import Markup

from cursor_chat_history.linker import History
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.web.data.conversation import outline_around
from cursor_chat_history.web.rendering.pages import render, stylesheet
from cursor_chat_history.web.rendering.transcript import blocks_of


def conversation_as_html(history: History, conversation_id: str) -> str:
    """Give a whole HTML document. It leaves out fates, which are true only of one checkout on one day."""
    whole = history.read(conversation_id)
    key = conversation_key(history.store, whole.conversation.conversation_id)
    outline = outline_around(history.store, key, None, behind=0, ahead=len(whole.messages))
    style = stylesheet()
    return render(
        "export.html",
        standalone=True,
        about=whole.conversation,
        blocks=blocks_of(whole.messages, outline.requests),
        marked=(),
        hooked_edits=whole.hooked_edits,
        outline=outline,
        part=None,
        chosen=None,
        style=Markup(style),
        style_digest=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
