"""One conversation: in outline, in full, or the turn around one message."""

from collections import defaultdict

from cursor_chat_history.store.answers.conversations import (
    Detailed,
    ShownEdit,
    ShownMessage,
    WholeConversation,
)
from cursor_chat_history.store.answers.links import Turn
from cursor_chat_history.store.database import Store, Transaction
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
    with store.reading() as transaction:
        conversation = find_conversation(transaction, conversation_id)
        span = tuple(
            message_id(conversation.key, min(number, LAST_NUMBER)) for number in (first, last or LAST_NUMBER)
        )
        edits = defaultdict(list)
        for id_, location, path, action, time, added, removed in transaction.rows(
            """SELECT message_id, location, path, action, time, added, removed FROM edits
            CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = ? AND coalesce(message_id BETWEEN ? AND ?, 1) ORDER BY edits.key""",
            (conversation.key, *span),
        ):
            name = shown_path(location, path, conversation.workspace_root)
            edits[id_].append(
                ShownEdit(
                    path=name, action=action, time=from_ms(time), added=_lines(added), removed=_lines(removed)
                )
            )
        messages = [
            ShownMessage(
                number=number_of(id_),
                role=role,
                time=from_ms(time),
                time_inferred=bool(inferred) or None,
                subagent=subagent,
                tool=tool,
                failed=bool(failed) or None,
                text=text,
                output=output,
                edits=edits.get(id_),
            )
            for id_, role, time, inferred, subagent, tool, failed, text, output in transaction.run(
                """SELECT id, role, time, time_inferred, subagent, tool, failed, text, output FROM messages
                WHERE id BETWEEN ? AND ?""",
                span,
            )
        ]
        return WholeConversation(
            conversation=_detailed(transaction, conversation),
            code_block_count=conversation.code_block_count,
            messages=messages,
            hooked_edits=edits[None],
        )


def turn_around(transaction: Transaction, conversation_key: int, number: int) -> Turn | None:
    """What the user asked, what the agent said just before the message, and how it summed the turn up."""
    (first, last), here = message_range(conversation_key), message_id(conversation_key, number)

    def nearest(role: str, start: int, end: int, order: str, extra: str = "") -> tuple[int, str] | None:
        found: tuple[int, str] | None = transaction.run(
            f"""SELECT id, text FROM messages WHERE id BETWEEN ? AND ? AND role = ? {extra}
            ORDER BY id {order} LIMIT 1""",
            (start, end, role),
        ).fetchone()
        return found

    def quoted(message: tuple[int, str] | None) -> str | None:
        return shortened(message[1], _QUOTED) if message else None

    if (time := transaction.value("SELECT time FROM messages WHERE id = ?", (here,))) is None:
        return None
    prompt, following = nearest("user", first, here, "DESC"), nearest("user", here + 1, last, "ASC")
    earlier = None
    if prompt and len(prompt[1].split(maxsplit=_GO_AHEAD_WORDS)) < _GO_AHEAD_WORDS:
        earlier = nearest("user", first, prompt[0] - 1, "DESC", "AND length(text) > 30")
    return Turn(
        message_number=number,
        time=from_ms(time),
        prompt_number=number_of(prompt[0]) if prompt else None,
        earlier_prompt=quoted(earlier),
        prompt=quoted(prompt),
        said=quoted(nearest("assistant", prompt[0] if prompt else first, here, "DESC")),
        outcome=quoted(
            nearest(
                "assistant", here + 1, following[0] if following else last, "DESC", "AND subagent IS NULL"
            )
        ),
    )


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
