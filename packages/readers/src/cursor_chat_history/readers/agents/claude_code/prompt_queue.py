"""Prompts typed while the agent works. They wait in a queue, whose records are all that some versions keep.

`remove` hands what waits to the running turn. `dequeue` starts a turn with it, and `popAll` gives it back
to the user to edit.
"""

from datetime import datetime

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.prompts import prompt_or_notice, text_in
from cursor_chat_history.store import Message

QUEUE_RECORD = "queue-operation"


class PromptQueue:
    def __init__(self) -> None:
        self._waiting: list[str] = []
        self._handed_over: list[Message] = []

    def add(self, record: wire.Record, time: datetime | None) -> list[Message]:
        """Take one of the queue's records, and give the prompts that it hands to the running turn."""
        text = text_in(wire.blocks_of(record.content))
        if record.operation == "enqueue":
            if text and not text.startswith("/"):  # a command waits for the turn's end, and has a record
                self._waiting.append(text)
        elif record.operation == "popAll":
            self._waiting.clear()
        elif record.operation == "dequeue":
            del self._waiting[:1]
        elif record.operation == "remove":
            removed = self._take(text) if record.content else self._take_all()
            messages = [prompt_or_notice(prompt, time) for prompt in removed]
            self._handed_over += messages
            return messages
        return []

    def claim(self, text: str) -> Message | None:
        """Note that a prompt has a record of its own. Gives the message already made of it, if any."""
        for index, message in enumerate(self._handed_over):
            if message.text == text:
                return self._handed_over.pop(index)
        self._take(text)
        return None

    def _take(self, text: str) -> list[str]:
        if text not in self._waiting:
            return []
        self._waiting.remove(text)
        return [text]

    def _take_all(self) -> list[str]:
        waiting = self._waiting
        self._waiting = []
        return waiting
