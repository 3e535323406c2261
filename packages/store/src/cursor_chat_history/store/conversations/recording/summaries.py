"""The few lines that stand for a whole conversation in lists and links."""

import re

from cursor_chat_history.store.database.message_ids import message_range
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import extra_terms, shortened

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


def describe(reading: Reading, key: int, title: str | None, ai_summary: str | None) -> dict[str, object]:
    """Work out the columns of `conversations` that put all the messages that we hold into words."""
    request = _first_request(reading, key)
    heading = _opening_plan(reading, key) or _PLAN.match(request)
    first = request or (heading and heading[1]) or _one_said(reading, key, "assistant", "ASC")
    last_prompt = _one_said(reading, key, "user", "DESC")
    last_reply = _one_said(reading, key, "assistant", "DESC")
    if not title and heading:
        title = shortened(heading[1], 200)
    edited = reading.column(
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


def _first_request(reading: Reading, key: int) -> str:
    prompts = _said(reading, key, "user", "ASC", _PROMPTS_TRIED)
    requests = [text for text in prompts if not _BARE_COMMAND.fullmatch(text)]
    return next(iter(requests or prompts), "")


def _opening_plan(reading: Reading, key: int) -> re.Match[str] | None:
    """An agent may begin a conversation by itself, to carry out a plan that was approved in another."""
    first, last = message_range(key)
    notices = reading.column(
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


def _one_said(reading: Reading, key: int, role: str, order: str) -> str:
    return "".join(_said(reading, key, role, order, 1))


def _said(reading: Reading, key: int, role: str, order: str, limit: int) -> list[str]:
    first, last = message_range(key)
    return reading.column(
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
