"""The few lines that stand for a whole conversation in lists and links."""

# MERGED store.conversations.recording.summaries: The few lines that stand for a whole conversation in lists and links.
# MERGED store.conversations.recording.counts: How much a conversation holds. When only its end is read again, only that is counted again.
# MERGED store.conversations.recording.forks: A fork opens with a copy of another conversation and does not say which. The copy must not count twice.
# MERGED store.conversations.recording.subagents: A hook can report a subagent under its own id, before anything says whose it is.

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from sqlmodel import col, select, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.change_log import CONVERSATION, Change
from cursor_chat_history.store.message_ids import NUMBER_BITS, message_range, number_of
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.sqlite import ReadTransaction, columns_of
from cursor_chat_history.store.transcript import Transcript
from cursor_chat_history.store.words import extra_terms, shortened
from cursor_chat_history.store.write.change_log import log_changes
from cursor_chat_history.store.write.match import MessageRange
from cursor_chat_history.store.write.messages import delete_conversation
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


def describe(
    transaction: ReadTransaction, key: int, title: str | None, ai_summary: str | None
) -> dict[str, object]:
    """Work out the columns of `conversations` that put all the messages that we hold into words."""
    request = _first_request(transaction, key)
    heading = _opening_plan(transaction, key) or _PLAN.match(request)
    first = request or (heading and heading[1]) or _one_said(transaction, key, "assistant", "ASC")
    last_prompt = _one_said(transaction, key, "user", "DESC")
    last_reply = _one_said(transaction, key, "assistant", "DESC")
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


def _first_request(transaction: ReadTransaction, key: int) -> str:
    prompts = _said(transaction, key, "user", "ASC", _PROMPTS_TRIED)
    requests = [text for text in prompts if not _BARE_COMMAND.fullmatch(text)]
    return next(iter(requests or prompts), "")


def _opening_plan(transaction: ReadTransaction, key: int) -> re.Match[str] | None:
    """An agent may begin a conversation by itself, to carry out a plan that was approved in another."""
    first, last = message_range(key)
    notices = transaction.column(
        str,
        """SELECT text
        FROM (
            SELECT role, text FROM messages
            WHERE position BETWEEN :first AND :last
            ORDER BY position LIMIT :limit)
        WHERE role = 'notice'""",
        first=first,
        last=last,
        limit=_PROMPTS_TRIED,
    )
    return next(filter(None, map(_PLAN.match, notices)), None)


def _one_said(transaction: ReadTransaction, key: int, role: str, order: str) -> str:
    return "".join(_said(transaction, key, role, order, 1))


def _said(transaction: ReadTransaction, key: int, role: str, order: str, limit: int) -> list[str]:
    first, last = message_range(key)
    return transaction.column(
        str,
        f"""SELECT text
        FROM messages
        WHERE position BETWEEN :first AND :last AND role = :role
        AND subagent IS NULL AND tool IS NULL AND NOT undone
        ORDER BY position {order}
        LIMIT :limit""",
        first=first,
        last=last,
        role=role,
        limit=limit,
    )


class Counts(NamedTuple):
    message_count: int
    prompt_count: int
    reply_count: int
    tool_call_count: int
    size: int
    times_inferred: int
    code_block_count: int


_NOTHING = Counts(0, 0, 0, 0, 0, 0, 0)


def counts_before(transaction: ReadTransaction, extent: MessageRange) -> Counts:
    """Count what comes before the extent. Ask before anything in it changes."""
    if extent.is_whole:
        return _NOTHING
    query = f"SELECT {columns_of(Counts, 'conversations')} FROM conversations WHERE key = :key"
    held = transaction.only(Counts, query, key=extent.key)
    earlier = Counts(
        *(whole - part for whole, part in zip(held, _counts_in(transaction, extent), strict=True))
    )
    return earlier._replace(times_inferred=held.times_inferred)


def count_columns(
    transaction: ReadTransaction, extent: MessageRange, earlier: Counts = _NOTHING
) -> dict[str, int]:
    """Give the columns of `conversations` that count its messages."""
    total = Counts(*map(sum, zip(earlier, _counts_in(transaction, extent), strict=True)))
    return total._replace(times_inferred=bool(total.times_inferred))._asdict()


def _counts_in(transaction: ReadTransaction, extent: MessageRange) -> Counts:
    return transaction.only(
        Counts,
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
        first=extent.first_id,
        last=extent.last_id,
    )


class _Member(NamedTuple):
    key: int
    conversation_id: str
    inherited_count: int
    forked_at: int | None


class _Message(NamedTuple):
    id: int
    time: int
    identity: int | str
    """A call goes by its time and its text, since a fork lacks the files of subagents that tell the rest."""
    role: str


def settle_forks(transaction: WriteTransaction, extent: MessageRange) -> None:
    """Work out, for each conversation of its agent that shares a prompt with it, how much is a copy."""
    # If no other has a prompt of this part, they went their own ways before it.
    if len(_sharing_a_prompt(transaction, extent)) > 1:
        settle_family(transaction, relatives(transaction, extent.key))


def relatives(transaction: ReadTransaction, key: int) -> list[int]:
    return _sharing_a_prompt(transaction, MessageRange.whole(key))


def _sharing_a_prompt(transaction: ReadTransaction, extent: MessageRange) -> list[int]:
    return transaction.column(
        int,
        f"""SELECT DISTINCT other.id >> {NUMBER_BITS}
        FROM messages AS own
        CROSS JOIN messages AS other ON other.digest = own.digest AND other.role IN ('user', 'notice')
        CROSS JOIN conversations ON conversations.key = other.id >> {NUMBER_BITS}
        WHERE own.id BETWEEN :first AND :last
        AND agent = (SELECT agent FROM conversations WHERE key = :key)
        AND own.role IN ('user', 'notice') AND NOT own.time_inferred""",
        first=extent.first_id,
        last=extent.last_id,
        key=extent.key,
    )


def settle_family(transaction: WriteTransaction, keys: list[int]) -> None:
    query = "SELECT key, conversation_id, inherited_count, forked_at FROM conversations WHERE key IN :keys"
    threads = {
        member: _main_thread(transaction, member.key)
        for member in transaction.rows(_Member, query, keys=keys)
    }

    def age(member: _Member) -> tuple[int, list[int], str]:
        """The original was made first, or else stopped or went on first after the part that they share."""
        return member.forked_at or 0, [message.time for message in threads[member]], member.conversation_id

    seen: set[int | str] = set()
    for member in sorted(threads, key=age):
        copied = list(takewhile(lambda message: message.identity in seen, threads[member]))
        has_copied_reply = any(message.role not in ("user", "notice") for message in copied)
        count = number_of(copied[-1].id) if has_copied_reply else 0
        if count != member.inherited_count:
            transaction.change(schema.Conversation, member.key, inherited_count=count)
            log_changes(transaction, [Change(CONVERSATION, member.key)])
        seen.update(message.identity for message in threads[member])


def _main_thread(transaction: ReadTransaction, key: int) -> list[_Message]:
    first, last = message_range(key)
    query = """SELECT id, time, iif(role = 'tool', time || ' ' || text, digest) AS identity, role
        FROM messages
        WHERE id BETWEEN :first AND :last AND subagent IS NULL"""
    return transaction.rows(_Message, query, first=first, last=last)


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
    """Take over what is stored under the ids of the transcript's subagents. Returns whether anything was."""
    names = {message.subagent for message in transcript.messages if message.subagent}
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
        for table in (schema.Edit, schema.CommitClaim):
            transaction.run(
                update(table).filter_by(conversation_key=child, message_id=None).values(conversation_key=key)
            )
        manual_links = (
            update(schema.Link).prefix_with("OR IGNORE").filter_by(conversation_key=child, status="manual")
        )
        transaction.run(manual_links.values(conversation_key=key))
        observations = select(schema.Observation.key).filter_by(conversation_key=child)
        transaction.run(
            update(schema.Edit)
            .where(col(schema.Edit.observation_key).in_(observations))
            .values(observation_key=None)
        )
        delete_conversation(transaction, child)
        log_changes(transaction, [Change(CONVERSATION, key, since=began)])
    return bool(children)
