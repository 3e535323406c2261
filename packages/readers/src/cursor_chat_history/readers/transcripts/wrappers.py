"""Programs that drive an agent put tagged blocks of their own around what the person typed.

People write tags too, such as `<context>` or `<error_log>`. So a block is a program's only if it stands at
either end of the prompt and its name says so: it names a part of the machinery and a kind of text, as
`<system_instruction>` and `<teammate-message>` do, or a kind of text that only programs send.
"""

import re

from cursor_chat_history.store import Message

_MACHINERY = "system|environment|runtime|harness|host|hook|ide|editor|workspace|session|agent|teammate|peer"
_KINDS_OF_TEXT = "instructions?|context|message|info|details|metadata|guidance"
_SENT_ONLY_BY_PROGRAMS = "reminder|notification|notice|preamble"
_NAME = rf"(?:[a-z]++[-_]){{0,3}}(?:(?:{_MACHINERY})[-_](?:{_KINDS_OF_TEXT})|{_SENT_ONLY_BY_PROGRAMS})"
_OPENING = re.compile(rf"\s*+<({_NAME})(?:\s[^<>]{{0,1000}}+)?>", re.IGNORECASE)
_LAST_CLOSING = re.compile(rf"</({_NAME})>", re.IGNORECASE)


def unwrap(message: Message) -> None:
    """Leave only the person's words in a prompt. One with none of them becomes a notice."""
    words = persons_words(message.text)
    if words:
        message.text = words
    elif message.text:
        message.role = "notice"


def persons_words(prompt: str) -> str:
    """Cut a program's blocks off both ends of a prompt. A prompt that has none is left exactly as it is."""
    start = _end_of_preamble(prompt)
    end = _start_of_postscript(prompt, start)
    if start == 0 and end == len(prompt):
        return prompt
    return prompt[start:end].strip()


def _end_of_preamble(prompt: str) -> int:
    position = 0
    while True:
        opening = _OPENING.match(prompt, position)
        if not opening:
            return position
        closing = f"</{opening[1]}>"
        closed_at = prompt.find(closing, opening.end())
        if closed_at < 0:
            return position
        position = closed_at + len(closing)


def _start_of_postscript(prompt: str, start: int) -> int:
    """Find where the closing blocks begin. Each starts a line, unlike one that a sentence quotes."""
    position = len(prompt)
    while True:
        closed_at = prompt.rfind("</", start, position)
        closing = _LAST_CLOSING.match(prompt, max(closed_at, start), position)
        if not closing or prompt[closing.end() : position].strip():
            return position
        opened_at = prompt.rfind(f"\n<{closing[1]}>", start, closed_at)
        if opened_at < 0:
            return position
        position = opened_at
