"""Reading a model's output for the numbers of passages. None of its words are kept.

A choice is stored for good, so output that may be something else, such as an error, is a failure.
"""

import re
from typing import NamedTuple

from cursor_chat_history.linker.ask.process import AskError, last_words
from cursor_chat_history.linker.ask.prompt import Prompt
from cursor_chat_history.store import Reason
from cursor_chat_history.store.words import printable

_THOUGHT = re.compile(r"<(think|thinking)>.*?(?:</\1>|\Z)|^Thinking\.\.\.$.*?done thinking\.", re.S | re.M)
_DECORATION = re.compile(r"[*`\"'{}]|^[ \t]*(?:[-#>]+|\d\.) ", re.MULTILINE)
_LABEL = re.compile(r"(?i:question )?([A-Z]) ?[:.)=-]|(?i:(?:final )?answer|reasons?|passages?) ?:")
_NEXT_ANSWER = re.compile(r"(?:(?<=\d)|(?<=none))[,;]? (?=[A-Z]: )")
_ONLY_NUMBERS = re.compile(r"(?:\d++|none|and|[\s,;\[\]#>]|\.(?!\d))++", re.IGNORECASE)
_REMARK = re.compile(r"(?<=\S) (?:\(|[-–—] ).*")
_REPEATED_PASSAGE = re.compile(r"\[(\d{1,6})\] ")
_IN_BRACKETS = re.compile(r"\[(\d{1,6})\]")
# Not a part of a name, a version, a time or an amount.
_NUMBER = re.compile(r"(?<![\w.:/$-])\d{1,6}(?![\w%/-]|[.:]\d)")
_SAYS_NONE = re.compile(r"\b(?:none|nobody|neither|no (?:one|reasons?|passages?))\b", re.IGNORECASE)
_SOUNDS_LIKE_A_FAULT = re.compile(
    r"""\b(?:\w*error|\w*exception|traceback|fatal|fail\w*|invalid|unauthori[sz]ed|forbidden|denied|usage
    |limits?|quota|credits?|overloaded|unavailable|retry\w*|try[ ]again|timed?[ ]?out|log[ ]?in|sign[ ]in
    |not[ ]found|api[ ]keys?|expired|cannot|cant|unable|sorry)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CHOOSES = re.compile(r"\b(?:passages?|reasons?|answer|best|choose|chose|choice|pick|numbers?)\b", re.I)


class _Reply(NamedTuple):
    numbers: list[int]
    unexplained: set[str] | None = None
    """The letters of the questions to which it said none. None if it did not answer by letter."""


def choices_in(output: str, prompt: Prompt) -> list[list[Reason] | None]:
    """Give each question's chosen passages, best first, or None for one that the model passed over."""
    # Some programs print the prompt before their answer, and some models think aloud.
    said = _THOUGHT.sub("", printable(output).replace(prompt.text().strip(), ""))
    said = _DECORATION.sub("", said)
    reply = (_as_a_list(said) or _as_prose(said)) if output.strip() else _Reply([])
    numbered = prompt.numbered()
    known = {number for passages in numbered for number in passages}
    if reply is None or (any(reply.numbers) and known.isdisjoint(reply.numbers)):
        raise AskError(f"did not answer with the numbers of passages: {last_words(output)}")

    choices: list[list[Reason] | None] = []
    for letter, passages in zip(prompt.letters, numbered, strict=True):
        chosen = [passages[number] for number in dict.fromkeys(reply.numbers) if number in passages]
        is_answered = chosen or reply.unexplained is None or letter in reply.unexplained
        choices.append(chosen if is_answered else None)
    return choices


def _as_a_list(said: str) -> _Reply | None:
    """Read the lines that are an answer and nothing else. Those with a letter overrule the rest."""
    by_letter: dict[str, list[int]] = {}
    unlettered: list[list[int]] = []
    for line in map(str.strip, _NEXT_ANSWER.sub("\n", said).splitlines()):
        label = _LABEL.match(line)
        numbers = _numbers_alone(line[label.end() :].strip() if label else line)
        if numbers is not None and label and label[1]:
            by_letter[label[1]] = numbers
        elif numbers is not None:
            unlettered.append(numbers)
    if by_letter:
        unexplained = {letter for letter, numbers in by_letter.items() if not any(numbers)}
        return _Reply([number for numbers in by_letter.values() for number in numbers], unexplained)
    return _Reply([number for numbers in unlettered for number in numbers]) if unlettered else None


def _numbers_alone(text: str) -> list[int] | None:
    """Read a list of numbers, which a remark may follow, or a passage's own line. None for other text."""
    listed = _REMARK.sub("", text)
    if _ONLY_NUMBERS.fullmatch(listed) and (listed == "[]" or any(map(str.isalnum, listed))):
        return [int(number[:9]) for number in re.findall(r"\d+", listed)]
    repeated = _REPEATED_PASSAGE.match(text)
    return [int(repeated[1])] if repeated else None


def _as_prose(said: str) -> _Reply | None:
    """Read sentences, if they plainly either choose some passages or say that there is none."""
    bracketed = _IN_BRACKETS.findall(said)
    if not bracketed and _SOUNDS_LIKE_A_FAULT.search(said):
        return None
    numbers = bracketed or _NUMBER.findall(said)
    if _SAYS_NONE.search(said):
        return None if numbers else _Reply([])
    return _Reply(list(map(int, numbers))) if numbers and (bracketed or _CHOOSES.search(said)) else None
