"""Making messages of what was said in a Codex thread, and settling repeats, rewinds and token counts.

Not every text in the user's role is the person's: some are notices, and some are context for the model.
"""

from datetime import datetime
from typing import NamedTuple

from cursor_chat_history.readers.agents.codex import wire
from cursor_chat_history.readers.agents.codex.prompts import (
    comments_in,
    former_reading,
    is_review_request,
    split_prompt,
)
from cursor_chat_history.readers.formats.json_records import Content, list_at, text_at, text_of
from cursor_chat_history.store import Message, Role, Tokens

_NOT_WORTH_KEEPING = (
    "<environment_context>",
    "# AGENTS.md",
    "<user_instructions>",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
    "<user_shell_command>",
)
_BEFORE_SUMMARY = "Another language model started to solve this problem"
_NOTICES = (
    _BEFORE_SUMMARY,
    "A previous agent produced the plan below",
    "PLEASE IMPLEMENT THIS PLAN:",
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "Warning: apply_patch was requested via",
    "<codex_internal_context",
    "<goal_context>",
    "<heartbeat>",
    "<hook_prompt",
    "<user_action>",
)
_AFTER_PLAN = "Implement the plan."
_IMAGE_PARTS = ("image", "local_image", "localImage", "input_image")


class ThreadEntry(NamedTuple):
    """A message, with what is known of the line that gave it."""

    message: Message
    ordinal: int
    """The number of its line, or -1 in a version that numbers none."""
    speaker: Role | None = None
    """Whose speech Codex calls it, which for a notice may be the user's. None for what is not speech."""
    is_fallback: bool = False
    """Whether it is from the model's items, which repeat what the events say among injected text."""


def speech_message(
    role: Role, content: Content, time: datetime | None, *, has_images: bool = False
) -> Message | None:
    """Make a message, unless it is empty or is context that Codex gave the model."""
    text = text_of(content).strip()
    former = ""
    if role == "user":
        context, request = split_prompt(text)
        former = former_reading(text) if context else ""
        if is_review_request(context, request):
            return Message("notice", request, time, former_text=former)
        text = "\n\n".join([*comments_in(context), request]).strip()
    if text.startswith(_NOT_WORTH_KEEPING):
        return None
    if role == "user" and (text == _AFTER_PLAN or text.startswith(_NOTICES)):
        return Message("notice", text, time)
    if text:
        return Message(role, text, time, former_text=former)
    has_image_part = any(text_at(part, "type") in _IMAGE_PARTS for part in list_at(content))
    if role == "user" and (has_images or has_image_part):
        return Message("user", "[image]", time)
    return None


def compaction_summary(compacted: wire.Speech) -> str:
    """Give a compaction's summary, without the note to the model before it."""
    text = text_of(compacted.message)
    if text.startswith(_BEFORE_SUMMARY):
        text = text.partition("\n")[2]
    return text.strip()


def inter_agent_notice(said: wire.ModelMessage, time: datetime | None) -> Message | None:
    """Make a notice of one agent's message to another, unless all but its heading is encrypted."""
    text = text_of(said.content).strip()
    if not text or text.endswith("\nPayload:"):
        return None
    return Message("notice", text, time)


class TokenTotals:
    """Finds the tokens of each call of the model, from running totals that Codex often repeats."""

    def __init__(self) -> None:
        self._total = wire.Usage()

    def advance(self, count: wire.TokenCount) -> Tokens | None:
        """Give what the latest call used, or None if the count shows no new call."""
        total = count.info.total_token_usage
        if total in (self._total, wire.Usage()):
            return None
        self._total = total
        # Not the totals' difference: a fork's start from its parent's, and some versions reset them.
        usage = count.info.last_token_usage
        if usage == wire.Usage():
            return None
        return Tokens(
            input=max(usage.input_tokens - usage.cached_input_tokens, 0),
            output=usage.output_tokens,
            cached=usage.cached_input_tokens,
        )


class ThreadEntries:
    """A thread's messages as its lines give them, before it is known which are repeats or were taken back."""

    def __init__(self) -> None:
        self._entries: list[ThreadEntry] = []
        self._tokens_after: list[tuple[int, Tokens]] = []

    def add(self, entry: ThreadEntry) -> None:
        self._entries.append(entry)

    def add_tokens(self, tokens: Tokens) -> None:
        """Note what the call used that produced the latest entries."""
        self._tokens_after.append((len(self._entries), tokens))

    def undo_from(self, ordinal: int) -> None:
        """Mark as undone the messages from the line with this number on."""
        for entry in self._entries:
            if entry.ordinal >= ordinal:
                entry.message.undone = True

    def undo_turns(self, count: int) -> None:
        """Mark as undone the last `count` turns that are not undone yet."""
        kept = self._kept().values()
        prompts = [entry.message for entry in kept if entry.speaker == "user" and not entry.message.undone]
        if count <= 0 or not prompts:
            return
        first_undone = prompts[-count:][0]
        for entry in reversed(self._entries):
            entry.message.undone = True
            if entry.message is first_undone:
                break

    def finish(self) -> list[Message]:
        """Give the messages with their tokens, once every line has been added."""
        kept = self._kept()
        for end, tokens in self._tokens_after:
            for index in reversed(range(end)):
                if index in kept and kept[index].message.role not in ("user", "notice"):
                    _add_tokens(kept[index].message, tokens)
                    break
        return [entry.message for entry in kept.values()]

    def _kept(self) -> dict[int, ThreadEntry]:
        """The entries to keep, by index. Fallbacks count only for a speaker whom no event has spoken for."""
        speakers_in_events = {entry.speaker for entry in self._entries if not entry.is_fallback}
        return {
            index: entry
            for index, entry in enumerate(self._entries)
            if not entry.is_fallback or entry.speaker not in speakers_in_events
        }


def _add_tokens(message: Message, tokens: Tokens) -> None:
    """Put a call's tokens on a message. It has some already if this call only waited, and showed nothing."""
    earlier = message.tokens or Tokens()
    message.tokens = Tokens(
        earlier.input + tokens.input, earlier.output + tokens.output, earlier.cached + tokens.cached
    )
