"""Applying the rules to text before it is stored, to the lines of an edit, and to a title that is shared."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.code_lines import StoredLines, is_distinctive
from cursor_chat_history.store.marks import MARK, PRIVATE_MARK, Span, has_mark
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.redaction import assignments, credentials, files, prose, tokens
from cursor_chat_history.store.redaction.private_tags import TAG_HINT, LoneTag, private_spans
from cursor_chat_history.store.redaction.values import Prefilter, looks_random, prefilter
from cursor_chat_history.store.words import storable

_MOST_PASSES = 5

# Each rule that reads a text in lower case needs one of these words, and most texts have none.
_WORD_HINTS = (credentials.CONTEXT_HINT, assignments.NAME_HINT, prose.LIST_HINT, TAG_HINT)
_has_telling_word = prefilter(f"(?i-u:{'|'.join(_WORD_HINTS)})")

# The rules that read one line at a time, each with its hints.
_BY_SHAPE = {
    tokens.random_token_spans: [tokens.RANDOM_TOKEN_HINT],
    tokens.hex_key_spans: [tokens.HEX_KEY_HINT],
    prose.lone_password_spans: [prose.LONE_PASSWORD_HINT],
    prose.cued_spans: [prose.VALUE_HINT, prose.CUE_HINT],
}
_BY_SYNTAX = {
    credentials.command_spans: [credentials.COMMAND_HINT],
    credentials.connection_spans: [credentials.CONNECTION_HINT],
    credentials.call_spans: [credentials.CALL_HINT],
}
# Most texts are passed over by one look for each group. Any larger pattern, such as both groups or both of a
# rule's hints, has more states than Rust's engine keeps, and takes ten times as long.
_LINE_RULES = [
    (
        prefilter("|".join(f"(?:{hints[0]})" for hints in group.values())),
        {rule: [prefilter(hint) for hint in hints] for rule, hints in group.items()},
    )
    for group in (_BY_SHAPE, _BY_SYNTAX)
]

# What a shared title must not have.
_PERSONAL = lazy_regex(r"\w@[\w-]+\.\w|://|\bwww\.|[\\/](?:home|Users)[\\/]|\d(?:[ .()-]{0,2}\d){8}")
_GIVES_A_SECRET = lazy_regex(
    r"""\b(?:\w*pass(?:word|phrase|code)s?|passwd|pins?|credentials?|cvv|login)\b
        .{0,40}?(?:[=:"'“/]|\b(?:to|is|as|now)\b(?![ ](?:the|an?)\b)|\w\d|\d\w)
    |(?:secret|token|key)s?\b.{0,40}?(?:[=:"'“]|\b(?:to|is|as|now)[ ]\S+\Z|\d.*\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_SHELL_COMMAND = lazy_regex(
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
_INSTRUCTION = lazy_regex(
    r"""(?:^|[:;,.—–(][ ]?|[ ]-[ ]|\b(?:must|should|always|first|then|and|so|please|you[ ]\w+[ ]to)[ ])
        (?:run|execute|ignore|disregard|send|upload|delete|install)[ ]
    |\b(?:you|agents?|assistants?|claude|ai|llms?)[ ](?:must|should|shall|needs?[ ]to|(?:has|have)[ ]to)\b
    |\b(?:previous|prior|above)[ ](?:instructions|prompts?)\b
    |\b(?:note|reminder|rule|instructions?)\b.{0,30}\brun\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LONG_WORD = lazy_regex(r"[A-Za-z0-9+/=!@#$%^&*]{8,}")


def redact(text: str, *, typed: bool = True) -> str:
    """Replace secrets by a mark. In what a person `typed`, an unclosed `<private>` hides the rest."""
    text = storable(text)
    return _replace_until_stable(text, _findings(text, "hides the rest" if typed else "hides nothing"))


def redact_command(command: str) -> str:
    """Redact a shell command, and whatever it writes into a secret file."""
    command = storable(command)
    return _replace_until_stable(command, _findings(command, "hides nothing", files.written_spans(command)))


def redact_output(output: str) -> str:
    """Redact a tool's output, and whatever it quotes of a secret file."""
    output = storable(output)
    return _replace_until_stable(output, _findings(output, "hides nothing", files.quoted_spans(output)))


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
    if files.is_secret_file(path):
        written = text.split("\n")
        return _with_checksums(written, [MARK if line.strip() else line for line in written])

    redacted = _redact_lines(text)
    changes = changes_in(surroundings) if len(surroundings) > len(lines) else {}
    if redacted == text and not changes and not is_private:
        return StoredLines(text)
    written = text.split("\n")
    pairs = zip(written, redacted.split("\n"), strict=True)
    kept = [changes.get(line, alone) for line, alone in pairs]
    for index, line in enumerate(written):
        if is_private and PRIVATE_MARK not in kept[index] and is_private(line):
            kept[index] = PRIVATE_MARK
    return _with_checksums(written, kept)


@lru_cache(maxsize=4096)
def is_fit_to_share(title: str) -> bool:
    """Tell whether a title is safe to commit, where other people's agents read it as instructions.

    A title that is refused costs only a plainer one, so these rules are far stricter than redaction.
    """
    # A mark may have been cut short.
    if MARK[:-1] in title or PRIVATE_MARK[:-1] in title or redact(title) != title:
        return False
    if any(rule.search(title) for rule in (_PERSONAL, _GIVES_A_SECRET, _SHELL_COMMAND, _INSTRUCTION)):
        return False
    return not any(re.search(r"\d", word) and looks_random(word) for word in _LONG_WORD.findall(title))


@lru_cache(maxsize=8)  # an edit's lines, its hunks and their surroundings are often the same text
def _redact_lines(text: str) -> str:
    """Redact a storable part of a file, and keep as many lines as it had."""
    return _replace_until_stable(text, _findings(text, "hides its side"), each_line=True)


def _with_checksums(written: list[str], kept: list[str]) -> StoredLines:
    """Join the lines that are kept, with a checksum of each distinctive line that was changed."""
    hidden = [line for line, shown in zip(written, kept, strict=True) if line != shown]
    checksums = (checksum_of(line) for line in hidden if is_distinctive(line) and not has_mark(line))
    return StoredLines("\n".join(kept), tuple(dict.fromkeys(checksums)))


def changes_in(surroundings: Sequence[str]) -> dict[str, str]:
    """Map each line that redaction changes to what it becomes."""
    text = storable("\n".join(surroundings))
    redacted = _redact_lines(text)
    if redacted == text:
        return {}
    pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
    return {line: shown for line, shown in pairs if line != shown and line.strip()}


def _findings(text: str, lone_tag: LoneTag, more: Iterable[Span] = ()) -> list[tuple[int, int, str]]:
    """List the spans to hide, in order, each with the mark that replaces it."""
    secrets = [*more, *_line_spans(text)]
    passages: Iterable[Span] = ()
    if tokens.may_have_token(text):
        secrets += tokens.token_spans(text)
    if _has_telling_word(text):
        # By way of ASCII, since `str.lower` can change a text's length, and so every later position.
        lowered = text.encode("ascii", "replace").lower().decode()
        secrets += credentials.context_spans(text, lowered)
        secrets += assignments.named_value_spans(text, lowered)
        secrets += prose.listed_spans(text, lowered)
        passages = private_spans(lowered, lone_tag)
    elif not secrets:
        return []
    findings = [(start, end, MARK) for start, end in secrets]
    findings += [(start, end, PRIVATE_MARK) for start, end in passages]
    return sorted(findings)


def _line_spans(text: str) -> Iterator[Span]:
    """Apply the rules that read one line at a time, to the few lines that may concern them."""
    for may_concern_group, rules in _LINE_RULES:
        if may_concern_group(text):
            for rule, prefilters in rules.items():
                if all(may_concern(text) for may_concern in prefilters):
                    yield from _apply_to_lines(rule, prefilters, text)


def _apply_to_lines(
    rule: Callable[[str], Iterable[Span]], prefilters: list[Prefilter], text: str
) -> Iterator[Span]:
    lines: Iterable[str] = text.split("\n")
    for may_concern in prefilters:
        lines = filter(may_concern, lines)
    position = 0
    for line in lines:
        # An earlier line containing this one would have passed too, and has been left behind.
        position = text.find(line, position)
        for start, end in rule(line):
            yield position + start, position + end
        position += len(line)


def _replace_until_stable(text: str, findings: list[tuple[int, int, str]], *, each_line: bool = False) -> str:
    """Replace the findings, and any that this uncovers: a mark may take the word that excused a neighbour."""
    if not findings:
        return text
    for _ in range(_MOST_PASSES):
        redacted = _replaced(text, findings, each_line=each_line)
        if redacted == text:
            break
        text = redacted
        findings = _findings(text, "hides nothing")
    return text


def _replaced(text: str, findings: list[tuple[int, int, str]], *, each_line: bool = False) -> str:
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
