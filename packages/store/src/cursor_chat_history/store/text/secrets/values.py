"""Whether a value is plainly a placeholder, code or ordinary words."""

import re

from cursor_chat_history.store.text.secrets.names import words_of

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
