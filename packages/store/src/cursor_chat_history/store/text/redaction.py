"""Secrets and `<private>` passages are taken out before any text is stored.

Every pattern starts with fixed text and never backtracks far, so redaction is fast and stays linear.
The work is done on bytes, where lower-casing keeps every position.
"""

import re
from collections.abc import Iterator

MARK = "[redacted]"
PRIVATE_MARK = "[private]"

_NOT_DASHES = rb"(?:(?!-----)[\s\S])"
_TOKENS = [
    re.compile(re.escape(start) + rb"(?<![A-Za-z0-9]" + re.escape(start) + rb")" + rest)
    for start, rest in [
        (b"AKIA", rb"[A-Z0-9]{16}\b"),  # AWS
        (b"ASIA", rb"[A-Z0-9]{16}\b"),
        (b"AIza", rb"[\w-]{30,}+"),  # Google
        (b"GOCSPX-", rb"[\w-]{20,}+"),
        (b"ya29.", rb"[\w.-]{20,}+"),
        (b"gh", rb"[pousr]_[A-Za-z0-9]{20,}+"),  # GitHub
        (b"github_pat_", rb"\w{20,}+"),
        (b"glpat-", rb"[\w-]{20,}+"),  # GitLab
        (b"sk-", rb"(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}+"),  # OpenAI, Anthropic and others
        (b"sk_", rb"(?:live|test)_[A-Za-z0-9]{10,}+"),  # Stripe
        (b"rk_", rb"(?:live|test)_[A-Za-z0-9]{10,}+"),
        (b"whsec_", rb"[A-Za-z0-9+/]{20,}+"),
        (b"xox", rb"[abeprs]-[\w-]{10,}+"),  # Slack
        (b"xapp-", rb"\d-[\w-]{10,}+"),
        (b"hooks.slack.com/", rb"[\w/]{30,}+"),
        (b"discord.com/api/webhooks/", rb"[\w/-]{30,}+"),
        (b"npm_", rb"[A-Za-z0-9]{30,}+"),
        (b"pypi-", rb"AgE[\w-]{30,}+"),
        (b"hf_", rb"[A-Za-z0-9]{30,}+"),  # Hugging Face
        (b"gsk_", rb"[A-Za-z0-9]{30,}+"),  # Groq
        (b"xai-", rb"[A-Za-z0-9]{30,}+"),
        (b"dop_v1_", rb"[a-f0-9]{40,}+"),  # DigitalOcean
        (b"shpat_", rb"[a-f0-9]{30,}+"),  # Shopify
        (b"sb_secret_", rb"[\w-]{20,}+"),  # Supabase
        (b"SG.", rb"[\w-]{16,64}+\.[\w-]{30,}+"),  # SendGrid
        (b"AGE-SECRET-KEY-", rb"[A-Z0-9]{40,}+"),
        (b"eyJ", rb"(?<!-eyJ)(?<!_eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+"),  # JSON web token
    ]
]
_PRIVATE_KEY = re.compile(
    rb"PRIVATE KEY(?: BLOCK)?-----\s*+((?:%s{0,100}?[A-Za-z0-9+/=]{40,}+)++(?:%s{0,60}(?=\s-----END))?"
    rb"|[\sA-Za-z0-9+/=]{16,200}(?=\s-----END))" % (_NOT_DASHES, _NOT_DASHES)
)
# Every token and key above has a run this long, and most prose has none.
_LONG_RUN = b"x" * 16
_RUNS = (
    bytes(ord("x") if chr(byte).isalnum() or chr(byte) in "_-+=" else ord(" ") for byte in range(128))
    + b" " * 128
)

_CREDENTIALS = [
    (b"://", re.compile(rb"""://[^\s:/@"'`]{0,128}+:([^\s/"'`]{1,256})@(?=[\w\[$<{])""")),
    (b"bearer ", re.compile(rb"bearer (?=[a-z.~+/_-]{0,40}\d)([\w.~+/-]{12,}+=*+)")),
    (
        b"authorization",
        re.compile(rb"""authorization["']?[:=] *+["']?(?:basic|token|bearer) ([\w.~+/-]{12,}+=*+)"""),
    ),
    (b"curl ", re.compile(rb"""curl [^\n]{0,300}?(?:-u|--user)[ =]?["']?[^\s:]{1,80}+:([^\s"']{3,256}+)""")),
    (b"mysql", re.compile(rb"""mysql[^\n]{0,200}? -p["']?([^\s"']{4,256}+)""")),
]

_VALUE = rb"""\\?["'`]?\]?
    (?P<sign>[ \t]{0,8}+(?::[ ]?str(?:ing)?[ ]?=|:=|=>|=(?!=)|:(?!:)|is:?[ ])[ \t]{0,8}+|[ ])
    (?:\\?(?P<quote>["'`])(?P<quoted>[^\n"'`]{4,512}?)\\?(?P=quote)|(?P<bare>[^\s"'`,;&\\]{4,512}+))"""
_NAMED = [
    (word, re.compile(word + ending + _VALUE, re.VERBOSE))
    for word, ending in [
        (b"pass", rb"(?:word|wd|phrase|(?<=_pass))"),
        (b"pwd", rb"(?:(?<=[_;]pwd))"),
        (b"secret", rb"(?:_key_base)?"),
        (b"token", b""),
        (b"key", b""),
        (b"credential", rb"s?"),
    ]
]
_NAME = re.compile(rb"[\w.-]*+ ?\Z")
_KEY_IS_SECRET = re.compile(
    rb"(?:api|secret|access|private|auth|account|signing|encryption|master|license)[ _-]?\Z"
)
_PLACEHOLDER = re.compile(
    rb"""[$%<{\[(*/~@]|\.\.\.|\./|x{4}|your|my[_-]|process\.env|os\.environ|env[.(\[]|https?://
    |(?:none|null|true|false|undefined|string|pass|password|secret|token|changeme|example|required|flag|option)\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(rb"[A-Za-z_][\w.?]*+[(\[<]|[A-Za-z_]\w*+(?:\??\.[A-Za-z_]\w*+)++[!)\]}]*+\Z")
_WORDS = re.compile(rb"(?:(?:[A-Z]?[a-z]++|[A-Z]{2,}+)[ _.:/-]?)++(?:[12]|32|64|256)?[.)\]}:]*+\Z")
_HASH = re.compile(rb"[0-9a-f]{40}\Z")
_PRIVATE_TAG = re.compile(rb"<(/?)private>")


def redact(text: str, *, typed: bool = True) -> str:
    """`text` with secrets replaced by a mark, and fit for SQLite: no NUL and no half of a surrogate pair.

    In what a person `typed`, a `<private>` that is never closed hides the rest. In code and in a command's
    output it does not: Apple's logs print that tag alone.
    """
    data = text.encode(errors="replace").replace(b"\0", b" ")
    lowered = data.lower()
    spans = [(start, end, MARK) for start, end in _secrets(data, lowered)]
    if b"<private>" in lowered:
        spans += [(start, end, PRIVATE_MARK) for start, end in _private_passages(lowered, typed)]
    if not spans:
        return data.decode()
    parts, position = [], 0
    for start, end, mark in sorted(spans):
        if start >= position:
            parts += [data[position:start], mark.encode()]
        position = max(position, end)
    return b"".join([*parts, data[position:]]).decode(errors="replace")


def _secrets(data: bytes, lowered: bytes) -> Iterator[tuple[int, int]]:
    if _LONG_RUN in data.translate(_RUNS):
        for token in _TOKENS:
            yield from (found.span() for found in token.finditer(data))
        yield from (found.span(1) for found in _PRIVATE_KEY.finditer(data))
    for word, pattern in _CREDENTIALS:
        if word in lowered:
            yield from (f.span(1) for f in pattern.finditer(lowered) if not _PLACEHOLDER.match(f[1]))
    for word, pattern in _NAMED:
        position = lowered.find(word)
        while position >= 0:
            found = pattern.match(lowered, position)
            if found and _is_secret(word, found, data):
                position = found.end() - 1
                yield found.span("quoted" if found["quoted"] else "bare")
            position = lowered.find(word, position + 1)


def _is_secret(word: bytes, found: re.Match[bytes], data: bytes) -> bool:
    """Whether the value after a name such as `password` is a literal, and not code or ordinary words."""
    before = data[max(0, found.start() - 40) : found.start()]
    is_spaced = found["sign"] == b" "
    if is_spaced and b"-" not in before[-12:] and len(found["bare"] or found["quoted"]) < 20:
        return False
    value = data[slice(*found.span("quoted" if found["quoted"] else "bare"))]
    prefix = name[0] if (name := _NAME.search(before)) else b""
    is_flag = prefix.startswith(b"--") and not prefix.endswith(b" ")
    is_variable = data[found.start() : found.start() + len(word)].isupper() and found["sign"] == b"="
    if _PLACEHOLDER.match(value) or (not found["quoted"] and _CODE.match(value)):
        return False
    looks_random = not _WORDS.match(value) and b" " not in value and any(chr(b).isalpha() for b in value)
    if is_spaced and not is_flag:
        return (
            looks_random
            and value.isalnum()
            and len(value) >= 20
            and word != b"key"
            and not _HASH.match(value)
        )
    if word == b"key" and not _KEY_IS_SECRET.search(prefix.lower()):
        return is_variable and looks_random and len(value) >= 16
    if word in (b"pass", b"pwd"):  # people choose words for passwords
        is_literal = found["quoted"] and (
            b"=" in found["sign"] or (b":" in found["sign"] and b" " not in value)
        )
        return bool(is_literal or is_variable or is_flag or (looks_random and len(value) >= 6))
    return (looks_random or is_variable) and len(value) >= 8


def _private_passages(lowered: bytes, typed: bool) -> Iterator[tuple[int, int]]:
    depth = start = last_close = 0
    for tag in _PRIVATE_TAG.finditer(lowered):
        if lowered[tag.start() - 1 : tag.end() + 1] == b"`%s`" % tag[0]:
            continue  # the tag is being talked about
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth:
            depth, last_close = depth - 1, tag.end()
            if not depth:
                yield start, last_close
    if depth and (typed or last_close > start):
        yield start, len(lowered) if typed else last_close
