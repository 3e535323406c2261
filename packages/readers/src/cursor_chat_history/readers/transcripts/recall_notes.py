"""What our recall hook told an agent. Some agents record it as part of a result or a prompt."""

import re

from cursor_chat_history.store import Transcript
from cursor_chat_history.store.text import RECALL_CLOSES, RECALL_OPENS

_LONGEST_NOTE = 1500  # an agent may have escaped it
_NOTE = re.compile(
    r"(?:<(?P<tag>hook_context|system[-_]reminder)>[^<\[]{0,100})?"
    rf"{re.escape(RECALL_OPENS)}.{{0,{_LONGEST_NOTE}}}?{re.escape(RECALL_CLOSES)}"
    r"(?(tag)\s*</(?P=tag)>)",
    re.DOTALL,
)


def drop_recall_notes(transcript: Transcript) -> None:
    """They are other conversations' words, and would outlive a `forget` here."""
    emptied = set()
    for message in transcript.messages:
        if RECALL_OPENS in message.output:
            message.output = _NOTE.sub("", message.output).strip()
        if message.role != "tool" and RECALL_OPENS in message.text:
            message.text = _NOTE.sub("", message.text).strip()
            if not message.text:
                emptied.add(id(message))
    if emptied:
        transcript.messages = [message for message in transcript.messages if id(message) not in emptied]
