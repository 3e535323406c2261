"""Passwords that follow a user's name: in a connection string, or in a call that logs in."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span, values

# `user:password@host` with no scheme before it, and Oracle's `user/password@host`.
_BEFORE_A_HOST = re.compile(
    r"""(?<![\w./@-])(?!mailto:|sip:)[\w.-]{1,64}+[:/](?!thin:|oci:)(?P<password>[^\s:/"'`]{3,64})
    @(?!sha\d|v?\d+(?:\.\d+){0,2}(?![\d.])|latest|main|master)(?P<host>(?:tcp|unix)\(|[\w(/\[])""",
    re.VERBOSE,
)
_PGPASS_ROW = re.compile(r"^[\w.*-]++:(?:\d{4,5}|\*):[\w*-]++:[\w.-]++:(?P<password>\S++)\r?$")
ADDRESS_SIGN = r"[:/][^ \n:/]{3,}@[^ ]|:(?:[0-9]{4,5}|\*):[^ :]+:[^ :]+:"

_LOGS_IN = (
    "log_?[io]n|sign_?in|auth|connect|cred|bind|passw|pdo|mysqli|ftp|smtp|imap|ldap|ssh"
    "|client|user|datasource|wifi|keystore|crypt|hmac|cipher|api|search"
)
_METHODS = "new|open|load|begin|start|hash|compare|check|basic"
_CALL = re.compile(
    rf"""(?:{_LOGS_IN})\w{{0,30}}+(?:[ ]?=[ ]?|::new|\.(?:{_METHODS})\w{{0,9}}+)?\(
    (?P<arguments>(?:[^()]|\([^()]{{0,80}}+\)){{0,300}}+)""",
    re.VERBOSE | re.IGNORECASE,
)
_TAKES_A_LOGIN = re.compile(r"log_?in|auth|authenticate|basic_?auth\w*|\w*credentials?", re.IGNORECASE)
_LATER_ARGUMENT = re.compile(
    r""",\s*+(?:\w{1,20}+(?:: ?|\())?b?(["'`])(?P<password>[^\s"'`]{3,64}+)\1(?! ?[:=])"""
)
_TAKES_A_SECRET_FIRST = re.compile(r"(?i)crypt\W*(?:hash|compare|check)|hmac|passw|auth\Z")
_FIRST_ARGUMENT = re.compile(r"""b?(["'`])(?P<password>[^\s"'`]{6,64}+)\1""")
_TAKE_MUCH_ELSE = ("client", "user", "api", "search", "bind")
_TWO_STRINGS = re.compile(r"""(["'])[\w.@+-]++\1, ?(["'])[^\s"']++\2""")
_HEX_KEY = re.compile(r"[0-9a-f]{32}")
CALL_SIGN = (
    rf"(?i:{_LOGS_IN})[A-Za-z0-9_.:= ]*\("
    r"""(?:[^\n]*, *(?:[A-Za-z]+(?:: ?|\())?)?b?["'`][^ \n"'`]{3,}["'`]"""
)


def address_spans(line: str) -> Iterator[Span]:
    for found in _BEFORE_A_HOST.finditer(line):
        password = found["password"]
        is_certain = found["host"].endswith("(") or line.endswith(("thin:", "oci:"), 0, found.start())
        if values.is_password_shaped(password) or (is_certain and not values.is_placeholder(password)):
            yield found.span("password")
    row = _PGPASS_ROW.match(line)
    if row and values.is_password_shaped(row["password"]):
        yield row.span("password")


def call_spans(line: str) -> Iterator[Span]:
    for call in _CALL.finditer(line):
        name = line[call.start() : call.start("arguments")].rstrip("(= ")
        arguments = list(_LATER_ARGUMENT.finditer(line, *call.span("arguments")))
        first = _FIRST_ARGUMENT.match(line, call.start("arguments"))
        if first and _TAKES_A_SECRET_FIRST.search(name):
            arguments.append(first)
        is_a_login = _TAKES_A_LOGIN.fullmatch(name) and _TWO_STRINGS.fullmatch(call["arguments"])
        for found in arguments:
            value = found["password"]
            is_the_second_of_two = is_a_login and found is not first and not values.is_placeholder(value)
            if is_the_second_of_two or _is_secret_argument(name, value):
                yield found.span("password")


def _is_secret_argument(callee: str, value: str) -> bool:
    if _HEX_KEY.fullmatch(value):
        return True
    if not values.is_password_shaped(value):
        return False
    return values.is_strong_password(value) or not callee.lower().startswith(_TAKE_MUCH_ELSE)
