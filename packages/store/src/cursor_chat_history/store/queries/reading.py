"""One conversation: in outline, in full, or the turn around one message."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.store.answers.conversations import (
    Detailed,
    ShownEdit,
    ShownMessage,
    WholeConversation,
)
from cursor_chat_history.store.answers.links import Turn
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.queries.describing import FileLists, listed_fields, shown_path
from cursor_chat_history.store.queries.link_rows import standing_links
from cursor_chat_history.store.queries.lookup import find_conversation
from cursor_chat_history.store.schema.instants import from_ms
from cursor_chat_history.store.schema.message_ids import LAST_NUMBER, message_id, message_range, number_of
from cursor_chat_history.store.schema.tables import Conversation
from cursor_chat_history.store.text.words import shortened

_QUOTED = 500
_GO_AHEAD_WORDS = 6


def outline_conversation(store: Store, conversation_id: str) -> Detailed:
    with store.reading() as transaction:
        return _detailed(transaction, find_conversation(transaction, conversation_id))


def read_conversation(
    store: Store, conversation_id: str, first: int = 1, last: int | None = None
) -> WholeConversation:
    """In the order of the conversation, from the message numbered `first` to that numbered `last`."""
    with store.reading() as transaction:
        conversation = find_conversation(transaction, conversation_id)
        start, end = message_range(conversation.key)
        if first > 1:
            start = _position_of(transaction, conversation.key, first)
        if last:
            end = _position_of(transaction, conversation.key, last)
        edits = _edits_by_message(transaction, conversation, start, end)
        messages = [
            ShownMessage(
                number=number_of(id_),
                role=role,
                time=from_ms(time),
                time_inferred=bool(inferred) or None,
                subagent=subagent,
                tool=tool,
                failed=bool(failed) or None,
                undone=bool(undone) or None,
                text=text,
                output=output,
                edits=edits.get(id_),
            )
            for id_, role, time, inferred, subagent, tool, failed, undone, text, output in transaction.run(
                """SELECT id, role, time, time_inferred, subagent, tool, failed, undone, text, output
                FROM messages WHERE position BETWEEN ? AND ? ORDER BY position""",
                (start, end),
            )
        ]
        return WholeConversation(
            conversation=_detailed(transaction, conversation),
            code_block_count=conversation.code_block_count,
            messages=messages,
            hooked_edits=edits[None],
        )


def _position_of(transaction: Transaction, conversation_key: int, number: int) -> int:
    id_ = message_id(conversation_key, min(number, LAST_NUMBER))
    return int(transaction.value("SELECT position FROM messages WHERE id = ?", (id_,)) or id_)


def _edits_by_message(
    transaction: Transaction, conversation: Conversation, start: int, end: int
) -> dict[int | None, list[ShownEdit]]:
    edits = defaultdict(list)
    for id_, location, path, action, time, added, removed in transaction.rows(
        """SELECT message_id, location, path, action, edits.time, added, removed FROM edits
        CROSS JOIN files ON files.key = file_key LEFT JOIN messages ON messages.id = message_id
        WHERE conversation_key = ? AND coalesce(position BETWEEN ? AND ?, 1) ORDER BY edits.key""",
        (conversation.key, start, end),
    ):
        name = shown_path(location, path, conversation.workspace_root)
        edits[id_].append(
            ShownEdit(
                path=name, action=action, time=from_ms(time), added=_lines(added), removed=_lines(removed)
            )
        )
    return edits


class _Said(NamedTuple):
    id: int
    position: int
    text: str


def turn_around(transaction: Transaction, conversation_key: int, number: int) -> Turn | None:
    """What the user asked, what the agent said just before the message, and how it summed the turn up.

    What was undone is quoted only for a message that was undone too.
    """
    query = "SELECT position, time, undone FROM messages WHERE id = ?"
    found = transaction.run(query, (message_id(conversation_key, number),)).fetchone()
    if found is None:
        return None
    here, time, undone = found
    first, last = message_range(conversation_key)

    def nearest(role: str, start: int, end: int, order: str, condition: str = "1") -> _Said | None:
        row = transaction.run(
            f"""SELECT id, position, text FROM messages
            WHERE position BETWEEN ? AND ? AND role = ? AND undone <= ? AND {condition}
            ORDER BY position {order} LIMIT 1""",
            (start, end, role, undone),
        ).fetchone()
        return _Said(*row) if row else None

    prompt = nearest("user", first, here, "DESC")
    following = nearest("user", here + 1, last, "ASC")
    earlier = None
    if prompt and len(prompt.text.split(maxsplit=_GO_AHEAD_WORDS)) < _GO_AHEAD_WORDS:
        earlier = nearest("user", first, prompt.position - 1, "DESC", "length(text) > 30")
    said = nearest("assistant", prompt.position if prompt else first, here, "DESC")
    outcome = nearest(
        "assistant", here + 1, following.position if following else last, "DESC", "subagent IS NULL"
    )
    return Turn(
        message_number=number,
        time=from_ms(time),
        prompt_number=number_of(prompt.id) if prompt else None,
        earlier_prompt=_quoted(earlier),
        prompt=_quoted(prompt),
        said=_quoted(said),
        outcome=_quoted(outcome),
        undone=bool(undone) or None,
    )


def first_standing(transaction: Transaction, conversation_key: int, numbers: Sequence[int]) -> int:
    """The first of these messages that was not undone, or else the very first."""
    ids = listed(message_id(conversation_key, number) for number in numbers)
    query = f"SELECT id FROM messages WHERE id {AMONG} ORDER BY undone, position LIMIT 1"
    id_ = transaction.value(query, (ids,))
    return number_of(id_) if id_ else numbers[0]


def _quoted(message: _Said | None) -> str | None:
    return shortened(message.text, _QUOTED) if message else None


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _detailed(transaction: Transaction, conversation: Conversation) -> Detailed:
    files = FileLists(transaction, conversation)
    return Detailed(
        **listed_fields(conversation, files),
        workspace_root=conversation.workspace_root,
        branch=conversation.branch,
        model=conversation.model,
        prompt_count=conversation.prompt_count,
        reply_count=conversation.reply_count,
        tool_call_count=conversation.tool_call_count,
        edit_count=conversation.edit_count,
        captured_files=files.of("edited"),
        read_files=files.of("read"),
        commits=[commit.commit_hash for _, commit in standing_links(transaction, conversation.key)],
    )
