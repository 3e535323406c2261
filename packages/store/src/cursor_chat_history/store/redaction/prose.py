"""Secrets in prose: a value of the right shape near a cue, in a list under a heading, or alone.

A *cue* is a word such as "password" or "key" in the sentence around the value.
"""

import re
import string
from collections.abc import Iterator

from cursor_chat_history.store.marks import MARK, Span
from cursor_chat_history.store.patterns import Regex, lazy_regex
from cursor_chat_history.store.redaction import values
from cursor_chat_history.store.redaction.tokens import is_public
from cursor_chat_history.store.redaction.values import is_random, prefilter

_PASSWORD_CUE = lazy_regex(values.PASSWORD)
_KEY_CUE = lazy_regex(values.KEY)
_LOGIN_CUE = lazy_regex(values.LOGIN + r"|[a-z0-9]@[a-z0-9.-]{1,40}\.[a-z]{2,6}")  # or an email address

CUE_HINT = f"(?i:{values.PASSWORD}|{values.KEY}|{_LOGIN_CUE.pattern})|[a-z](?:Pass|Pw|Key)[^a-z]"
# Letters beside a digit or a symbol, capitals close together, or a number that is given as a value.
VALUE_HINT = (
    "[A-Za-z]{3}[_.!@#$%^&*-]?[0-9]|[0-9][A-Za-z]+[0-9!]|[A-Za-z][0-9]+[A-Za-z]|[0-9][A-Za-z]{3}"
    "|[A-Za-z0-9][!@#$%^&*][A-Za-z0-9!]|[a-z][A-Z]+[a-z]?[A-Z][a-z]?[A-Z]|(?:^|: |is |=|：|是)[0-9]{4}"
)
_may_be_a_value = prefilter(VALUE_HINT)

_CANDIDATE = lazy_regex(r"(?<![\w\\])[\w!#$%&*+?@^~.-]{4,}+", re.ASCII)
_GOES_ON_AS_CODE = lazy_regex(r"[/(\[\\]|://|=[^=\s]|:\d")
_PASSWORD_LABEL = lazy_regex(r"\b(?:[Pp]wd?|PW|[Pp]ass): \Z")  # `PASS` is a test's verdict
_CAMEL_CASE_BOUNDARY = lazy_regex(r"(?<=[a-z])(?=[A-Z])")
_LOOK_AROUND = 70

_HEX = lazy_regex(
    r"(?:[A-Za-z]{1,8}[_-]?)??(?=\w*\d)(?=\w*[a-fA-F])[0-9a-fA-F]{16,}[A-Z]{0,4}(?:-\w{2,10}){0,2}"
)
_GROUPED_CODE = lazy_regex(r"(?:[A-Za-z0-9]{4,6}-)+[A-Za-z0-9]{4,6}")
_UUID = lazy_regex(values.UUID)

_OTHER_KIND_OF_KEY = lazy_regex(
    r"""(?:primary|foreign|public|pub|publishable|idempotency|partition|sort|row|object|s3|pgp|host|dedup\w*
        |lookup|map|index|redis|storage|page|next|site|restore)[ _-]?(?:key|token)
    | \b(?:cached?|gpg|hash\w*|sha\d*|md5|digest|checksum|fingerprint)\b""",
    re.VERBOSE,
)
_OTHER_THING = lazy_regex(r"\b(?:commit|error|ids?|uuid|rev|etag|trace|request|branch)\b")
_TELLS_WHERE = lazy_regex(r"\b(?:in|at|from|since|by) \W?\Z")
_KEY_OF_AN_ITEM = lazy_regex(r"""(?:(?:^\s*|[{,] ?|["'])key["']? ?[:=]|\skey=)\W*\Z""")

_TYPED_INTO_A_FIELD = lazy_regex(r"""[\]"')]*(?:, ?|\.(?:type|fill|send_? ?keys|set_? ?value)\()["']""")
_REST_OF_A_NAME = lazy_regex(r"""(?!.*(?:hash|algo|file|name|type|enc))\w+["']? ?[=:] ?["']?""")
_LEADS_TO_A_NAME = lazy_regex(r"\b(?:for|of|in|on|at|by|from|user|with)\b|[^ ]\Z")
_HAS_ANOTHER_SENSE = lazy_regex(r"\b(?:pass|pin|pwd|kode|unlocks?)\W?\Z")

_AFTER_A_USER = lazy_regex(
    r"""(?:^|[\s(`"'])(?P<user>[\w.@+-]{1,40}+)[`"']?(?P<separator> / |[/:])[`"']?\Z"""
)
_AFTER_A_QUOTED_USER = lazy_regex(r"""["'](?P<user>[\w.@+-]++)["'], ?["']\Z""")
_AFTER_A_USER_IN_PROSE = lazy_regex(
    r"""(?:\b(?:as|with) \S+|@\S+|\bin)["'`]? (?:with|and|using|\|) ["'`]?\Z"""
)
_USUAL_USERS = ("admin", "root", "sa")
_LABELS_THE_USER = lazy_regex(r"login|user(?:name)?|name|account|author")
_SPEAKS_OF_A_LOGIN = lazy_regex(
    r"(?:log(?:ged|ging)? ?[io]n|sign ?in|cred(?:ential)?s|account|basic auth|/pass\w*)[ :(]"
)
_LEADS_TO_A_PASSWORD = lazy_regex(
    r"""(?:\b(?:with|and|using|try|use|mit|und|avec|et|con|y|com|e|auth) |[,:：|/、，] ?| - |@\S+ )["'`]?\Z"""
)

_IS = r"is|was|to|now|ist|lautet|est|es|é|è|är|er|on|je|jest|adalah|là|это"
_ONLY_A_SEPARATOR = lazy_regex(rf"""(?:[\s:=>"'`*|{{“«→「：—–-]|\b(?:{_IS})\b|[是为為はを은는]|です)*+""")
_ENDS_IN_A_SEPARATOR = lazy_regex(rf"""(?:\b(?:{_IS}|it's) |^s |[:：是为は=] ?|--[a-z]+ )["'`]?\Z""")
_ENDS_A_THOUGHT = lazy_regex(r"[.!?] +[a-z]+ [a-z]+ |[;}]|\{.")
_CODE = lazy_regex(r"""[{}\[\]<>/|]|["'],|\w\(""")
_NAMES_WHAT_CAME_BEFORE = lazy_regex(
    r"""["'`*]* (?:\(|(?:is|as|for|in|into|als|como|comme|ist|est|es) )(?:\w+ ){0,3}"""
)
_LONGEST_CUE = 12

_SYMBOL = "[!@#$%&*^]"
_LONE_CANDIDATE = lazy_regex(
    r"""(?<![^\s"'`:=(])[A-Za-z0-9][\w!@#$%&*^-]{8,40}+(?=[.,;]?(?:[\s"'`)]|\Z))""", re.ASCII
)
_CHARACTER_KINDS = [lazy_regex(kind) for kind in ("[a-z]", "[A-Z]", r"\d", _SYMBOL)]
_NOTATION = lazy_regex(
    r"""
      .*![A-Z]{1,2}\d+  # a cell of a sheet
    | [\w$]+\$\d\d? | [A-Za-z]+\$[A-Za-z]+\d? | .*\$\$.*  # a class that a compiler named
    | \w+@(?:[0-9a-f]{6,}|v?\d\d?)  # an object and its address, a package and its version
    | (?i:issue|pr|bug|ticket|order|build|line|worker|thread)\w*\#\d+ | \w+\#[a-z_]+\d?  # a reference
    | \w+[*^&]+\d | .*&&.*  # arithmetic
    """,
    re.VERBOSE,
)

LONE_PASSWORD_HINT = f"[A-Za-z][A-Za-z0-9-]*[0-9][A-Za-z]*{_SYMBOL}|[A-Za-z0-9]{_SYMBOL}[A-Za-z]*[0-9]"

_PHRASE_HEADING = (
    "mnemonic|seed|wallet|metamask|bip-?39|restore|(?:recovery|backup|secret)[ _-]?(?:phrase|words)"
    "|(?:12|24)[ -]words?"
)
# Twelve words of a sentence have one of these, and the lists that phrases are drawn from have none.
_JOINING_WORD = (
    r"(?:the|and|for|with|are|was|not|from|but|has|its|which|should|would|could|does|their|your)\b"
)
_PHRASE_WORD = rf"(?!{_JOINING_WORD})[a-z]{{3,8}}+\b"
_PHRASE = lazy_regex(
    rf"""(?:{_PHRASE_HEADING})[^\n]{{0,40}}?[\s"'`:=(]({_PHRASE_WORD}(?:,?[ ]{_PHRASE_WORD}){{11,23}})"""
)
_APP_PASSWORD = lazy_regex(r"pass[^\n]{0,30}?[ \"'`:=]((?:[a-z]{4}[ ]){3}[a-z]{4})(?![ ]?\w)")
_JOINED_WORDS = lazy_regex(
    r"""pass(?:word|phrase) is:? ["'`]?((?:[a-z]{3,12}+-){2,9}+[a-z]{3,12}+)(?![\w(/])"""
)
_may_have_phrase = prefilter(
    rf"(?:{_PHRASE_HEADING})[^\n]*\n?[^\n]*(?:[a-z]{{3,8}},? ){{11}}|pass[^\n]*(?:[a-z]{{4}} ){{3}}[a-z]{{4}}"
    "|pass(?:word|phrase) is"
)

_COLUMN_HEADING = r"[|,;\t(][ \x22`]*(?:password|passwd|passwort)[ \x22`]*(?:[|,;\t)]|\r?\n)"
_COLUMN = lazy_regex(_COLUMN_HEADING)
_SQL_VALUES = lazy_regex(r"[^()\n]{0,200}+\)?\s++values\s*+\(([^;]{0,1000}+)")
_SQL_STRING = lazy_regex(r"'([^']*+)'")
_ROW = lazy_regex(r"\n([^\n]{1,300}+)")
_may_have_column = prefilter(_COLUMN_HEADING)
_ON_THE_NEXT_LINE = lazy_regex(
    r"passwor[dt][^\n:]{0,40}+:[ *]{0,3}+\s{1,9}+(?:```\w{0,9}+\s{1,9}+)?(\S{6,64}+)\r?$", re.MULTILINE
)
_LONGEST_ROW = 300
LIST_HINT = f"{_PHRASE_HEADING}|pass"


def cued_spans(line: str) -> Iterator[Span]:
    """Find the keys, passwords and PINs that a cue or a user's name announces."""
    for found in _CANDIDATE.finditer(line):
        if not _may_be_a_value(found[0]):
            continue
        word = found[0].lstrip("*.-").rstrip("*.?")
        start = found.start() + found[0].index(word)
        end = start + len(word)
        if _GOES_ON_AS_CODE.match(line, end):
            continue
        # A word that announced one secret does not announce the next, or each pass would find one more.
        lead = line[max(0, start - _LOOK_AROUND) : start].rpartition(MARK)[2]
        rest = line[end : end + _LOOK_AROUND].partition(MARK)[0]
        if _is_cued_secret(word, lead, rest):
            yield start, end


def lone_password_spans(line: str) -> Iterator[Span]:
    """Find words with small letters, capitals, digits and a symbol. Those are passwords without any cue."""
    for found in _LONE_CANDIDATE.finditer(line):
        word = found[0]
        has_every_kind = all(kind.search(word) for kind in _CHARACTER_KINDS)
        if has_every_kind and values.is_password_shaped(word) and not _NOTATION.fullmatch(word):
            yield found.span()


def listed_spans(text: str, lowered: str) -> Iterator[Span]:
    """Find the secrets that follow a heading: the words of a recovery phrase, or a column of passwords."""
    if _may_have_phrase(lowered):
        yield from _phrase_spans(text, lowered)
    if _may_have_column(lowered):
        yield from _column_spans(text, lowered)
    if "passwor" in lowered:
        for found in _ON_THE_NEXT_LINE.finditer(lowered):
            if values.is_password_shaped(text[found.start(1) : found.end(1)]):
                yield found.span(1)


def _is_cued_secret(word: str, lead: str, rest: str) -> bool:
    if word.isdigit():
        return _is_given_as_pin(lead.lower(), rest)
    is_key_shaped = _has_key_shape(word)
    is_password_shaped = values.is_password_shaped(word) or _is_labelled_password(word, lead)
    if not (is_key_shaped or is_password_shaped) or is_public(word, lead, ""):
        return False
    # So that `dbPass` has a cue in it.
    before = _CAMEL_CASE_BOUNDARY.sub(" ", lead).lower()
    after = _CAMEL_CASE_BOUNDARY.sub(" ", rest).lower()
    if is_key_shaped and _is_given_as_key(word, before, after):
        return True
    return is_password_shaped and (
        _is_given_as_password(word, before, after)
        or _is_given_as_login(word, lead.lower(), after)
        or _is_chosen_key(word, before)
    )


def _is_labelled_password(word: str, lead: str) -> bool:
    """Whether a word follows a label such as `pw:`. There it may read as a name, as `Maple4Otter` does."""
    is_numbered = any(map(str.isdigit, word)) and word.isalnum()
    return is_numbered and values.is_strong_password(word) and bool(_PASSWORD_LABEL.search(lead))


def _has_key_shape(word: str) -> bool:
    if _HEX.fullmatch(word) or _UUID.fullmatch(word):
        return word not in string.hexdigits
    if _GROUPED_CODE.fullmatch(word):  # a licence or a recovery code
        return len(word) > 10 and is_random(word) and values.looks_random(word.replace("-", ""))
    is_short_hash = bool(re.fullmatch(r"[0-9a-f]+", word))
    return len(word) >= 12 and word.isalnum() and is_random(word) and not is_short_hash


def _is_given_as_key(word: str, before: str, after: str) -> bool:
    """Whether the sentence says that a value which could be a hash or an id is a key."""
    if _speaks_of_something_else(before, after):
        return False
    if _is_named_afterwards(_KEY_CUE, after):
        return True
    is_uuid = bool(_UUID.fullmatch(word))
    between = _since_last(_KEY_CUE, before)
    if between is None and not re.search(r"\bpass\b", before):
        between = _since_last(_PASSWORD_CUE, before)
    if between is None:
        return before.endswith(("login=", "login ")) and not is_uuid  # a token instead of a user's name
    if before.endswith("/") or _OTHER_THING.search(between) or (is_uuid and _KEY_OF_AN_ITEM.search(before)):
        return False
    if _is_adjacent(between):
        return True
    if is_uuid or len(word) == values.COMMIT_HASH_LENGTH:  # far more often ids, which stand near any word
        return _leads_up_to_value(between)
    return _is_prose(between) and not _TELLS_WHERE.search(between)


def _is_chosen_key(word: str, before: str) -> bool:
    """Whether a password-shaped word is given as a key or a secret, as people make those up too."""
    between = _since_last(_KEY_CUE, before)
    if between is None or not values.is_strong_password(word) or _speaks_of_something_else(before, ""):
        return False
    return _is_adjacent(between) or between.rstrip("\"' ").endswith("--value")


def _speaks_of_something_else(before: str, after: str) -> bool:
    return bool(_OTHER_KIND_OF_KEY.search(before[-40:]) or re.match(r" (?:commit|hash|branch)", after))


def _is_given_as_pin(before: str, after: str) -> bool:
    """Whether a number is given as a PIN or a password, and is not a count of something."""
    between = _since_last(_PASSWORD_CUE, before)
    if between is None or not _is_adjacent(between) or re.search(r"\bpass\b", before):
        return False
    is_a_count = bool(re.match(r" ?\w", after))
    return not is_a_count and bool(re.search(r"[:=：是]|\bis", before[-len(between) - 2 :]))


def _is_given_as_password(word: str, before: str, after: str) -> bool:
    """Whether a cue announces the word. The less it looks like a password, the closer the cue must be."""
    if _is_named_afterwards(_PASSWORD_CUE, after):
        return True
    between = _since_last(_PASSWORD_CUE, before)
    if between is None:
        return False
    if _is_adjacent(between) or _REST_OF_A_NAME.fullmatch(between):
        return True
    if _TYPED_INTO_A_FIELD.fullmatch(between):
        return True
    is_strong = values.is_strong_password(word)
    if _HAS_ANOTHER_SENSE.search(before, 0, len(before) - len(between)):
        return is_strong and (_leads_up_to_value(between) or between == "with ")
    if is_strong:
        return not before.endswith("/")
    if _leads_up_to_value(between):
        return not between.endswith(" on ")  # "is" in Finnish, but not this far from the cue
    is_near = len(between.split()) <= 2 and _is_prose(between)
    return is_near and not word.isupper() and not _LEADS_TO_A_NAME.search(between)


def _is_given_as_login(word: str, before: str, after: str) -> bool:
    """Whether the word stands where a password would, after a user's name."""
    is_strong = values.is_strong_password(word)
    pair = _AFTER_A_USER.search(before)
    if _since_last(_LOGIN_CUE, before) is None:
        if pair is None or not is_strong:
            return False
        return pair["separator"] == " / " or bool(_LOGIN_CUE.search(after[:30]))
    if pair and not _LABELS_THE_USER.fullmatch(pair["user"]):
        return is_strong or _is_surely_a_login(pair, word)
    if before.endswith("/"):
        return False  # a path
    if pair or before.endswith("="):  # where the user's own name would stand
        return is_strong and not word.isalnum()
    listed = _AFTER_A_QUOTED_USER.search(before)
    if listed:
        user = listed["user"]
        return user in _USUAL_USERS or (is_strong and not _LABELS_THE_USER.fullmatch(user))
    if _LEADS_TO_A_PASSWORD.search(before):
        return is_strong or bool(_SPEAKS_OF_A_LOGIN.search(before) and _AFTER_A_USER_IN_PROSE.search(before))
    return is_strong and bool(re.search(r"\d", word) and re.search(r"[!@#$%^&]", word))


def _is_surely_a_login(pair: re.Match[str], word: str) -> bool:
    """Whether a pair with a weak password is a login, and not a branch, a tag, or a user and a group."""
    if "chown " in pair.string:
        return False
    if pair["user"] in _USUAL_USERS or "@" in pair["user"] or _SPEAKS_OF_A_LOGIN.search(pair.string):
        return True
    return pair["separator"] == " / " and bool(re.search(r"\d\d", word))


def _since_last(cue: Regex, before: str) -> str | None:
    """Give what stands between the last such cue and the value. None if the same thought has no such cue."""
    matches = list(cue.finditer(before))
    if not matches or _ENDS_A_THOUGHT.search(before, matches[-1].end()):
        return None
    return before[matches[-1].end() :]


def _is_named_afterwards(cue: Regex, after: str) -> bool:
    """Whether the cue follows the value, as in "use … as the password"."""
    separator = _NAMES_WHAT_CAME_BEFORE.match(after)
    return bool(separator and cue.search(after, 0, separator.end() + _LONGEST_CUE))


def _is_adjacent(between: str) -> bool:
    """Whether only punctuation or "is" parts the cue from the value."""
    return bool(_ONLY_A_SEPARATOR.fullmatch(between))


def _leads_up_to_value(between: str) -> bool:
    """Whether the words after a cue introduce the value, as in "the password for the staging box is …"."""
    return _is_prose(between) and bool(_ENDS_IN_A_SEPARATOR.search(between))


def _is_prose(between: str) -> bool:
    return not _CODE.search(between.replace("<<<", ""))


def _phrase_spans(text: str, lowered: str) -> Iterator[Span]:
    for found in _PHRASE.finditer(lowered):
        if text[found.start(1) : found.end(1)].islower():
            yield found.span(1)
    for found in _JOINED_WORDS.finditer(lowered):
        if not re.search(rf"\b{_JOINING_WORD}", found[1]) and not values.is_placeholder(found[1]):
            yield found.span(1)
    for found in _APP_PASSWORD.finditer(lowered):
        if is_random(found[1]):
            yield found.span(1)


def _column_spans(text: str, lowered: str) -> Iterator[Span]:
    read_up_to = 0
    for heading in _COLUMN.finditer(lowered):
        if heading.start() < read_up_to:
            continue
        inserted = _SQL_VALUES.match(lowered, heading.end() - 1)
        if inserted:
            cells = [found.span(1) for found in _SQL_STRING.finditer(lowered, *inserted.span(1))][1:]
        else:
            cells = _cells_below(text, heading)
        for start, end in cells:
            read_up_to = end
            if values.is_password_shaped(text[start:end]):
                yield start, end


def _cells_below(text: str, heading: re.Match[str]) -> list[Span]:
    """Give the column's cell in each row that has as many cells as the row of headings."""
    delimiter = heading[0][0]
    before = text[max(0, heading.start() - _LONGEST_ROW) : heading.start() + 1].rpartition("\n")[2]
    rest = text[heading.start() + 1 : heading.start() + _LONGEST_ROW].partition("\n")[0]
    column = before.count(delimiter)
    position = heading.start() + 1 + len(rest)
    cells = []
    while row := _ROW.match(text, position):
        parts = row[1].split(delimiter)
        if len(parts) != column + rest.count(delimiter) + 1:
            break
        value = parts[column].strip(" \r\"'`")
        start = row.start(1) + len(delimiter.join(parts[:column])) + 1 + parts[column].index(value)
        cells.append((start, start + len(value)))
        position = row.end()
    return cells
