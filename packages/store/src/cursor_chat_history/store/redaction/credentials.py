"""Secrets that are known by where they stand: in a URL, a header, a manifest, a command line or a call."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.marks import Span
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.redaction import values
from cursor_chat_history.store.redaction.values import UUID, any_word, is_placeholder, prefilter

_QUOTED = r"""["']([^\n"']{3,256}+)["']"""
_CREDENTIAL = r"([\w.~+/-]{12,}+=*+)"
# Each pattern, under a word that a text must have for it to match.
_CONTEXTS = {
    "://": r"""://[^\s:/@"'`]{0,128}+:([^\s/"'`]{1,256})@(?=[\w\[$<{])""",
    "https://": r"https://([a-z0-9_-]{20,256}+)@",
    "bearer ": rf"bearer (?=[a-z.~+/_-]{{0,40}}\d){_CREDENTIAL}",
    "authorization": rf"""authorization["'\]]{{0,2}} ?[:=,] *+["']?(?:basic|token|bearer) {_CREDENTIAL}""",
    "cookie: ": r"cookie: [^\n]{0,300}?(?:sess|sid|auth|remember|jwt)[\w.-]{0,20}+=([\w.:%+/-]{12,}+)",
    "session=": rf"session=(?!{UUID})(?=[a-z]{{0,40}}\d)([\w%+/]{{20,}}+)",
    "sig=": r"sig=(?<=[?&]sig=)([\w%+/=-]{20,}+)",
    "signature=": r"signature=(?<=[?&-]signature=)([\w%+/=-]{20,}+)",
    "identified ": rf"identified (?:with \w{{1,40}} )?by {_QUOTED}(?!\.)",
    "convertto-securestring": rf"convertto-securestring (?:-string )?{_QUOTED}",
    "jwt.": rf"jwt\.(?:sign|verify|encode|decode)\((?:\w++|\{{[^\n{{}}]{{0,200}}+\}}), ?{_QUOTED}",
}
_CONTEXT_PATTERNS = {word: lazy_regex(pattern, re.ASCII) for word, pattern in _CONTEXTS.items()}

CONTEXT_HINT = any_word([*_CONTEXTS, "kind: ", "card"])
_may_have_context = prefilter(CONTEXT_HINT)

_KIND_SECRET = lazy_regex(r"""kind: ["']?secret["']?\r?$""", re.MULTILINE)
_DATA_BLOCK = lazy_regex(r"^( *+)(?:string)?data:\r?\n((?:\1 [^\n]*+\n?)++)", re.MULTILINE)
_DATA_ENTRY = lazy_regex(
    r"""^ ++(?:[\w.-]++: ++|(?![\w.-]++:|\#))(?![|>][+-]?\s)["']?([^\r\n"']++)""", re.MULTILINE
)
_YAML_DOCUMENT = lazy_regex(r"(?:(?!---|```)[^\n]*+\n?)++")

_CARD = lazy_regex(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")

# The flags that take a password in each program. There even a plain word is one.
_PASSWORD_FLAGS = {
    "mysql[a-z]*|mariadb[a-z-]*|7z[az]?|unrar|rar": "-p",
    "sshpass|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|smbmap": "-p ",
    "(?:docker|podman|az|oc|cf|registry) login": "-p ",
    "sqlcmd|bcp|osql|tsql|mosquitto_[ps]ub|ipmitool|zip|unzip": "-P ",
    "redis-cli|valkey-cli|keydb-cli": "-a ",
    "ldap[a-z]+|add-generic-password|add-internet-password": "-w ",
    "openssl (?:enc|aes[a-z0-9-]*)": "-k ",
    "ssh-keygen": "-[NP] ",
    "snmp[a-z]+": "-[AX] ",
    "secret set": "(?:-b|--body) ",
}
# The programs that take a password as a plain argument, with what comes before it.
_POSITIONAL_PREFIXES = (
    r"htpasswd -[a-zA-Z]*n[a-zA-Z]* [^ ]+ ",
    r"htpasswd (?:-[a-mo-zA-Z]+ )+[^ -][^ ]* [^ ]+ ",
    r"(?:net user|add_user|change_password|authenticate_user|wpa_passphrase) [^ ]+ ",
    r"net use [^|;&]{0,200}?/user:[^ ]+ ",
    r"mosquitto_passwd (?:-[a-z] )+[^ ]+ [^ ]+ ",
    r"(?:mc alias set|mc config host add) [^ ]+ [^ ]+ [^ ]+ ",
    r"(?:sqlplus|expdp|impdp|sqlldr) (?:-[a-zA-Z] )?[a-zA-Z0-9_]+/",
    r"(?:curl|http|https|wget|lftp|smbclient|rpcclient) (?:[^|;&]{0,300}? )??"
    r"(?:-[uUa]|--user|--auth|--proxy-user)[ =]?[\x22']?[^ :,%/]{1,80}[:,%]",
    r"[Pp]?assword[^|&]{0,40}?send ",
    r"sudo -S [^|;&]{0,200}?<<< ?",
)
_COMMAND_PREFIXES = [
    *(f"(?:{programs}) (?:[^|;&]{{0,200}}? )??{flag}" for programs, flag in _PASSWORD_FLAGS.items()),
    *_POSITIONAL_PREFIXES,
]
_ARGUMENT = r"""(?:"(?P<double>[^"]{3,256}+)"|'(?P<single>[^']{3,256}+)'|(?P<bare>(?!-)[^\s"'`]{3,256}+))"""
_AFTER_A_PREFIX = lazy_regex(rf"(?<![\w-])(?:{'|'.join(_COMMAND_PREFIXES)}){_ARGUMENT}")

_READS_A_PASSWORD = (
    r"sudo (?:-[a-zA-Z] )*-[a-z]*S|--password-stdin|--with-token|--passphrase-fd|--stdin|passwd|su "
    r"|kinit|cryptsetup|secret (?:put|set|create)"
)
_PIPED = lazy_regex(
    rf"\b(?:echo|printf) (?:-[ne] |'%s(?:\\n)?' )?{_ARGUMENT} ?\|[^|;&]{{0,200}}?(?:{_READS_A_PASSWORD})"
)

# In any other program, the value must look like a password.
_AFTER_A_FLAG = lazy_regex(rf"(?<!\S)(?:-[pPwWaAk] ?|--pass[ =]|/p |/(?:p|pass|password):){_ARGUMENT}")
_NAMES_A_USER = lazy_regex(r"(?<!\S)(?:-[uUl]|--user(?:name)?|--login|/u(?:ser)?)[ =:]|user|login|unlock")
_TAKES_A_NAME = lazy_regex(r"\b(?:mkdir|cargo|git|grep|cp|ls|pytest|go|tsc|npx|compose|kubectl)\b")
_LOOK_AROUND = 200

# Counting characters would make the prefilter slow.
COMMAND_HINT = "|".join(
    (
        *(re.sub(r"\{\d,\d+\}", "*", prefix) for prefix in _COMMAND_PREFIXES),
        rf"\|[^|\n]*(?:{_READS_A_PASSWORD})",
        r" -[pPwWaAk] ?[^ \n]*[0-9!@#]| --pass[ =]| /p | /(?:p|pass|password):",
    )
)

# `user:password@host` with no scheme before it, and Oracle's `user/password@host`.
_BEFORE_A_HOST = lazy_regex(
    r"""(?<![\w./@-])(?!mailto:|sip:)[\w.-]{1,64}+[:/](?!thin:|oci:)(?P<password>[^\s:/"'`]{3,64})
    @(?!sha\d|v?\d+(?:\.\d+){0,2}(?![\d.])|latest|main|master)(?P<host>(?:tcp|unix)\(|[\w(/\[])""",
    re.VERBOSE,
)
_PGPASS_ROW = lazy_regex(r"^[\w.*-]++:(?:\d{4,5}|\*):[\w*-]++:[\w.-]++:(?P<password>\S++)\r?$")
CONNECTION_HINT = r"[:/][^ \n:/]{3,}@[^ ]|:(?:[0-9]{4,5}|\*):[^ :]+:[^ :]+:"

_LOGS_IN = (
    "log_?[io]n|sign_?in|auth|connect|cred|bind|passw|pdo|mysqli|ftp|smtp|imap|ldap|ssh"
    "|client|user|datasource|wifi|keystore|crypt|hmac|cipher|api|search"
)
_METHODS = "new|open|load|begin|start|hash|compare|check|basic"
_CALL = lazy_regex(
    rf"""(?:{_LOGS_IN})\w{{0,30}}+(?:[ ]?=[ ]?|::new|\.(?:{_METHODS})\w{{0,9}}+)?\(
    (?P<arguments>(?:[^()]|\([^()]{{0,80}}+\)){{0,300}}+)""",
    re.VERBOSE | re.IGNORECASE,
)
_TAKES_A_LOGIN = lazy_regex(r"log_?in|auth|authenticate|basic_?auth\w*|\w*credentials?", re.IGNORECASE)
_LATER_ARGUMENT = lazy_regex(
    r""",\s*+(?:\w{1,20}+(?:: ?|\())?b?(["'`])(?P<password>[^\s"'`]{3,64}+)\1(?! ?[:=])"""
)
_TAKES_A_SECRET_FIRST = lazy_regex(r"(?i)crypt\W*(?:hash|compare|check)|hmac|passw|auth\Z")
_FIRST_ARGUMENT = lazy_regex(r"""b?(["'`])(?P<password>[^\s"'`]{6,64}+)\1""")
_TAKE_MUCH_ELSE = ("client", "user", "api", "search", "bind")
_TWO_STRINGS = lazy_regex(r"""(["'])[\w.@+-]++\1, ?(["'])[^\s"']++\2""")
_HEX_KEY = lazy_regex(r"[0-9a-f]{32}")
CALL_HINT = (
    rf"(?i:{_LOGS_IN})[A-Za-z0-9_.:= ]*\("
    r"""(?:[^\n]*, *(?:[A-Za-z]+(?:: ?|\())?)?b?["'`][^ \n"'`]{3,}["'`]"""
)


def context_spans(text: str, lowered: str) -> Iterator[Span]:
    """Find the secrets in URLs, headers, statements and Kubernetes manifests, and card numbers."""
    if not _may_have_context(lowered):
        return
    for word, pattern in _CONTEXT_PATTERNS.items():
        if word in lowered:
            for found in pattern.finditer(lowered):
                if not is_placeholder(text[found.start(1) : found.end(1)]):
                    yield found.span(1)
    if ":" in text and _KIND_SECRET.search(lowered):
        yield from _kubernetes_values(text, lowered)
    if "card" in lowered:
        for found in _CARD.finditer(lowered):
            if _has_check_digit(found[0]):
                yield found.span()


def command_spans(line: str) -> Iterator[Span]:
    """Find the passwords that are given to a program on its command line, or piped to it."""
    for pattern in (_AFTER_A_PREFIX, _PIPED):
        for found in pattern.finditer(line):
            start, end = _argument_of(found)
            if not is_placeholder(line[start:end]):
                yield start, end
    for found in _AFTER_A_FLAG.finditer(line):
        start, end = _argument_of(found)
        before = line[max(0, found.start() - _LOOK_AROUND) : found.start()]
        if _is_password_after(before, line[start:end]):
            yield start, end


def connection_spans(line: str) -> Iterator[Span]:
    """Find the passwords that follow a user's name in a connection string or a row of `.pgpass`."""
    for found in _BEFORE_A_HOST.finditer(line):
        password = found["password"]
        is_certain = found["host"].endswith("(") or line.endswith(("thin:", "oci:"), 0, found.start())
        if values.is_password_shaped(password) or (is_certain and not is_placeholder(password)):
            yield found.span("password")
    row = _PGPASS_ROW.match(line)
    if row and values.is_password_shaped(row["password"]):
        yield row.span("password")


def call_spans(line: str) -> Iterator[Span]:
    """Find the passwords and keys among the arguments of a call that logs in, connects or encrypts."""
    for call in _CALL.finditer(line):
        name = line[call.start() : call.start("arguments")].rstrip("(= ")
        arguments = list(_LATER_ARGUMENT.finditer(line, *call.span("arguments")))
        first = _FIRST_ARGUMENT.match(line, call.start("arguments"))
        if first and _TAKES_A_SECRET_FIRST.search(name):
            arguments.append(first)
        is_a_login = _TAKES_A_LOGIN.fullmatch(name) and _TWO_STRINGS.fullmatch(call["arguments"])
        for found in arguments:
            value = found["password"]
            is_the_second_of_two = is_a_login and found is not first and not is_placeholder(value)
            if is_the_second_of_two or _is_secret_argument(name, value):
                yield found.span("password")


def _kubernetes_values(text: str, lowered: str) -> Iterator[Span]:
    """Find every value in a Secret manifest, whatever its name."""
    for document in _YAML_DOCUMENT.finditer(lowered):
        if not _KIND_SECRET.search(lowered, *document.span()):
            continue
        for block in _DATA_BLOCK.finditer(lowered, *document.span()):
            for entry in _DATA_ENTRY.finditer(lowered, *block.span(2)):
                if not is_placeholder(text[entry.start(1) : entry.end(1)]):
                    yield entry.span(1)


def _has_check_digit(number: str) -> bool:
    """Apply Luhn's test, which every card number passes and nine in ten other numbers fail."""
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    doubled = [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _argument_of(found: re.Match[str]) -> Span:
    return found.span(found.lastgroup or 0)


def _is_password_after(before: str, value: str) -> bool:
    command = re.split(r"[|;&]", before)[-1]
    if not values.is_password_shaped(value):
        return False
    if _NAMES_A_USER.search(command) and "docker " not in command:
        return True
    return values.is_strong_password(value) and not _TAKES_A_NAME.search(command)


def _is_secret_argument(callee: str, value: str) -> bool:
    if _HEX_KEY.fullmatch(value):
        return True
    if not values.is_password_shaped(value):
        return False
    return values.is_strong_password(value) or not callee.lower().startswith(_TAKE_MUCH_ELSE)
