"""What a value looks like: a placeholder, code, ordinary words, a version or a password."""

import re
from itertools import pairwise

from cursor_chat_history.store.text.secrets.names import words_of
from cursor_chat_history.store.text.secrets.randomness import is_random

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_PLACEHOLDER = re.compile(
    r"""
    # A variable, a command's output or a template's field
      \$\([\w./-]+(?:[ )].*)? | \$\{[\w.]*(?:[}:(\[].*)? | [$\#]?\{\{?-? | \$env:.* | <%.*
    | \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d)(?:(?:[./:\[]|->)[\w./$:\[\]>-]*)?
    | .*(?:[$\#]\{[\w.:()-]+\}|\{\{[ \w.$|()'"-]+\}\}).* | [\w -]*(?:\{[\w.()\[\]'"!:]*\}[\w .:/-]*)+
    | %(?:\w+%|\(\w+\)s|[\d.]*[a-z]) | \#(?:[0-9a-fA-F]{6}) | __\w+__ | [:@][a-z_]+ | ![A-Za-z]+
    # Something to fill in, or something that is already hidden
    | <[\w .|/-]*>? | \[(?i:redacted|private|hidden|masked|filtered).* | ENC[(\[].*
    | .*(?:\.\.\.|…|\*{3}|x{4}|X{4}|•{3}).* | [\W_]+
    # Where the secret is
    | (?:~|\.{1,2})/[\w./-]* | /[a-z.][a-z_.-]+(?:/[\w.-]*)* | \w+://[^@]*
    """,
    re.VERBOSE | re.DOTALL,
)
_STAND_INS = frozenset(
    """your here example placeholder dummy fake mock sample todo tbd redacted replace insert changeme change
    none null nil undefined true false yes no required optional empty unset invalid""".split()  # noqa: SIM905
)
_GENERIC = frozenset(
    """my the a some test new old valid wrong expired foo bar baz user db api access refresh auth id bearer
    client session csrf reset current confirm pass password passwd pwd secret token key value string
    basic x github""".split()  # noqa: SIM905
)
_TYPES = frozenset(
    """str string text bytes bool boolean int integer number float any unknown object varchar char buffer
    self this await new not lambda func function async typeof write read inherit include omit
    arg args input data result raw plain hash hashed""".split()  # noqa: SIM905
)
_IN_MESSAGES = frozenset(("password", "passwords", "must", "should", "cannot", "not", "too", "please"))
_ENDS_AS_A_TYPE = re.compile(r"[a-z\d](?:PrivateKey|PublicKey|SecretKey|Token|Array|Types?)\Z")
_SIZED_TYPE = re.compile(r"(?:[uif]|u?int|float|bytes)\d{1,3}", re.IGNORECASE)
_NUMBERS_IN_NAMES = ("1", "2", "3", "4", "8", "16", "32", "64", "128", "256", "512", "25519")
_NAME = r"[A-Za-z_$][\w$]*+"
_REFERENCE = re.compile(rf"[&*!@+]*+{_NAME}(?:(?:[?!]?\.|::|->){_NAME})*+")
_UNSPEAKABLE = re.compile(r"^.?.$|^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]")
_NOT_IN_CODE = re.compile(r"[#@^%]|\w[!$?]\w|[)}]\w|\][A-Z0-9]")
_VERSION = re.compile(
    r"""(?:(?:npm:\S+@|workspace:|[\^~<>=!|,v\ -]{0,6}+)\d{1,4}+(?:\.(?:\d{1,5}+|[x*])){1,3}+
        (?:[-+.]?(?:alpha|beta|rc|dev|next|canary|post|pre|[ab](?=\d)|RELEASE|Final|SNAPSHOT)[\w.]{0,12}+)?
    ){1,4}+ | [\^~][\d]{1,3} | latest | (?:workspace|catalog):\S{0,20}""",
    re.VERBOSE,
)
_TECHNICAL_TERM = re.compile(
    r"""(?:sha|md|crc|aes|rsa|[hre]s|ed|x|p|secp|argon|pbkdf|[bs]crypt|pkcs|blake|chacha|poly
        |base|utf|ucs|latin|iso|rfc|cve|ipv|oauth|saml|fido|tlsv?|sslv?|http|ntlmv|wpa|u?int|float|mb|zip
        |win|arm|amd|python|node|java|php|sqlite|psycopg|boto|log|auth|web|[ehiksv]|ec
        |windows|ubuntu|debian|android|ios|chrome|safari|firefox|office
    )[_-]?\d+(?:\.\d+)*(?:[a-z]\d?|id)?""",
    re.VERBOSE,
)
_NOT_A_PASSWORD = re.compile(
    r"""
    # A file, an email address, a path, a port, a setting or a remote
      [\w.-]+\.[a-z][a-z0-9]{0,4}(?::\d+|\#L.*)* | [\w.+-]+@[\w.-]+(?:\.[a-z]{2,}|\.\d+)
    | [\w.-]*[/:=][\w./:=@-]* | git@.*
    # A package and its version, or a user and a host
    | [a-z-]+@v?\d\d? | (?=[^@]{4}|.*@\D{4})[a-z][a-z._-]+@[a-z][a-z.-]+\d?\d?
    # A hash, a UUID, a ticket, an anchor or a short code
    | \#?[0-9a-f]+ | 0x\w+ | [0-9a-fA-F-]{36} | [A-Z]+-\d+ | [a-z]*\#\d{1,3} | [a-z_]*\#[a-z_-]+
    | [A-Z]{1,3}\d+[A-Z]?
    # A release, a measure or a time
    | v\d+\.\d.* | [\d.-]+(?:[A-Za-z]{1,3}|-[a-z-]+|T[\d.:-]+Z?) | \d+x\d+
    # A member, a variable, a constant, a format or arithmetic
    | ~?[\w-]+(?:\.\w+){2,} | [a-z]+\.[A-Z]\w*[a-z] | _\w+ | [$@%&*][\w.-]{0,3}[a-z_]+\d?
    | [A-Z0-9]+(?:_[A-Z0-9]+)+[!?]? | \w+![rs] | .*%[0-9sdvq].* | (?:\w\w?|[a-z]+[A-Z]\w+)[*&^]\d+
    | .*[()<>\[\]{}|\\].*
    """,
    re.VERBOSE,
)
_VARIABLE_OR_PRODUCT = re.compile(r"[a-z]+(?:[A-Z][a-z]+)+[*+]?\d*|[A-Z][a-z]+\d\d?")
_PASSWORD_SYMBOL = re.compile(r"[!@#$%^&*+?~]")


def is_placeholder(value: str) -> bool:
    if _PLACEHOLDER.fullmatch(value):
        return True
    if not value.isascii() or not is_made_of_words(value):
        return False
    words = words_of(value)
    return not _STAND_INS.isdisjoint(words) or _GENERIC.issuperset(words)


def is_made_of_words(value: str) -> bool:
    """True of `OAuth2Token` and `user-profile`, but not of `Zq8vN2xL` or `Summer2024`."""
    if re.search(r"[^\w .:/$'-]", value):
        return False
    words = words_of(value)
    numbers = [word for word in words if word.isdigit()]
    if len(numbers) > 2 or any(number not in _NUMBERS_IN_NAMES for number in numbers):
        return False
    spelled = [word for word in words if not word.isdigit()]
    unspeakable = [word for word in spelled if _UNSPEAKABLE.search(word)]
    if any(len(word) > 6 for word in unspeakable) and numbers:
        return False
    return bool(spelled) and len(unspeakable) <= max(2 - len(numbers), len(spelled) // 4)


def looks_random(value: str) -> bool:
    """Letters and digits thrown together, as opposed to words with a number after them."""
    if " " in value or not value.isascii():
        return False
    parts = re.split(r"[_.:/-]", value)
    return any(len(words_of(part)) > 2 and not is_made_of_words(part) for part in parts)


def is_expression(value: str, rest_of_line: str) -> bool:
    """Whether an unquoted value is a call, a member, a type or a keyword."""
    reference = _REFERENCE.match(value)
    if reference is None:
        return value[0] in "([{/<" and _reads_as_code(value)
    name = reference[0].lstrip("&*!@+")
    after = value[reference.end() :]
    if after[:1] in ("(", "[", "<", "{") or after.startswith("!("):
        is_closed = re.search(r"[)\]>}]", after + rest_of_line) or after[-1] in "([{,"
        return bool(is_closed) and _reads_as_code(value.lstrip("@"))
    if after.strip("?!)]}>,;:."):
        return False
    if name.lower() in _TYPES or _SIZED_TYPE.fullmatch(name) or _ENDS_AS_A_TYPE.search(name):
        return True
    has_several_parts = len([word for word in words_of(name) if not word.isdigit()]) > 1
    return has_several_parts and all(map(is_made_of_words, re.split(r"[?!]?\.|::|->", name)))


def _reads_as_code(value: str) -> bool:
    names = re.findall(r"\b[^\W\d]\w*", value)
    return not _NOT_IN_CODE.search(value) and not any(map(looks_random, names))


def is_a_message(value: str) -> bool:
    """Whether quoted words are meant for a person to read, unlike a passphrase."""
    if " " not in value:
        return False
    is_a_sentence = not value[0].islower() or value[-1] in ".:!? "
    return is_a_sentence or not _IN_MESSAGES.isdisjoint(words_of(value))


def is_version(value: str) -> bool:
    """True of `^9.0.2` and `>=2.8,<3`."""
    return bool(_VERSION.fullmatch(value))


def is_password_shaped(value: str) -> bool:
    """Whether a word mixes letters with digits or symbols, as a password does, and is nothing else we know.

    True of `hunter2` and `Tr0ub4dor&3`, but not of `swordfish`, `argon2id`, `auth2.py` or `getToken2`.
    """
    if not 6 <= len(value) <= 64 or not re.search(r"[^\W\d_]", value) or re.search(r"\s", value):
        return False
    has_symbol = bool(_PASSWORD_SYMBOL.search(value.rstrip("!?*+")))
    if not has_symbol and not re.search(r"\d", value):
        return value.isalpha() and len(words_of(value)) > 3 and is_random(value) and looks_random(value)
    if _NOT_A_PASSWORD.fullmatch(value) or is_version(value) or is_placeholder(value):
        return False
    return has_symbol or not _is_a_name(value.rstrip("!?"))


def is_strong_password(value: str) -> bool:
    """Whether a password-shaped value could hardly be a user's, a host's or a branch's name."""
    kinds = (r"[a-z]", r"[A-Z]", r"\d", _PASSWORD_SYMBOL)
    if value.isalpha():
        return len(value) >= 10
    if len(value) < 8 or sum(bool(re.search(kind, value)) for kind in kinds) < 3:
        return False
    return not _VARIABLE_OR_PRODUCT.fullmatch(value)


def _is_a_name(value: str) -> bool:
    """Whether the digits in a word are those of a technical term, or number a name from the code."""
    words = words_of(value)
    numbered = [before + word for before, word in pairwise(["", *words]) if word.isdigit()]
    unnumbered = [word for word, after in pairwise([*words, ""]) if word.isalpha() and not after.isdigit()]
    if _TECHNICAL_TERM.fullmatch(value.lower()):
        return True
    if len(words) - len(numbered) > 4 and not is_random(value):
        return True  # such as a test's or a branch's
    if all(map(_TECHNICAL_TERM.fullmatch, numbered)) and not is_random(" ".join(unnumbered)):
        return True
    is_numbered_once = len(numbered) == 1 and not re.search(r"\d\d|\d[a-z]", value)
    return is_numbered_once and len(words) > 2 and is_made_of_words(value)
