"""A line's reasons in words, written so that a chat's text stays text in each client."""

import re
from collections.abc import Iterator
from datetime import datetime

from cursor_chat_history.editor.lines import LineReasons
from cursor_chat_history.store import Reason
from cursor_chat_history.store.words import printable, shortened

_MOST_REASONS = 3
_LONGEST_QUOTE = 600
_LONGEST_TITLE = 90
_LONGEST_HINT = 110
_SPEAKERS = {
    "assistant": "The agent",
    "plan": "The plan",
    "thinking": "The agent’s thinking",
    "commit": "The commit’s message",
}
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_BOLD_OR_CODE = re.compile(r"`([^`]+)`|(?<![\w*])\*\*(?=\w|`)(.+?)\*\*(?![\w*])")


def hint_of(found: LineReasons) -> str:
    """Give the first reason in a few words, for the end of a line."""
    return shortened(_words_of(found.origin.reasons[0]), _LONGEST_HINT)


def as_markdown(found: LineReasons) -> str:
    """Write a hover for a client that renders Markdown. With every sign escaped, nothing is a link."""
    quotes = (f"**{_escaped(speaker)}** {_escaped(words)}" for speaker, words in _quotes(found))
    return "\n\n".join([*quotes, *map(_escaped, _sources(found))])


def as_plain_text(found: LineReasons) -> str:
    """Write a hover for a client that would show escapes.

    Every line begins with words of ours, so none can close a fence that the client puts around them.
    """
    quotes = (f"{speaker} {words}" for speaker, words in _quotes(found))
    return "\n\n".join([*quotes, "\n".join(_sources(found))])


def _quotes(found: LineReasons) -> Iterator[tuple[str, str]]:
    user = _name_of(found.origin.shared_by) if found.origin.shared_by else "You"
    for reason in found.origin.reasons[:_MOST_REASONS]:
        speaker = _SPEAKERS.get(reason.speaker, user)
        yield f"{speaker}, before this line:" if reason.before_change else f"{speaker}:", _words_of(reason)


def _words_of(reason: Reason) -> str:
    """Put a quote on one line. An agent's marks for bold and code go, and a person's words are left alone."""
    words = _on_one_line(reason.text, _LONGEST_QUOTE)
    return words if reason.speaker in ("user", "commit") else _without_marks(words)


def _without_marks(words: str) -> str:
    return _BOLD_OR_CODE.sub(lambda marked: marked[1] or _without_marks(marked[2]), words)


def _sources(found: LineReasons) -> Iterator[str]:
    """Name the conversation and the commit, and say how sure it is that the one wrote the line."""
    origin, conversation, commit = found
    if conversation and conversation.shared_by:
        yield f"Shared by {_name_of(conversation.shared_by)} · {_on_one_line(conversation.agent)}"
    elif conversation:
        title = _on_one_line(conversation.title or "Untitled")
        time = origin.turn.time if origin.turn else conversation.updated_at
        yield f"Conversation: {title} · {_on_one_line(conversation.agent)} · {_day(time)}"
    if origin.evidence != "wrote":
        yield _on_one_line(origin.explanation, _LONGEST_QUOTE)
    if origin.turn and origin.turn.undone:
        yield "That turn was later undone by a rewind."
    if commit:
        about = (_on_one_line(commit.message), _name_of(commit.author), _day(commit.committed_at))
        yield f"Commit {commit.commit_hash[:7]}: {' · '.join(about)}"
    elif not origin.is_committed:
        yield "Not committed yet."


def _on_one_line(text: str, longest: int = _LONGEST_TITLE) -> str:
    return shortened(printable(text), longest)


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _name_of(author: str) -> str:
    return _on_one_line(author.partition(" <")[0])


def _day(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d}"
