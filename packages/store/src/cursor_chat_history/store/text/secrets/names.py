"""What a name such as `DB_PASSWORD` or `tokenCount` says of the value beside it."""

import re
from enum import Enum, auto
from functools import lru_cache

STEMS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "salt", "_pat")
"""Every telling name holds one of these, so only they are searched for."""


class Promise(Enum):
    PASSWORD = auto()
    """People choose these, so any word may be one."""
    TOKEN = auto()
    PERHAPS = auto()
    """Only a value that looks random is taken for a secret."""


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PASSWORD = re.compile(r"\w*pass(?:word|wd|phrase|code)|(?:require|store|key|db|ssh|root|admin)pass")
_SHORT_PASSWORD = ("pass", "pwd", "pw")
_KEY_KINDS = (
    "api|secret|access|private|priv|auth|account|signing|encryption|master|licen[sc]e|app|application|client"
    "|consumer|deploy|service|role|subscription|shared|hmac|jwt|aes|admin|write"
)
_SECRET_KEY = re.compile(f"(?:{_KEY_KINDS})key")
_TOKEN = re.compile(r"\w*(?:secret|token)|credential")
_PERHAPS = ("key", "keys", "auth", "salt", "creds", "credentials", "secrets", "tokens", "passwords")
# After a telling word, these say which secret it is. Any other word may say that it is not the secret itself.
_VARIANTS = re.compile(
    r"\d+|prod(?:uction)?|dev|stag(?:e|ing)|test|live|local|old|new|value|base|b|plain|raw|admin|key|string"
)
_ABOUT_IT = re.compile(
    r"(?:file|path|dir|url|uri|endpoint|name|id|type|kind|ref|arn|env|var|field|header|label|prefix|format"
    r"|pattern|regex|length|len|size|count|limit|usage|ttl|expir\w+|at|date|time|error|algorithm|fingerprint)s?"
)
_NOT_SECRET = (
    "public",
    "pub",
    "publishable",
    "idempotency",
    "cache",
    "restore",
    "page",
    "next",
    "eos",
    "bos",
    "pad",
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def promise_of(name: str) -> Promise | None:
    if name == "PASS":
        return None  # a test's verdict
    words = words_of(name)
    for index in reversed(range(len(words))):
        before = words[index - 1] if index else ""
        promise = _promise_of_word(words[index], before, name)
        if promise is None:
            continue
        after = words[index + 1 :]
        if before in _NOT_SECRET or any(map(_ABOUT_IT.fullmatch, after)):
            return None
        if all(map(_VARIANTS.fullmatch, after)):
            return promise
        return Promise.PERHAPS
    return None


def _promise_of_word(word: str, before: str, name: str) -> Promise | None:
    if _PASSWORD.fullmatch(word):
        return Promise.PASSWORD
    if word in _SHORT_PASSWORD:
        # Alone, these are a test's verdict and a shell's folder as often as a password.
        is_qualified = before and before not in ("first", "second", "should", "all", "tests", "render", "old")
        return Promise.PASSWORD if is_qualified or name == "Pwd" else Promise.PERHAPS
    if word == "pat" and before and name.isupper():  # a personal access token
        return Promise.TOKEN
    if _TOKEN.fullmatch(word) or _SECRET_KEY.fullmatch(word) or _SECRET_KEY.fullmatch(before + word):
        return Promise.TOKEN
    return Promise.PERHAPS if word in _PERHAPS else None
