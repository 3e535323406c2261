"""Secrets that are known by the name beside them, as in `DB_PASSWORD=...`.

Beside such a name, a literal is a secret unless it is plainly code or a placeholder.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import compress

from cursor_chat_history.store.marks import Span
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.redaction import values
from cursor_chat_history.store.redaction.values import any_word, prefilter, words_of

_STEMS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "salt", "_pat")
"""Every name that suggests a secret has one of these, so only they are searched for."""

_PASSWORD_WORD = lazy_regex(r"\w*pass(?:word|wd|phrase|code)|(?:require|store|key|db|ssh|root|admin)pass")
_SHORT_PASSWORD = ("pass", "pwd", "pw")
_KEY_KINDS = (
    "api|secret|access|private|priv|auth|account|signing|encryption|master|licen[sc]e|app|application|client"
    "|consumer|deploy|service|role|subscription|shared|hmac|jwt|aes|admin|write"
)
_SECRET_KEY_WORD = lazy_regex(f"(?:{_KEY_KINDS})key")
_TOKEN_WORD = lazy_regex(r"\w*(?:secret|token)|credential")
_POSSIBLE_SECRETS = ("key", "keys", "auth", "salt", "creds", "credentials", "secrets", "tokens", "passwords")
# After the word for a secret, these say which one it is. Any other word may say that it is not the secret.
_VARIANTS = lazy_regex(
    r"\d+|prod(?:uction)?|dev|stag(?:e|ing)|test|live|local|old|new|value|base|b|plain|raw|admin|key|string"
)
_METADATA = lazy_regex(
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

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_SPACED_NAMES = ("api ", "secret ", "access ", "private ", "public ", "license ")
_TYPE = r"[&A-Za-z][\w\[\]<>|?'. ]{1,24}?"
_BINDING = lazy_regex(
    rf"""[\w-]{{0,60}}+(?P<name_end>)
    (?P<closing>\\?["'`]?(?:\[\d{{0,4}}\]|[\])])?\*{{0,2}})
    (?:
        # Kubernetes, JSON, XML and Terraform give a name and its value as two fields.
        (?P<field>
            ,?\s{{1,40}}+["']?[vV]alue["']?[ ]?[:=][ ]?
          | </\w{{1,9}}>\s{{0,40}}+<(?:value|string)>
          | [ ]\{{\r?\n[^{{}}]{{0,200}}?\bdefault[ ]{{1,20}}+=[ ](?=")
        )
      | (?P<compared>[ ]?[=!]==?[ ]?)
      | (?P<assigned>
            (?:[ ]?:[ ]?|[ ]){_TYPE}[ ]=[ ](?=["'])
          | [ \t]{{0,60}}+(?::=|=>|[?+]?=(?!=)|:-(?=\w)|:(?!:)|：|\|\||\?\?|or(?=[ ]["']))
            \*{{0,2}}[ \t]{{0,60}}+
        )
        (?P<below>(?:[|>][+-]?)?\r?\n[ \t]{{1,60}}+)?
      | (?P<element>(?:[ ][^<>\n]{{1,80}}+)?>(?:<!\[CDATA\[)?)
      | (?P<argument>,[ ]?(?:default=)?|\()
      | (?P<cell>[ ]{{1,40}}+\|[ ]{{1,40}}+)
      | (?P<said>(?:[ ](?:for|of)(?:[ ][\w@.-]{{1,40}}+){{1,3}}?)?(?:[ ](?:is|was|to|as)(?:[ ]now)?:?|:)[ ])
      | (?P<spaced>[ \t]{{1,20}}+)
    )
    (?:
        [brN@]?\\?(?P<quote>\"\"\"|["'`“]|\*\*)(?P<quoted>[^\n]{{0,2000}}?)\\?(?:(?P=quote)|”)
      | ["']?(?P<bare>[^\s"'`]{{1,2000}}+)
    )""",
    re.VERBOSE | re.ASCII,
)
_SYNTAXES = ("field", "compared", "assigned", "element", "argument", "cell", "said", "spaced")
_NEXT_SETTING = lazy_regex(r"[&;,][\w ]{1,30}=(?!=|$)|\\n|</|\]\]>")
_DIRECTIVE = lazy_regex(r"(?:ENV|ARG|#define|setenv|setx?|-x|-gx|login \S+) +\Z")
_OPTION = lazy_regex(r"(?<!\S)--?[a-z][a-z-]*[ =]\Z")
_COMMIT_HASH = lazy_regex(r"[0-9a-f]{40}")
_AFTER_A_FLAG = ("flag", "option", "argument", "and", "for", "with", "from", "when", "was")
_DECLARES_A_FLAG = ("StringVar(&", "StringVarP(&")
"""In Go, the string after the variable is the flag's name."""
_ACTIONS = frozenset(("forgot", "reset", "change", "update", "set", "show", "hide", "fetch", "get", "verify"))
_SAYS_PASSWORD = lazy_regex(values.PASSWORD)
_LOOK_AROUND = 80
_SHORTEST_SECRET = 3
NAME_HINT = any_word(_STEMS)
_may_have_name = prefilter(NAME_HINT)


class _SecretKind(Enum):
    """What a name suggests that the value beside it is."""

    PASSWORD = auto()
    """People choose these, so any word may be one."""
    TOKEN = auto()
    POSSIBLE = auto()
    """Only a value that looks random is taken for a secret."""


@dataclass(slots=True)
class _Binding:
    """A name, the value beside it, and what stands around the two."""

    name: str
    kind: _SecretKind
    syntax: str
    """Which of `_SYNTAXES` joins them."""
    separator: str
    """The text between them."""
    value: str
    is_quoted: bool
    before: str
    after: str


def named_value_spans(text: str, lowered: str) -> Iterator[Span]:
    """Find the values that are given to a name which suggests a secret."""
    if not _may_have_name(lowered):
        return
    for stem in _STEMS:
        position = lowered.find(stem)
        while position >= 0:
            found = _BINDING.match(text, position)
            span = found and _secret_in(found)
            if span:
                yield span
            position = lowered.find(stem, span[1] if span else position + len(stem))


def _secret_in(found: re.Match[str]) -> Span | None:
    text = found.string
    lead = text[max(0, found.start() - _LOOK_AROUND) : found.start()].rpartition("\n")[2]
    before = lead.rstrip(_NAME_CHARACTERS)
    if before.lower().endswith(_SPACED_NAMES):
        before = before[:-1].rstrip(string.ascii_letters)
    name_start = len(before)
    name = lead[name_start:] + text[found.start() : found.start("name_end")]
    kind = _kind_of_name(name)
    if kind is None:
        return None
    syntax = next(compress(_SYNTAXES, found.group(*_SYNTAXES)))
    if kind is _SecretKind.POSSIBLE and syntax not in ("assigned", "field"):
        return None  # beside such a name, only syntax can give a secret away
    is_quoted = found["quoted"] is not None
    start, end = found.span("quoted" if is_quoted else "bare")
    if not is_quoted:
        end = start + len(_without_punctuation(found["bare"]))
        if found["below"] and found["below"][0] not in "|>":
            return None  # the next line is another setting, not this one's value
    binding = _Binding(
        name=name,
        kind=kind,
        syntax=syntax,
        separator=found["closing"] + found[syntax],
        value=text[start:end],
        is_quoted=is_quoted,
        before=before,
        after=text[end : end + _LOOK_AROUND].partition("\n")[0],
    )
    return (start, end) if _is_secret(binding) else None


@lru_cache(maxsize=4096)
def _kind_of_name(name: str) -> _SecretKind | None:
    """Tell what a name such as `DB_PASSWORD` or `tokenCount` says of its value. None if it is no secret."""
    if name == "PASS":
        return None  # a test's verdict
    words = words_of(name)
    for index in reversed(range(len(words))):
        before = words[index - 1] if index else ""
        kind = _kind_of_word(words[index], before, name)
        if kind is None:
            continue
        after = words[index + 1 :]
        if before in _NOT_SECRET or any(map(_METADATA.fullmatch, after)):
            return None
        if all(map(_VARIANTS.fullmatch, after)):
            return kind
        return _SecretKind.POSSIBLE
    return None


def _kind_of_word(word: str, before: str, name: str) -> _SecretKind | None:
    if _PASSWORD_WORD.fullmatch(word):
        return _SecretKind.PASSWORD
    if word in _SHORT_PASSWORD:
        # Alone, these are a test's verdict and a shell's folder as often as a password.
        is_qualified = before and before not in ("first", "second", "should", "all", "tests", "render", "old")
        return _SecretKind.PASSWORD if is_qualified or name == "Pwd" else _SecretKind.POSSIBLE
    if word == "pat" and before and name.isupper():  # a personal access token
        return _SecretKind.TOKEN
    if (
        _TOKEN_WORD.fullmatch(word)
        or _SECRET_KEY_WORD.fullmatch(word)
        or _SECRET_KEY_WORD.fullmatch(before + word)
    ):
        return _SecretKind.TOKEN
    return _SecretKind.POSSIBLE if word in _POSSIBLE_SECRETS else None


def _without_punctuation(bare: str) -> str:
    """Cut off the next setting of a URL or a connection string, or the end of a sentence or a call."""
    value = _NEXT_SETTING.split(bare, maxsplit=1)[0].rstrip(".,;:\\")
    for opening, closing in ("()", "{}", "[]"):
        if opening not in value:
            value = value.rstrip(closing)
    return value


def _is_secret(binding: _Binding) -> bool:
    value = binding.value
    if len(value) < _SHORTEST_SECRET or not _fits_its_name(binding) or values.is_placeholder(value):
        return False
    if values.is_version(value) or _is_route_or_label(binding):
        return False
    return binding.is_quoted or _is_setting(binding) or not values.is_expression(value, binding.after)


def _is_route_or_label(binding: _Binding) -> bool:
    """Whether the value names a route, an action or a field, or is a translation of its name."""
    value = binding.value
    if re.search(r"\d", value.replace("/v1", "/").replace("/v2", "/")):
        return False
    if not value.isascii():
        return bool(_SAYS_PASSWORD.search(value.lower()))
    if _SAYS_PASSWORD.fullmatch(value.lower()):
        return True
    if not values.is_made_of_words(re.sub(r"[\[\]]", "", value.replace("#", "/"))):
        return False
    name_words = words_of(binding.name)
    value_words = words_of(value)
    repeats_its_name = len(name_words) > 1 and all(word in value.lower() for word in name_words)
    is_action = not _ACTIONS.isdisjoint(name_words) and len(value_words) > 1
    is_path = bool(re.search(r"\w[/:#]\w", value)) or ("." in value and name_words[-1] in value_words)
    return repeats_its_name or is_action or is_path


def _fits_its_name(binding: _Binding) -> bool:
    """Whether the value is such as its name leads one to expect. In prose it seldom is."""
    value = binding.value
    if binding.kind is _SecretKind.POSSIBLE:
        return _is_unmistakable(binding)
    if not _names_the_value(binding):
        return _stands_out(binding)
    if " " in value:
        return binding.kind is _SecretKind.PASSWORD and not values.is_a_message(value)
    if binding.is_quoted or _is_setting(binding):
        return _is_literal_secret(binding)
    return _is_bare_secret(binding)


def _names_the_value(binding: _Binding) -> bool:
    """Whether syntax gives the value to the name. In prose and in lists, the two may merely be neighbours."""
    if binding.syntax == "argument":
        if binding.separator == "(":
            is_setter = re.search(r"(?:^|\.)(?:set|with|password$)", binding.name)
            return bool(is_setter) and binding.is_quoted and binding.after[1:2] == ")"
        if binding.before.endswith(_DECLARES_A_FLAG):
            return False
        is_variable = binding.name.isupper() or "." in binding.name
        return binding.is_quoted and is_variable and binding.before[-2:-1] == "("
    if binding.syntax == "spaced":
        is_sql = binding.is_quoted and binding.name.lower() == "password" and binding.after[:1] == "'"
        return is_sql or _is_setting(binding)
    if binding.syntax == "element":
        return binding.after.startswith(("</", "]]>"))
    if binding.syntax == "compared":
        return binding.is_quoted and binding.kind is _SecretKind.PASSWORD
    return binding.syntax in ("field", "assigned")


def _is_setting(binding: _Binding) -> bool:
    """Whether this is a shell, a flag or a file of settings, where a value needs no quotes."""
    if binding.syntax in ("field", "element"):
        return True
    is_flag = binding.name.startswith("-")
    if binding.syntax == "spaced":
        is_whole_line = not binding.before.strip() and not binding.after.strip()
        is_directive = is_whole_line and binding.name == "requirepass"
        has_argument = is_flag and binding.value[0] != "-" and binding.value.lower() not in _AFTER_A_FLAG
        return has_argument or is_directive or bool(_DIRECTIVE.search(binding.before))
    if binding.separator == ": " and binding.name.isupper():
        is_whole_line = not binding.before.strip() and not binding.after.strip()
        return is_whole_line and binding.value.islower() and not re.search(r"[.(\[]", binding.value)
    if binding.separator not in ("=", ":-"):
        return False
    if is_flag or binding.before.endswith(("?", "&", ";")) or not binding.before:
        return True
    if _OPTION.search(binding.before):  # as in `--set password=...`
        return True
    is_argument = binding.after.startswith((",", ")")) or binding.before.endswith("(")
    follows_a_setting = bool(re.search(r"=[\w.-]+ \Z", binding.before))
    return (binding.name.isupper() or follows_a_setting) and not is_argument


def _is_literal_secret(binding: _Binding) -> bool:
    value = binding.value
    if binding.kind is _SecretKind.PASSWORD:
        is_label = value.istitle() and value.isalpha() and ":" in binding.separator and len(value) < 8
        return not is_label and not _names_a_variable(value)
    # A lexer's tokens and a design's tokens are short words.
    is_word = value.isalpha() and len(value) < 8 and "secret" not in binding.name.lower()
    return len(value) >= 6 and not is_word and not _names_a_variable(value)


def _names_a_variable(value: str) -> bool:
    return value.isupper() and "_" in value and values.is_made_of_words(value)


def _is_bare_secret(binding: _Binding) -> bool:
    """Judge an unquoted value after `name:` or `name =`, where YAML and INI look like code and prose."""
    if _stands_out(binding):
        return True
    is_alone = not binding.before.strip(" \t-") and binding.after.strip()[:1] in ("", "#")
    is_member = binding.name.startswith(("self.", "this.", "cls."))
    if not is_alone or is_member or len(binding.value) < 6:
        return False
    if len(binding.value) >= 12 and not values.is_made_of_words(binding.value):
        return True
    if binding.value.istitle() and binding.value.isalpha() and not binding.name.isupper():
        return False  # a type
    is_assignment = "=" in binding.separator
    return binding.kind is _SecretKind.PASSWORD or binding.name.isupper() or not is_assignment


def _stands_out(binding: _Binding) -> bool:
    """Whether the value could not be the next word of a sentence."""
    value = binding.value
    if " " in value or (binding.syntax == "spaced" and _COMMIT_HASH.fullmatch(value)):
        return False
    if binding.syntax == "compared" or (binding.syntax == "cell" and "|" not in binding.before):
        return False
    if binding.syntax == "argument":
        return binding.is_quoted and len(value) >= 12 and values.looks_random(value)
    if binding.kind is not _SecretKind.PASSWORD:
        return len(value) >= 12 and values.looks_random(value)
    if binding.is_quoted and binding.syntax == "said":
        return not values.is_expression(value, "")
    if re.fullmatch(r"[\w./-]+\.[a-z]{1,4}(?::\d+)?|\d+[a-z-]+|[A-Z]+-\d+|\w+=.*", value):
        return False  # a file, a measure, a standard or another setting
    has_digit = any(map(str.isdigit, value))
    has_symbol = bool(re.search(r"[!@#$%^&*+]\w", value[1:]))
    return len(value) >= 6 and (has_digit or has_symbol or values.looks_random(value))


def _is_unmistakable(binding: _Binding) -> bool:
    """Whether a value is a secret even beside a name such as `key`, which mostly names none."""
    if binding.name == "pass" and binding.is_quoted and "user" in binding.before:
        return True
    if not values.looks_random(binding.value):
        return False
    if not binding.name.isupper() and not re.fullmatch(r"[\w+/.:~-]+=*", binding.value):
        return False
    if binding.name.lower().rpartition(".")[2] in ("key", "keys"):
        return len(binding.value) >= 24 and "-" not in binding.value
    return len(binding.value) >= 8
