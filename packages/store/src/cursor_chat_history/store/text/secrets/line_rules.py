"""Applying the rules that read one line at a time, to the few lines that may concern them."""

from collections.abc import Iterable, Iterator

from cursor_chat_history.store.text.secrets import (
    Span,
    commands,
    connections,
    hex_keys,
    lone_passwords,
    random_tokens,
    told_secrets,
)
from cursor_chat_history.store.text.secrets.screening import screen_by

# Each rule, with the patterns that a line must have for the rule to find anything in it.
_SIGNS = {
    random_tokens.random_token_spans: [random_tokens.SIGN],
    hex_keys.hex_key_spans: [hex_keys.SIGN],
    lone_passwords.lone_password_spans: [lone_passwords.SIGN],
    commands.command_spans: [commands.SIGN],
    connections.address_spans: [connections.ADDRESS_SIGN],
    connections.call_spans: [connections.CALL_SIGN],
    # As one pattern, these two would have more states than Rust's engine keeps, and take ten times as long.
    told_secrets.told_spans: [told_secrets.VALUE_SIGN, told_secrets.CUE_SIGN],
}
_SCREENS = {rule: [screen_by(sign) for sign in signs] for rule, signs in _SIGNS.items()}


def line_spans(text: str) -> Iterator[Span]:
    for rule, screens in _SCREENS.items():
        if not screens[0](text):
            continue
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
