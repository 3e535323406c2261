"""Conversations that may explain a commit. They are guesses, and are shown apart from links."""

from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.store.answers.links import Evidence, LinkRow
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.text.words import counted

_HINTS = {
    "unproven": "it worked on {files}, but nothing shows that the commit is its work",
    "follow-up": "the commit follows its work on {files}, but has none of its lines",
    "looked": "it looked at {files} shortly before, but did not change that",
    "active": "it was going on in this repository at the time",
}


class NearbyConversation(NamedTuple):
    conversation_key: int
    conversation_id: str
    commit_hash: str
    hint: str
    confidence: float
    files: list[str]
    message_numbers: list[int]
    created_at: datetime


def nearby_of_commit(reading: Reading, commit_key: int) -> list[NearbyConversation]:
    """List them, the likeliest first. A commit that has a link needs no guess."""
    return reading.rows(
        NearbyConversation,
        """SELECT conversation_key, conversation_id, commit_hash, hint, confidence, files, message_numbers,
            nearby.created_at
        FROM nearby
        CROSS JOIN conversations ON conversations.key = conversation_key
        CROSS JOIN commits ON commits.key = commit_key
        WHERE commit_key = :commit
        AND NOT EXISTS (SELECT 1 FROM links WHERE commit_key = :commit)
        AND conversation_key NOT IN (SELECT conversation_key FROM link_removals WHERE commit_key = :commit)
        ORDER BY confidence DESC, conversation_id""",
        commit=commit_key,
    )


def nearby_row(nearby: NearbyConversation) -> LinkRow:
    files = nearby.files[0] if len(nearby.files) == 1 else counted(len(nearby.files), "file")
    return LinkRow(
        conversation_id=nearby.conversation_id,
        commit_hash=nearby.commit_hash,
        matched_files=nearby.files,
        confidence=nearby.confidence,
        status="nearby",
        created_at=nearby.created_at,
        evidence=Evidence(
            kind="none",
            matched_lines=0,
            total_lines=0,
            message_numbers=nearby.message_numbers,
            uncertain=True,
        ),
        explanation=f"Only a guess: {_HINTS[nearby.hint].format(files=files)}.",
    )
