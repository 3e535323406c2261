"""One conversation's contents: its outline, its messages, the prompt behind one, and the tokens used."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.hunks import hunks_in
from cursor_chat_history.store.message_ids import (
    LAST_NUMBER,
    NUMBER_BITS,
    message_id,
    message_range,
    number_of,
)
from cursor_chat_history.store.read.commits import IS_SUPERSEDED
from cursor_chat_history.store.read.conversations import (
    FileLists,
    StoredConversation,
    conversation_named,
    key_of,
    shown_path,
    summary_of,
)
from cursor_chat_history.store.results import (
    CommitLabel,
    ConversationDetails,
    ShownEdit,
    ShownMessage,
    TokenUse,
    Turn,
    WholeConversation,
)
from cursor_chat_history.store.sqlite import Database, ReadTransaction, read
from cursor_chat_history.store.transcript import EditAction
from cursor_chat_history.store.words import shortened

_QUOTED_CHARACTERS = 500
IS_PROMPT = "role = 'user' AND tool IS NULL AND subagent IS NULL"
"""A condition on `messages`: it is the user's own request to the main agent."""


class MessageOrder(NamedTuple):
    """Where a message comes in its conversation's order, and whether it was taken back."""

    position: int
    undone: bool


class _EditRow(NamedTuple):
    message_number: int | None
    location: str
    path: str | None
    action: EditAction
    time: datetime
    added: str
    removed: str
    hunks: str | None


class _TokenSums(NamedTuple):
    input: int
    output: int
    cached: int
    conversations: int


def outline_conversation(store: Database, conversation_id: str) -> ConversationDetails:
    """Describe a conversation without its messages."""
    with read(store) as transaction:
        return _details(transaction, conversation_named(transaction, conversation_id))


def read_conversation(
    store: Database,
    conversation_id: str,
    first: int = 1,
    last: int | None = None,
    *,
    limit: int | None = None,
) -> WholeConversation:
    """Read the messages in the conversation's order, from that numbered `first` to that numbered `last`."""
    with read(store) as transaction:
        conversation = conversation_named(transaction, conversation_id)
        start, end = message_range(conversation.key)
        if first > 1:
            start = _position_of(transaction, conversation.key, first)
        if last:
            end = _position_of(transaction, conversation.key, last)
        if limit:
            end = min(end, start + limit - 1)
        edits = _edits_by_message(transaction, conversation, start, end)
        messages = transaction.rows(
            ShownMessage,
            f"""SELECT id & {LAST_NUMBER} AS number, role, time, subagent, tool, tool_kind, text, output,
                arguments, nullif(refused, 0) AS refused,
                nullif(time_inferred, 0) AS time_inferred,
                nullif(failed, 0) AS failed,
                nullif(undone, 0) AS undone
            FROM messages
            WHERE position BETWEEN :start AND :end
            ORDER BY position""",
            start=start,
            end=end,
        )
        for message in messages:
            if message.number in edits:
                message.edits = edits[message.number]
        return WholeConversation(
            messages=messages,
            conversation=_details(transaction, conversation),
            code_block_count=conversation.code_block_count,
            hooked_edits=edits[None],
        )


def conversation_texts(store: Database, conversation_id: str) -> list[str]:
    """Give the text of each message, with prompts and replies first, and then the title and the summary."""
    with read(store) as transaction:
        conversation = conversation_named(transaction, conversation_id)
        first, last = message_range(conversation.key)
        said = transaction.column(
            str,
            """SELECT text FROM messages WHERE id BETWEEN :first AND :last
            ORDER BY role NOT IN ('user', 'assistant'), id""",
            first=first,
            last=last,
        )
    # The searchable text repeats the title and the first message, so it stands in only when they are absent.
    texts = [*said, conversation.title, conversation.ai_summary] if said else [conversation.searchable_text]
    return [text for text in texts if text]


def current_commits(transaction: ReadTransaction, conversation_key: int) -> dict[int, str]:
    """Give the key and hash of each linked commit that no other has replaced, newest first."""
    return transaction.mapping(
        int,
        str,
        f"""SELECT commits.key, commit_hash
        FROM links
        JOIN commits ON commits.key = commit_key
        WHERE conversation_key = :key AND NOT {IS_SUPERSEDED}
        ORDER BY authored_at DESC, commit_hash""",
        key=conversation_key,
    )


def commit_labels(store: Database, conversation_id: str) -> list[CommitLabel]:
    """Name the commits that a conversation is linked to, newest first."""
    with read(store) as transaction:
        current = current_commits(transaction, key_of(transaction, conversation_id) or 0)
        query = "SELECT key, message FROM commits WHERE key IN :keys"
        messages = transaction.mapping(int, str, query, keys=list(current))
    return [
        CommitLabel(commit_hash=commit_hash, subject=messages[key].partition("\n")[0])
        for key, commit_hash in current.items()
    ]


def tokens_used(
    transaction: ReadTransaction, conversation_keys: Collection[int], after: int = 0, until: int = LAST_NUMBER
) -> tuple[TokenUse | None, int]:
    """Add up the tokens of the messages between two numbers, leaving out what a fork copied.

    Also gives how many of the conversations have counts, which not every agent's history does.
    """
    sums = transaction.only(
        _TokenSums,
        f"""SELECT sum(input) AS input, sum(output) AS output, sum(cached) AS cached,
            count(DISTINCT key) AS conversations
        FROM conversations
        CROSS JOIN token_counts ON message_id
            BETWEEN (key << {NUMBER_BITS}) + max(inherited_count, :after) + 1
            AND (key << {NUMBER_BITS}) + :until
        WHERE key IN :keys""",
        keys=conversation_keys,
        after=after,
        until=until,
    )
    if not sums.conversations:
        return None, 0
    return TokenUse(input=sums.input, output=sums.output, cached=sums.cached), sums.conversations


def turn_around(transaction: ReadTransaction, conversation_key: int, number: int) -> Turn | None:
    """Quote the prompt that led to a message. One that was undone is quoted only if the message was too."""
    turn = transaction.row(
        Turn,
        f"""SELECT :number AS message_number, here.time, nullif(here.undone, 0) AS undone,
            prompt.id & {LAST_NUMBER} AS prompt_number, prompt.time AS prompt_time,
            coalesce(prompt.text, '') AS whole_prompt
        FROM messages AS here
        LEFT JOIN messages AS prompt ON prompt.id = (
            SELECT id
            FROM messages
            WHERE position BETWEEN :first AND here.position AND {IS_PROMPT} AND undone <= here.undone
            ORDER BY position DESC
            LIMIT 1)
        WHERE here.id = :id""",
        number=number,
        first=message_id(conversation_key, 0),
        id=message_id(conversation_key, number),
    )
    if turn and turn.prompt_number is not None:
        turn.prompt = shortened(turn.whole_prompt, _QUOTED_CHARACTERS)
    return turn


def position_in_conversation(
    transaction: ReadTransaction, conversation_key: int, number: int
) -> MessageOrder | None:
    query = "SELECT position, undone FROM messages WHERE id = :id"
    return transaction.row(MessageOrder, query, id=message_id(conversation_key, number))


def first_not_undone(transaction: ReadTransaction, conversation_key: int, numbers: Sequence[int]) -> int:
    """Pick the first of these messages that was not undone, or else the very first."""
    id_ = transaction.value(
        int,
        "SELECT id FROM messages WHERE id IN :ids ORDER BY undone, position LIMIT 1",
        ids=[message_id(conversation_key, number) for number in numbers],
    )
    return number_of(id_) if id_ else numbers[0]


def _details(transaction: ReadTransaction, conversation: StoredConversation) -> ConversationDetails:
    files = FileLists(transaction, conversation)
    return summary_of(
        ConversationDetails,
        conversation,
        files,
        workspace_root=conversation.workspace_root,
        branch=conversation.branch,
        model=conversation.model,
        prompt_count=conversation.prompt_count,
        reply_count=conversation.reply_count,
        tool_call_count=conversation.tool_call_count,
        edit_count=conversation.edit_count,
        captured_files=files.of("edited"),
        read_files=files.of("read"),
        tokens=tokens_used(transaction, [conversation.key])[0],
        commits=list(current_commits(transaction, conversation.key).values()),
    )


def _position_of(transaction: ReadTransaction, conversation_key: int, number: int) -> int:
    """Give a message's position, or the one that it would have if there is no such message."""
    id_ = message_id(conversation_key, min(number, LAST_NUMBER))
    return transaction.value(int, "SELECT position FROM messages WHERE id = :id", id=id_) or id_


def _edits_by_message(
    transaction: ReadTransaction, conversation: StoredConversation, start: int, end: int
) -> dict[int | None, list[ShownEdit]]:
    """Group the edits between two positions by message number. A hook's own are under None."""
    rows = transaction.each(
        _EditRow,
        f"""SELECT message_id & {LAST_NUMBER} AS message_number,
            location, path, action, edits.time, added, removed, hunks
        FROM edits
        CROSS JOIN files ON files.key = file_key
        LEFT JOIN messages ON messages.id = message_id
        WHERE conversation_key = :key AND coalesce(position BETWEEN :start AND :end, 1)
        ORDER BY edits.key""",
        key=conversation.key,
        start=start,
        end=end,
    )
    edits = defaultdict(list)
    for row in rows:
        edit = ShownEdit(
            path=shown_path(row.location, row.path, conversation.workspace_root),
            action=row.action,
            time=row.time,
            added=row.added.split("\n") if row.added else [],
            removed=row.removed.split("\n") if row.removed else [],
            hunks=hunks_in(row.hunks) if row.hunks else None,
        )
        edits[row.message_number].append(edit)
    return edits
