"""Secrets and `<private>` passages are taken out before any text is stored. `secrets/` has the rules."""

# MERGED store.text.redaction: Secrets and `<private>` passages are taken out before any text is stored. `secrets/` has the rules.
# MERGED store.text.redacting_edits: Redacting the lines of an edit.
# MERGED store.text.secrets.line_rules: Applying the rules that read one line at a time, to the few lines that may concern them.
# MERGED store.text.shared_titles: What a title must not hold, since it gets committed and other people's agents read it as instructions.
# MERGED   A title that is refused costs only a plainer one, so these rules are far stricter than redaction.

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import StoredLines, is_distinctive
from cursor_chat_history.store.marks import MARK, PRIVATE_MARK, Span, has_mark
from cursor_chat_history.store.redaction import credentials, files
from cursor_chat_history.store.redaction.assignments import named_value_spans
from cursor_chat_history.store.redaction.credentials import (
    ADDRESS_SIGN,
    CALL_SIGN,
    address_spans,
    call_spans,
    command_spans,
    place_spans,
)
from cursor_chat_history.store.redaction.files import is_secret_file
from cursor_chat_history.store.redaction.private_tags import LoneTag, private_spans
from cursor_chat_history.store.redaction.prose import (
    CUE_SIGN,
    SIGN,
    VALUE_SIGN,
    listed_spans,
    lone_password_spans,
    told_spans,
)
from cursor_chat_history.store.redaction.tokens import (
    HEX_KEYS_SIGN,
    RANDOM_TOKENS_SIGN,
    hex_key_spans,
    random_token_spans,
    token_spans,
)
from cursor_chat_history.store.redaction.values import Screen, looks_random, screen_by
from cursor_chat_history.store.words import storable

_MOST_PASSES = 5

# Each rule, with the patterns that a line must have for the rule to find anything in it.
_BY_SHAPE = {
    random_token_spans: [RANDOM_TOKENS_SIGN],
    hex_key_spans: [HEX_KEYS_SIGN],
    lone_password_spans: [SIGN],
    told_spans: [VALUE_SIGN, CUE_SIGN],
}
_BY_SYNTAX = {
    command_spans: [credentials.SIGN],
    address_spans: [ADDRESS_SIGN],
    call_spans: [CALL_SIGN],
}
# Most texts are passed over by one look for each group. Any larger pattern, such as both groups or both of a
# rule's signs, has more states than Rust's engine keeps, and takes ten times as long.
_GROUPS = [
    (
        screen_by("|".join(f"(?:{signs[0]})" for signs in group.values())),
        {rule: [screen_by(sign) for sign in signs] for rule, signs in group.items()},
    )
    for group in (_BY_SHAPE, _BY_SYNTAX)
]

_PERSONAL = re.compile(r"\w@[\w-]+\.\w|://|\bwww\.|[\\/](?:home|Users)[\\/]|\d(?:[ .()-]{0,2}\d){8}")
_GIVES_A_SECRET = re.compile(
    r"""\b(?:\w*pass(?:word|phrase|code)s?|passwd|pins?|credentials?|cvv|login)\b
        .{0,40}?(?:[=:"'“/]|\b(?:to|is|as|now)\b(?![ ](?:the|an?)\b)|\w\d|\d\w)
    |(?:secret|token|key)s?\b.{0,40}?(?:[=:"'“]|\b(?:to|is|as|now)[ ]\S+\Z|\d.*\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_SHELL = re.compile(
    r"""\$\(|&&|\|\s*(?:sudo|\w*sh|python\d?|node)\b|>\s*[~/]|(?<![\w.])\./\S+\.\w*sh\b
    |\b(?:sudo|curl|wget|eval|chmod|chown|rm|ssh|scp|nc|npx|bunx|uvx|powershell|iex|kill)[ ]
        (?:-|\+|\S*[./@]\S|\d)
    |\b(?:sudo|npx|bunx|uvx)[ ]\w
    |\b(?:sh|bash|zsh|python\d?|node|perl|ruby)[ ](?:-\w|\S+\.\w+\b(?<!\.js))
    |\b(?:npm|pnpm|yarn|pip\d?|brew|apt|apt-get|cargo|gem)[ ](?:i|install|add|publish|exec)[ ]
        (?!step|script)\S
    |\bgit[ ](?:push|reset|clean|config)[ ]-
    |\b(?i:drop|truncate)[ ](?:TABLE|DATABASE)\b""",
    re.VERBOSE,
)
_ORDER = re.compile(
    r"""(?:^|[:;,.—–(][ ]?|[ ]-[ ]|\b(?:must|should|always|first|then|and|so|please|you[ ]\w+[ ]to)[ ])
        (?:run|execute|ignore|disregard|send|upload|delete|install)[ ]
    |\b(?:you|agents?|assistants?|claude|ai|llms?)[ ](?:must|should|shall|needs?[ ]to|(?:has|have)[ ]to)\b
    |\b(?:previous|prior|above)[ ](?:instructions|prompts?)\b
    |\b(?:note|reminder|rule|instructions?)\b.{0,30}\brun\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[A-Za-z0-9+/=!@#$%^&*]{8,}")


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


def stored_lines(
    path: str,
    lines: Sequence[str],
    surroundings: Sequence[str] = (),
    is_private: Callable[[str], bool] | None = None,
) -> StoredLines:
    """Redact lines of a file. `surroundings` is the text around them, which may be what shows them secret.

    `is_private` picks more lines to hide, when the file is known to have a private passage.
    """
    if not lines:
        return StoredLines()
    text = storable("\n".join(lines))
    if is_secret_file(path):
        written = text.split("\n")
        return _with_checksums(written, [MARK if line.strip() else line for line in written])

    redacted = redact_lines(text)
    changes = _changes_in(surroundings) if len(surroundings) > len(lines) else {}
    if redacted == text and not changes and not is_private:
        return StoredLines(text)
    written = text.split("\n")
    pairs = zip(written, redacted.split("\n"), strict=True)
    kept = [changes.get(line, alone) for line, alone in pairs]
    for index, line in enumerate(written):
        if is_private and PRIVATE_MARK not in kept[index] and is_private(line):
            kept[index] = PRIVATE_MARK
    return _with_checksums(written, kept)


def _with_checksums(written: list[str], kept: list[str]) -> StoredLines:
    hidden = [line for line, shown in zip(written, kept, strict=True) if line != shown]
    checksums = (checksum_of(line) for line in hidden if is_distinctive(line) and not has_mark(line))
    return StoredLines("\n".join(kept), tuple(dict.fromkeys(checksums)))


def _changes_in(surroundings: Sequence[str]) -> dict[str, str]:
    text = storable("\n".join(surroundings))
    redacted = redact_lines(text)
    if redacted == text:
        return {}
    pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
    return {line: shown for line, shown in pairs if line != shown and line.strip()}


def line_spans(text: str) -> Iterator[Span]:
    for may_concern_group, rules in _GROUPS:
        if may_concern_group(text):
            for rule, screens in rules.items():
                if screens[0](text):
                    yield from _applied(rule, screens, text)


def _applied(rule: Callable[[str], Iterable[Span]], screens: list[Screen], text: str) -> Iterator[Span]:
    lines: Iterable[str] = text.split("\n")
    for screen in screens:
        lines = filter(screen, lines)
    position = 0
    for line in lines:
        # An earlier line that held this one would have passed too, and has been left behind.
        position = text.find(line, position)
        for start, end in rule(line):
            yield position + start, position + end
        position += len(line)


@lru_cache(maxsize=4096)
def is_fit_to_share(title: str) -> bool:
    # A mark may have been cut short.
    if MARK[:-1] in title or PRIVATE_MARK[:-1] in title or redact(title) != title:
        return False
    if any(rule.search(title) for rule in (_PERSONAL, _GIVES_A_SECRET, _SHELL, _ORDER)):
        return False
    return not any(re.search(r"\d", word) and looks_random(word) for word in _WORD.findall(title))
