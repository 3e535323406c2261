"""A conversation, a part at a time, and its export."""

import re

from starlette.responses import Response

from cursor_chat_history.store import InvalidInputError, NotFoundError
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.web.data.conversation import edit_fates, outline_around, page_holding
from cursor_chat_history.web.data.projects import (
    ShownFile,
)
from cursor_chat_history.web.export import conversation_as_html
from cursor_chat_history.web.rendering.transcript import blocks_of
from cursor_chat_history.web.screens.visit import Visit

_MESSAGES_IN_A_PART = 150
_STOPS_BEHIND = 100
_MOST_MARKED_WORDS = 20
_LONGEST_FILE_STEM = 100
_EXPORTS = {"html": "text/html", "md": "text/markdown", "json": "application/json"}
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
    # Every message of the part may be a stop, and the outline tells which notices are requests.
    outline = outline_around(
        history.store, key, part.first if part else None, _STOPS_BEHIND, _MESSAGES_IN_A_PART
    )
    return visit.page(
        "conversation.html",
        about=about,
        part=part,
        chosen=chosen,
        blocks=blocks_of(whole.messages, outline.requests),
        marked=visit.texts("mark")[:_MOST_MARKED_WORDS],
        hooked_edits=hooked_edits,
        editing=[message.number for message in whole.messages if message.edits],
        outline=outline,
        short_id=history.short_id(about.conversation_id),
        can_resume=not about.imported and visit.site.can_resume(about.agent, about.conversation_id),
    )


def show_edit_fates(visit: Visit) -> Response:
    """Give the fates of some messages' edits, for the script to put into the conversation that is open."""
    numbers = visit.numbers("message")[:_MESSAGES_IN_A_PART]
    if visit.text("hooked"):
        numbers.append(_HOOKED_EDITS_NUMBER)
    key = conversation_key(visit.store, visit.named("conversation"))
    fates = edit_fates(visit.store, visit.projects, key, numbers)
    linked = {
        ShownFile(fate.project, fate.path, None): fate.texts
        for fate in fates.values()
        if fate.path and fate.line
    }
    return visit.page(
        "edit_fates.html",
        fates=fates,
        versions={file[:2]: visit.site.versions.remember(file, texts) for file, texts in linked.items()},
    )


def show_edit(visit: Visit) -> Response:
    """Give the whole diff of one edit in colour, for the script to put into a fold that is opened."""
    number = visit.number("message") or 1
    messages = visit.history.read(visit.named("conversation"), number, number).messages
    edits = [edit for message in messages for edit in message.edits or ()]
    position = visit.number("edit") or 1
    if position > len(edits):
        raise NotFoundError("This message has no such edit.")
    return visit.page("edit_diff.html", change=edits[position - 1])


def export(visit: Visit) -> Response:
    """Give the conversation as a file to save, as `export` does."""
    extension = visit.text("format")
    if extension not in _EXPORTS:
        raise InvalidInputError(f"Choose one of the formats {', '.join(_EXPORTS)}.")
    conversation_id = visit.history.outline(visit.named("conversation")).conversation_id
    if extension == "html":
        content = conversation_as_html(visit.history, conversation_id)
    else:
        content = "".join(visit.history.export([conversation_id], extension))
    name = re.sub(r"[^A-Za-z0-9-]", "-", conversation_id)[:_LONGEST_FILE_STEM]
    headers = {"Content-Disposition": f'attachment; filename="{name}.{extension}"'}
    return Response(content, media_type=_EXPORTS[extension], headers=headers)
