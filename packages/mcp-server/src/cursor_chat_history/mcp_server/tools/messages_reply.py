"""Some of a conversation's messages, for an agent that cannot open our file."""

from cursor_chat_history.linker import History
from cursor_chat_history.mcp_server.tools.replies import DEFAULT_BYTES, MOST_BYTES, Json, size_of
from cursor_chat_history.mcp_server.tools.trimming import keeping, trimmed
from cursor_chat_history.store import InvalidInputError, ShownEdit, ShownMessage
from cursor_chat_history.store.answers import Fate
from cursor_chat_history.store.text import counted, without_middle

_MOST_MESSAGES = 400
_KEPT_FOR_NOTES = 1500
_DIFF_LINES = 20
_LONGEST_LINE = 200
_ABOUT = ("conversationId", "title", "projectName", "createdAt", "messageCount", "fate", "sourceMissing")
_SHOWN = ("number", "role", "subagent", "tool", "failed", "undone", "text", "output")


def messages_reply(
    history: History, conversation_id: str, first: int, last: int | None, fate: Fate | None
) -> Json:
    """Give as many as fit, and where to go on. With no `last`, that is as much as any other reply holds."""
    whole = history.read(conversation_id, first, last, limit=_MOST_MESSAGES + 1)
    about = whole.conversation
    about.fate = fate
    if first > about.message_count:
        raise InvalidInputError(f"This conversation has only {counted(about.message_count, 'message')}.")
    if not whole.messages:
        raise InvalidInputError(f"Message {last} comes before message {first}.")
    room = (MOST_BYTES if last else DEFAULT_BYTES) - _KEPT_FOR_NOTES
    data: Json = {"conversation": keeping(about.to_json(), *_ABOUT), "messages": []}
    for index, message in enumerate(whole.messages):
        shown = _shown(message)
        if index and (size_of(shown) > room or index == _MOST_MESSAGES):
            data["nextMessage"] = message.number
            data.setdefault("notes", []).append("There is more. Give nextMessage as fromMessage.")
            break
        if size_of(shown) > room:
            shown = _cut_to(shown, room)
            more = (
                "Call without fromMessage for a file that has it whole."
                if last
                else "Give toMessage for more."
            )
            data["notes"] = [f"Message {message.number} is too long, and was cut. {more}"]
        data["messages"].append(shown)
        room -= size_of(shown) + len(",")
    return data


def _shown(message: ShownMessage) -> Json:
    shown = keeping(message.to_json(), *_SHOWN)
    if message.role == "user":
        shown["time"] = message.to_json()["time"]
    if message.edits:
        shown["edits"] = [{"path": edit.path, "diff": _diff(edit)} for edit in message.edits]
    return dict(trimmed(shown))


def _diff(edit: ShownEdit) -> str:
    lines = []
    for mark, side in (("-", edit.removed), ("+", edit.added)):
        lines += [mark + line[:_LONGEST_LINE] for line in side[:_DIFF_LINES]]
        if len(side) > _DIFF_LINES:
            lines.append(f"… {counted(len(side) - _DIFF_LINES, 'more line')}")
    return "\n".join(lines)


def _cut_to(shown: Json, room: int) -> Json:
    cut = keeping(shown, *_SHOWN)
    length = room
    while size_of(cut) > room and length:
        length = length * 4 // 5
        cut |= {field: without_middle(shown[field], length) for field in ("text", "output") if field in shown}
    return cut
