"""The few lines that stand for a whole conversation in lists and links."""

import posixpath
import re
from collections.abc import Sequence

from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import extra_terms, shortened
from cursor_chat_history.store.transcript import Message, Transcript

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


def describe(transcript: Transcript) -> dict[str, object]:
    """The columns of `conversations` that follow from the messages."""
    messages = transcript.messages
    prompts = [m for m in messages if m.role == "user"]
    replies = [m for m in messages if m.role == "assistant" and not m.subagent]
    requests = [m for m in prompts if not _BARE_COMMAND.fullmatch(m.text)] or prompts
    first, last_prompt, last_reply = (
        _said(requests[:1] or replies[:1]),
        _said(prompts[-1:]),
        _said(replies[-1:]),
    )
    title = shortened(redact(transcript.title or ""), 200)
    opening = (transcript.title or "").removesuffix(" (fork)").rstrip(".…")
    if requests and requests[0].text.startswith(opening) and not first.startswith(opening):
        title = (
            ""  # the agent made it by cutting the prompt, through a secret that can no longer be recognised
        )
    if not title and (heading := _PLAN.match(first)):
        title = shortened(heading[1], 200)
    ai_summary = redact(transcript.ai_summary or "").strip()
    edited = dict.fromkeys(posixpath.basename(edit.path) for m in messages for edit in m.edits)
    key_phrases = redact(" ".join(list(edited)[:_KEY_FILES]))
    searchable = [title, shortened(ai_summary, 500), shortened(first, 300), key_phrases]
    ending = f"{last_prompt[:2000]}\n{last_reply[:2000]}"
    return {
        "title": title or None,
        "ai_summary": ai_summary or None,
        "first_message": shortened(first, 150) or None,
        "summary": " → ".join(shortened(text, 100) for text in (first, last_reply) if text) or None,
        "searchable_text": "\n".join(filter(None, searchable)) or None,
        "extra_terms": extra_terms(f"{title}\n{ai_summary}"),
        "message_count": len(messages),
        "prompt_count": len(prompts),
        "reply_count": len(replies),
        "tool_call_count": sum(m.role == "tool" for m in messages),
        "size": sum(len(m.text) for m in messages),
        "times_inferred": any(m.time is None for m in messages),
        "sounds_solved": bool(_SOLVED.search(ending)),
        "sounds_stuck": bool(_STUCK.search(ending)),
    }


def _said(messages: Sequence[Message]) -> str:
    return redact(messages[0].text) if messages else ""
