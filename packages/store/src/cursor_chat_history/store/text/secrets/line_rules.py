"""Applying the rules that read one line at a time, to the few lines that may concern them."""

from collections.abc import Callable, Iterable, Iterator

from cursor_chat_history.store.text.secrets import (
    Span,
    commands,
    connections,
    hex_keys,
    lone_passwords,
    random_tokens,
    told_secrets,
)
from cursor_chat_history.store.text.secrets.screening import Screen, screen_by

# Each rule, with the patterns that a line must have for the rule to find anything in it.
_BY_SHAPE = {
    random_tokens.random_token_spans: [random_tokens.SIGN],
    hex_keys.hex_key_spans: [hex_keys.SIGN],
    lone_passwords.lone_password_spans: [lone_passwords.SIGN],
    told_secrets.told_spans: [told_secrets.VALUE_SIGN, told_secrets.CUE_SIGN],
}
_BY_SYNTAX = {
    commands.command_spans: [commands.SIGN],
    connections.address_spans: [connections.ADDRESS_SIGN],
    connections.call_spans: [connections.CALL_SIGN],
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
