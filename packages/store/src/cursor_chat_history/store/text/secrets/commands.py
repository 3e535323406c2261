"""Passwords that are given to a program on its command line."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span, values

# The flags that take a password in each program. There even a plain word is one.
_FLAGS = {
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
_POSITIONS = (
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
_PLACES = [
    *(f"(?:{programs}) (?:[^|;&]{{0,200}}? )??{flag}" for programs, flag in _FLAGS.items()),
    *_POSITIONS,
]
_ARGUMENT = r"""(?:"(?P<double>[^"]{3,256}+)"|'(?P<single>[^']{3,256}+)'|(?P<bare>(?!-)[^\s"'`]{3,256}+))"""
_AT_A_PLACE = re.compile(rf"(?<![\w-])(?:{'|'.join(_PLACES)}){_ARGUMENT}")

_READS_A_PASSWORD = (
    r"sudo (?:-[a-zA-Z] )*-[a-z]*S|--password-stdin|--with-token|--passphrase-fd|--stdin|passwd|su "
    r"|kinit|cryptsetup|secret (?:put|set|create)"
)
_PIPED = re.compile(
    rf"\b(?:echo|printf) (?:-[ne] |'%s(?:\\n)?' )?{_ARGUMENT} ?\|[^|;&]{{0,200}}?(?:{_READS_A_PASSWORD})"
)

# In any other program, the value must look like a password.
_AFTER_A_FLAG = re.compile(rf"(?<!\S)(?:-[pPwWaAk] ?|--pass[ =]|/p |/(?:p|pass|password):){_ARGUMENT}")
_NAMES_A_USER = re.compile(r"(?<!\S)(?:-[uUl]|--user(?:name)?|--login|/u(?:ser)?)[ =:]|user|login|unlock")
_TAKES_A_NAME = re.compile(r"\b(?:mkdir|cargo|git|grep|cp|ls|pytest|go|tsc|npx|compose|kubectl)\b")
_LOOK_AROUND = 200

# Counting characters would make the screen slow.
SIGN = "|".join(
    (
        *(re.sub(r"\{\d,\d+\}", "*", place) for place in _PLACES),
        rf"\|[^|\n]*(?:{_READS_A_PASSWORD})",
        r" -[pPwWaAk] ?[^ \n]*[0-9!@#]| --pass[ =]| /p | /(?:p|pass|password):",
    )
)


def command_spans(line: str) -> Iterator[Span]:
    for pattern in (_AT_A_PLACE, _PIPED):
        for found in pattern.finditer(line):
            start, end = _argument_of(found)
            if not values.is_placeholder(line[start:end]):
                yield start, end
    for found in _AFTER_A_FLAG.finditer(line):
        start, end = _argument_of(found)
        before = line[max(0, found.start() - _LOOK_AROUND) : found.start()]
        if _is_password_after(before, line[start:end]):
            yield start, end


def _argument_of(found: re.Match[str]) -> Span:
    return found.span(found.lastgroup or 0)


def _is_password_after(before: str, value: str) -> bool:
    command = re.split(r"[|;&]", before)[-1]
    if not values.is_password_shaped(value):
        return False
    if _NAMES_A_USER.search(command) and "docker " not in command:
        return True
    return values.is_strong_password(value) and not _TAKES_A_NAME.search(command)
