"""Secrets and `<private>` passages are taken out before any text is stored. `secrets/` has the rules."""

from collections.abc import Iterable

from cursor_chat_history.store.text.marks import MARK, PRIVATE_MARK
from cursor_chat_history.store.text.secrets import Span, files
from cursor_chat_history.store.text.secrets.line_rules import line_spans
from cursor_chat_history.store.text.secrets.listings import listed_spans
from cursor_chat_history.store.text.secrets.named_values import named_value_spans
from cursor_chat_history.store.text.secrets.places import place_spans
from cursor_chat_history.store.text.secrets.private_passages import LoneTag, private_spans
from cursor_chat_history.store.text.secrets.tokens import token_spans
from cursor_chat_history.store.text.words import storable

_MOST_PASSES = 5


def redact(text: str, *, typed: bool = True) -> str:
    """Replace secrets by a mark. In what a person `typed`, an unclosed `<private>` hides the rest."""
    text = storable(text)
    return _settled(text, _findings(text, "hides the rest" if typed else "hides nothing"))


def redact_command(command: str) -> str:
    command = storable(command)
    return _settled(command, _findings(command, "hides nothing", files.written_spans(command)))


def redact_output(output: str) -> str:
    output = storable(output)
    return _settled(output, _findings(output, "hides nothing", files.quoted_spans(output)))


def redact_lines(text: str) -> str:
    """Redact a part of a file, and keep as many lines as it had."""
    text = storable(text)
    return _settled(text, _findings(text, "hides its side"), each_line=True)


def _findings(text: str, lone_tag: LoneTag, more: Iterable[Span] = ()) -> list[tuple[int, int, str]]:
    # By way of ASCII, since `str.lower` can change a text's length, and so every later position.
    lowered = text.encode("ascii", "replace").lower().decode()
    secrets = [
        *token_spans(text),
        *place_spans(text, lowered),
        *named_value_spans(text, lowered),
        *line_spans(text),
        *listed_spans(text, lowered),
        *more,
    ]
    findings = [(start, end, MARK) for start, end in secrets]
    findings += [(start, end, PRIVATE_MARK) for start, end in private_spans(lowered, lone_tag)]
    return sorted(findings)


def _settled(text: str, findings: list[tuple[int, int, str]], *, each_line: bool = False) -> str:
    """Replace the findings, and any that this uncovers: a mark may take the word that excused a neighbour."""
    for _ in range(_MOST_PASSES):
        redacted = _replaced(text, findings, each_line=each_line)
        if redacted == text:
            break
        text = redacted
        findings = _findings(text, "hides nothing")
    return text


def _replaced(text: str, findings: list[tuple[int, int, str]], *, each_line: bool = False) -> str:
    if not findings:
        return text
    parts = []
    position = 0
    for start, end, mark in findings:
        if start >= position:
            parts += [text[position:start], mark]
            position = start
        if each_line:
            parts.append(f"\n{mark}" * text.count("\n", position, end))
        position = max(position, end)
    return "".join([*parts, text[position:]])
