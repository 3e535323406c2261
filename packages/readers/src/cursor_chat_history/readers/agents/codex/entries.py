"""A thread's messages as its lines give them, before it is known which are repeats or were taken back."""

from typing import NamedTuple

from cursor_chat_history.readers.agents.codex.usage import add_tokens
from cursor_chat_history.store import Message, Role, Tokens


class Entry(NamedTuple):
    message: Message
    ordinal: int
    """The number of its line, or -1 in a version that numbers none."""
    speaker: Role | None = None
    """Whose speech Codex calls it, which for a notice may be the user's. None for what is not speech."""
    is_fallback: bool = False
    """It is from the model's items, which repeat what the events say among injected text."""


class Entries:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._tokens_after: list[tuple[int, Tokens]] = []

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)

    def add_tokens(self, tokens: Tokens) -> None:
        """Note what the call used that produced the latest entries."""
        self._tokens_after.append((len(self._entries), tokens))

    def undo_from(self, ordinal: int) -> None:
        for entry in self._entries:
            if entry.ordinal >= ordinal:
                entry.message.undone = True

    def undo_turns(self, count: int) -> None:
        shown = self._shown().values()
        prompts = [entry.message for entry in shown if entry.speaker == "user" and not entry.message.undone]
        if count <= 0 or not prompts:
            return
        first_undone = prompts[-count:][0]
        for entry in reversed(self._entries):
            entry.message.undone = True
            if entry.message is first_undone:
                break

    def finish(self) -> list[Message]:
        """Give the messages with their tokens, once every line has been added."""
        shown = self._shown()
        for end, tokens in self._tokens_after:
            for index in reversed(range(end)):
                if index in shown and shown[index].message.role not in ("user", "notice"):
                    add_tokens(shown[index].message, tokens)
                    break
        return [entry.message for entry in shown.values()]

    def _shown(self) -> dict[int, Entry]:
        """The entries by their places. Fallbacks count only for a speaker whom no event has spoken for."""
        speakers_in_events = {entry.speaker for entry in self._entries if not entry.is_fallback}
        return {
            index: entry
            for index, entry in enumerate(self._entries)
            if not entry.is_fallback or entry.speaker not in speakers_in_events
        }
