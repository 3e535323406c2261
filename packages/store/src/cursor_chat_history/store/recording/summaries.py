"""The few lines that stand for a whole conversation in lists and links."""

import re

from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.schema.message_ids import message_range
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import extra_terms, shortened
from cursor_chat_history.store.transcript import Transcript

_SOLVED = re.compile(
    r"\b(?:fixed|solved|resolved|works now|now works|implemented|tests? (?:now )?pass|thanks)", re.I
)
_STUCK = re.compile(
    r"\b(?:still (?:fail|broken|not|get|see)|not working|(?:does|did)(?: not|n't) work)", re.I
)
# A prompt that is a plan or a specification, perhaps after a line that hands it over, names itself.
_PLAN = re.compile(r"(?:[^\n]{1,40}:\n\n)?# (?:Plan: )?(\S[^\n]*)\n\n")
_BARE_COMMAND = re.compile(r"/[\w:-]+\s*")
_KEY_FILES = 10
_PROMPTS_TRIED = 5


def given_title(transcript: Transcript) -> str | None:
    """The agent's title, unless it is a prompt cut short: half a secret can no longer be recognised."""
    if not transcript.title:
        return None
    opening = transcript.title.removesuffix(" (fork)").rstrip(".…")
    for message in transcript.messages:
        was_cut_from_it = message.role == "user" and message.text.startswith(opening)
        if was_cut_from_it and not redact(message.text).startswith(opening):
            return None
    return shortened(redact(transcript.title), 200) or None


def describe(
    transaction: Transaction, key: int, title: str | None, ai_summary: str | None
) -> dict[str, object]:
    """The columns of `conversations` that follow from all the messages that we hold."""
    first = _first_request(transaction, key) or _said(transaction, key, "assistant", "ASC")
    last_prompt = _said(transaction, key, "user", "DESC")
    last_reply = _said(transaction, key, "assistant", "DESC")
    heading = _PLAN.match(first)
    if not title and heading:
        title = shortened(heading[1], 200)
    edited = transaction.column(
        f"""SELECT name FROM edits CROSS JOIN files ON files.key = file_key
        WHERE conversation_key = ? AND message_id NOT NULL
        GROUP BY name ORDER BY min(edits.key) LIMIT {_KEY_FILES}""",
        (key,),
    )
    searchable = [title, shortened(ai_summary or "", 500), shortened(first, 300), redact(" ".join(edited))]
    ending = f"{last_prompt[:2000]}\n{last_reply[:2000]}"
    return {
        "title": title,
        "ai_summary": ai_summary,
        "first_message": shortened(first, 150) or None,
        "summary": " → ".join(shortened(text, 100) for text in (first, last_reply) if text) or None,
        "searchable_text": "\n".join(filter(None, searchable)) or None,
        "extra_terms": extra_terms(f"{title or ''}\n{ai_summary or ''}"),
        "sounds_solved": bool(_SOLVED.search(ending)),
        "sounds_stuck": bool(_STUCK.search(ending)),
        **_counts(transaction, key),
    }


def _counts(transaction: Transaction, key: int) -> dict[str, object]:
    found = transaction.run(
        """SELECT
            count(*) AS message_count,
            count(*) FILTER (WHERE role = 'user' AND NOT undone) AS prompt_count,
            count(*) FILTER (WHERE role = 'assistant' AND subagent IS NULL AND NOT undone) AS reply_count,
            count(*) FILTER (WHERE role = 'tool') AS tool_call_count,
            coalesce(sum(length(text)), 0) AS size,
            coalesce(max(time_inferred), 0) AS times_inferred,
            (SELECT count(*) FROM code_blocks WHERE message_id BETWEEN ?1 AND ?2) AS code_block_count
        FROM messages WHERE id BETWEEN ?1 AND ?2""",
        message_range(key),
    )
    return dict(zip((column[0] for column in found.description), found.fetchone(), strict=True))


def _first_request(transaction: Transaction, key: int) -> str:
    prompts = transaction.column(
        """SELECT text FROM messages WHERE position BETWEEN ? AND ? AND role = 'user' AND NOT undone
        ORDER BY position LIMIT ?""",
        (*message_range(key), _PROMPTS_TRIED),
    )
    requests = [text for text in prompts if not _BARE_COMMAND.fullmatch(text)]
    return next(iter(requests or prompts), "")


def _said(transaction: Transaction, key: int, role: str, order: str) -> str:
    text = transaction.value(
        f"""SELECT text FROM messages
        WHERE position BETWEEN ? AND ? AND role = ? AND subagent IS NULL AND NOT undone
        ORDER BY position {order} LIMIT 1""",
        (*message_range(key), role),
    )
    return text or ""
