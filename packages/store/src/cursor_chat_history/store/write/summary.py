"""What is derived from a conversation's messages: its summary and counts, its forks and its subagents.

The summary is the few lines that stand for it in lists and links. When only a conversation's end is read
again, only that is counted again.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.message_ids import NUMBER_BITS, messages_of, number_of
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import ReadTransaction, columns_of
from cursor_chat_history.store.transcript import Transcript
from cursor_chat_history.store.words import extra_terms, shortened
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.messages import delete_conversation
from cursor_chat_history.store.write.observations import detach_edits
from cursor_chat_history.store.write.transaction import WriteTransaction

# For text in lower case that begins with a line end. With `\b` and `re.I` they take five times as long.
_SOLVED = re.compile(
    r"\W(?:fixed|solved|resolved|works now|now works|implemented|tests? (?:now )?pass|thanks)"
)
_STUCK = re.compile(r"\W(?:still (?:fail|broken|not|get|see)|not working|(?:does|did)(?: not|n't) work)")
# A prompt that is a plan or a specification, perhaps after a line that hands it over, names itself.
_PLAN = re.compile(r"(?:[^\n]{1,40}:\n\n)?# (?:Plan: )?(\S[^\n]*)\n\n")
_BARE_COMMAND = re.compile(r"/[\w:-]+\s*")
_KEY_FILES = 10
_PROMPTS_TRIED = 5


class _Counts(NamedTuple):
    """The columns of `conversations` that count its messages."""

    message_count: int
    prompt_count: int
    reply_count: int
    tool_call_count: int
    size: int
    times_inferred: int
    code_block_count: int


_NO_COUNTS = _Counts(0, 0, 0, 0, 0, 0, 0)


class _Relative(NamedTuple):
    key: int
    conversation_id: str
    inherited_count: int
    forked_at: int | None


class _ThreadMessage(NamedTuple):
    id: int
    time: int
    identity: int | str
    """A call goes by its time and its text, since a fork lacks the files of subagents that tell the rest."""
    role: str


def describe(
    transaction: ReadTransaction, key: int, title: str | None, ai_summary: str | None
) -> dict[str, object]:
    """Work out the columns of `conversations` that put all of its stored messages into words."""
    request = _first_request(transaction, key)
    heading = _opening_plan(transaction, key) or _PLAN.match(request)
    first = request or (heading and heading[1]) or _one_text_of(transaction, key, "assistant", "ASC")
    last_prompt = _one_text_of(transaction, key, "user", "DESC")
    last_reply = _one_text_of(transaction, key, "assistant", "DESC")
    if not title and heading:
        title = shortened(heading[1], 200)
    edited = transaction.column(
        str,
        """SELECT name
        FROM (
            SELECT file_key, min(key) AS first_edit FROM edits
            WHERE conversation_key = :key AND message_id NOT NULL
            GROUP BY +file_key)
        CROSS JOIN files ON files.key = file_key
        GROUP BY name
        ORDER BY min(first_edit)
        LIMIT :limit""",
        key=key,
        limit=_KEY_FILES,
    )
    searchable = [title, shortened(ai_summary or "", 500), shortened(first, 300), redact(" ".join(edited))]
    ending = f"\n{last_prompt[:2000]}\n{last_reply[:2000]}".lower()
    return {
        "title": title,
        "ai_summary": ai_summary,
        "first_message": shortened(first, 150) or None,
        "summary": " → ".join(shortened(text, 100) for text in (first, last_reply) if text) or None,
        "searchable_text": "\n".join(filter(None, searchable)) or None,
        "extra_terms": extra_terms(f"{title or ''}\n{ai_summary or ''}"),
        "sounds_solved": bool(_SOLVED.search(ending)),
        "sounds_stuck": bool(_STUCK.search(ending)),
    }


def counts_before(transaction: ReadTransaction, covered: MessageRange) -> _Counts:
    """Count what comes before the range. Ask before anything in it changes."""
    if covered.is_whole:
        return _NO_COUNTS
    query = f"SELECT {columns_of(_Counts, 'conversations')} FROM conversations WHERE key = :key"
    stored = transaction.only(_Counts, query, key=covered.key)
    pairs = zip(stored, _counts_in(transaction, covered), strict=True)
    earlier = _Counts._make(whole - part for whole, part in pairs)
    return earlier._replace(times_inferred=stored.times_inferred)


def count_columns(
    transaction: ReadTransaction, covered: MessageRange, earlier: _Counts = _NO_COUNTS
) -> dict[str, int]:
    """Count the messages in the range, and add the `earlier` ones."""
    total = _Counts(*map(sum, zip(earlier, _counts_in(transaction, covered), strict=True)))
    return total._replace(times_inferred=bool(total.times_inferred))._asdict()


def update_forks(transaction: WriteTransaction, covered: MessageRange) -> None:
    """Work out, for each conversation of its agent that shares a prompt with it, how much is a copy.

    A fork opens with a copy of another conversation and does not say which. The copy must not count twice.
    """
    # If no other has a prompt of this part, they went their own ways before it.
    if len(_sharing_a_prompt(transaction, covered)) > 1:
        count_inherited(transaction, relatives(transaction, covered.key))


def relatives(transaction: ReadTransaction, key: int) -> list[int]:
    """List the conversations of its agent that share a prompt with this one, itself included."""
    return _sharing_a_prompt(transaction, MessageRange.whole(key))


def count_inherited(transaction: WriteTransaction, keys: list[int]) -> None:
    """Save how many messages each of these conversations copied from an older one among them."""
    query = "SELECT key, conversation_id, inherited_count, forked_at FROM conversations WHERE key IN :keys"
    threads = {
        relative: _main_thread(transaction, relative.key)
        for relative in transaction.rows(_Relative, query, keys=keys)
    }

    def age(relative: _Relative) -> tuple[int, list[int], str]:
        """Sort the original first: it was made first, or stopped or went on first after the shared part."""
        return (
            relative.forked_at or 0,
            [message.time for message in threads[relative]],
            relative.conversation_id,
        )

    seen: set[int | str] = set()
    for relative in sorted(threads, key=age):
        copied = list(takewhile(lambda message: message.identity in seen, threads[relative]))
        has_copied_reply = any(message.role not in ("user", "notice") for message in copied)
        count = number_of(copied[-1].id) if has_copied_reply else 0
        if count != relative.inherited_count:
            transaction.change("conversations", relative.key, inherited_count=count)
            log_changes(transaction, [Change(CONVERSATION, relative.key)])
        seen.update(message.identity for message in threads[relative])


def subagent_ids(transcripts: Sequence[Transcript]) -> set[str]:
    """Give the ids of those among the transcripts that are a subagent of another."""
    subagents = {
        (transcript.agent, message.subagent)
        for transcript in transcripts
        for message in transcript.messages
        if message.subagent and message.subagent not in transcript.conversation_id
    }
    return {
        transcript.conversation_id
        for transcript in transcripts
        if (transcript.agent, transcript.conversation_id.split(":", 1)[-1]) in subagents
    }


def absorb_subagents(transaction: WriteTransaction, key: int, transcript: Transcript) -> bool:
    """Take over what is stored under the ids of the transcript's subagents. Returns whether anything was.

    A hook can report a subagent under its own id, before anything says whose it is.
    """
    names = {message.subagent for message in transcript.messages if message.subagent}
    if transcript.former_id and _is_superseded(transaction, transcript.former_id):
        names.add(transcript.former_id)
    if not names:
        return False
    children = transaction.mapping(
        int,
        int,
        """SELECT key, created_at
        FROM conversations
        WHERE bare_id IN :names AND agent = :agent AND key != :key""",
        names=names,
        agent=transcript.agent,
        key=key,
    )
    for child, began in children.items():
        is_hooked = "message_id IS NULL"
        for table, is_moved in (
            ("edits", is_hooked),
            ("commit_claims", is_hooked),
            ("links", "status = 'manual'"),
        ):
            transaction.run(
                f"""UPDATE OR IGNORE {table} SET conversation_key = :key
                WHERE conversation_key = :child AND {is_moved}""",
                key=key,
                child=child,
            )
        query = "SELECT key FROM observations WHERE conversation_key = :key"
        detach_edits(transaction, transaction.column(int, query, key=child))
        delete_conversation(transaction, child)
        log_changes(transaction, [Change(CONVERSATION, key, since=began)])
    return bool(children)


def _is_superseded(transaction: ReadTransaction, conversation_id: str) -> bool:
    """Tell whether other conversations have all that was said in this one."""
    query = f"""SELECT 1 FROM conversations CROSS JOIN messages AS own ON {messages_of("own.id", "key")}
        WHERE conversation_id = :id AND role != 'tool' AND NOT EXISTS (
            SELECT 1 FROM messages WHERE digest = own.digest AND NOT ({messages_of("id", "key")}))"""
    return not transaction.exists(query, id=conversation_id)


def _first_request(transaction: ReadTransaction, key: int) -> str:
    prompts = _texts_of(transaction, key, "user", "ASC", _PROMPTS_TRIED)
    requests = [text for text in prompts if not _BARE_COMMAND.fullmatch(text)]
    return next(iter(requests or prompts), "")


def _opening_plan(transaction: ReadTransaction, key: int) -> re.Match[str] | None:
    """Find the plan with which an agent began the conversation by itself, after its approval in another."""
    notices = transaction.column(
        str,
        f"""SELECT text
        FROM (
            SELECT role, text FROM messages
            WHERE {messages_of("position", ":key")}
            ORDER BY position LIMIT :limit)
        WHERE role = 'notice'""",
        key=key,
        limit=_PROMPTS_TRIED,
    )
    return next(filter(None, map(_PLAN.match, notices)), None)


def _one_text_of(transaction: ReadTransaction, key: int, role: str, order: str) -> str:
    return "".join(_texts_of(transaction, key, role, order, 1))


def _texts_of(transaction: ReadTransaction, key: int, role: str, order: str, limit: int) -> list[str]:
    return transaction.column(
        str,
        f"""SELECT text
        FROM messages
        WHERE {messages_of("position", ":key")} AND role = :role
        AND subagent IS NULL AND tool IS NULL AND NOT undone
        ORDER BY position {order}
        LIMIT :limit""",
        key=key,
        role=role,
        limit=limit,
    )


def _counts_in(transaction: ReadTransaction, covered: MessageRange) -> _Counts:
    return transaction.only(
        _Counts,
        """SELECT
            count(*) AS message_count,
            count(*) FILTER (WHERE role = 'user' AND tool IS NULL AND NOT undone) AS prompt_count,
            count(*) FILTER (WHERE role = 'assistant' AND subagent IS NULL AND NOT undone) AS reply_count,
            count(*) FILTER (WHERE role = 'tool') AS tool_call_count,
            coalesce(sum(length(text)), 0) AS size,
            coalesce(max(time_inferred), 0) AS times_inferred,
            (SELECT count(*) FROM code_blocks WHERE message_id BETWEEN :first AND :last) AS code_block_count
        FROM messages
        WHERE id BETWEEN :first AND :last""",
        first=covered.first_id,
        last=covered.last_id,
    )


def _sharing_a_prompt(transaction: ReadTransaction, covered: MessageRange) -> list[int]:
    return transaction.column(
        int,
        f"""SELECT DISTINCT other.id >> {NUMBER_BITS}
        FROM messages AS own
        CROSS JOIN messages AS other ON other.digest = own.digest AND other.role IN ('user', 'notice')
        CROSS JOIN conversations ON conversations.key = other.id >> {NUMBER_BITS}
        WHERE own.id BETWEEN :first AND :last
        AND agent = (SELECT agent FROM conversations WHERE key = :key)
        AND own.role IN ('user', 'notice') AND NOT own.time_inferred""",
        first=covered.first_id,
        last=covered.last_id,
        key=covered.key,
    )


def _main_thread(transaction: ReadTransaction, key: int) -> list[_ThreadMessage]:
    query = f"""SELECT id, time, iif(role = 'tool', time || ' ' || text, digest) AS identity, role
        FROM messages
        WHERE {messages_of("id", ":key")} AND subagent IS NULL"""
    return transaction.rows(_ThreadMessage, query, key=key)
