"""What the rules share: tests of what a value looks like, prefilters, and the words that announce a secret.

A value may be a placeholder, code, ordinary words, a version, a password or random characters.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

from pydantic_core import SchemaValidator, core_schema

from cursor_chat_history.store.patterns import lazy_regex

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
COMMIT_HASH_LENGTH = 40

_WORD = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLACEHOLDER = lazy_regex(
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
_PLACEHOLDER_WORDS = frozenset(
    """your here example placeholder dummy fake mock sample todo tbd redacted replace insert changeme change
    none null nil undefined true false yes no required optional empty unset invalid""".split()  # noqa: SIM905
)
_GENERIC_WORDS = frozenset(
    """my the a some test new old valid wrong expired foo bar baz user db api access refresh auth id bearer
    client session csrf reset current confirm pass password passwd pwd secret token key value string
    basic x github""".split()  # noqa: SIM905
)
_TYPES_AND_KEYWORDS = frozenset(
    """str string text bytes bool boolean int integer number float any unknown object varchar char buffer
    self this await new not lambda func function async typeof write read inherit include omit
    arg args input data result raw plain hash hashed""".split()  # noqa: SIM905
)
_MESSAGE_WORDS = frozenset(("password", "passwords", "must", "should", "cannot", "not", "too", "please"))
_ENDS_AS_A_TYPE = lazy_regex(r"[a-z\d](?:PrivateKey|PublicKey|SecretKey|Token|Array|Types?)\Z")
_SIZED_TYPE = lazy_regex(r"(?:[uif]|u?int|float|bytes)\d{1,3}", re.IGNORECASE)
_NUMBERS_IN_NAMES = ("1", "2", "3", "4", "8", "16", "32", "64", "128", "256", "512", "25519")
_IDENTIFIER = r"[A-Za-z_$][\w$]*+"
_REFERENCE = lazy_regex(rf"[&*!@+]*+{_IDENTIFIER}(?:(?:[?!]?\.|::|->){_IDENTIFIER})*+")
_UNPRONOUNCEABLE = lazy_regex(r"^.?.$|^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]")
_NOT_IN_CODE = lazy_regex(r"[#@^%]|\w[!$?]\w|[)}]\w|\][A-Z0-9]")
_VERSION = lazy_regex(
    r"""(?:(?:npm:\S+@|workspace:|[\^~<>=!|,v\ -]{0,6}+)\d{1,4}+(?:\.(?:\d{1,5}+|[x*])){1,3}+
        (?:[-+.]?(?:alpha|beta|rc|dev|next|canary|post|pre|[ab](?=\d)|RELEASE|Final|SNAPSHOT)[\w.]{0,12}+)?
    ){1,4}+ | [\^~][\d]{1,3} | latest | (?:workspace|catalog):\S{0,20}""",
    re.VERBOSE,
)
_TECHNICAL_TERM = lazy_regex(
    r"""(?:sha|md|crc|aes|rsa|[hre]s|ed|x|p|secp|argon|pbkdf|[bs]crypt|pkcs|blake|chacha|poly
        |base|utf|ucs|latin|iso|rfc|cve|ipv|oauth|saml|fido|tlsv?|sslv?|http|ntlmv|wpa|u?int|float|mb|zip
        |win|arm|amd|python|node|java|php|sqlite|psycopg|boto|log|auth|web|[ehiksv]|ec
        |windows|ubuntu|debian|android|ios|chrome|safari|firefox|office
    )[_-]?\d+(?:\.\d+)*(?:[a-z]\d?|id)?""",
    re.VERBOSE,
)
_NOT_A_PASSWORD = lazy_regex(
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
_VARIABLE_OR_PRODUCT = lazy_regex(r"[a-z]+(?:[A-Z][a-z]+)+[*+]?\d*|[A-Z][a-z]+\d\d?")
_PASSWORD_SYMBOL = lazy_regex(r"[!@#$%^&*+?~]")

# The letters that often follow each letter. These are 97.5% of the pairs in the words of Python's standard
# library, and under half of all pairs.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceijloprsuy c:acehiklmorstuy d:adefgilnorstuy e:abcdefgiklmnopqrstuvwxy
    f:aefilorstuy g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:eu k:aeilsw l:abcdefilnopstuy
    m:abdeilmopstu n:acdefgiklmnopstuvy o:abcdfgiklmnoprstuvwx p:adehiloprstuy q:u r:acdefgiklmnoprstuvwy
    s:acdefghiklmnoprstuwy t:abcdefhilmnoprstuwy u:abcdefgilmnoprst v:aeio w:aehinors x:ceipt y:eimnpst z:ei
"""
_COMMON_PAIRS = frozenset((row[0], follower) for row in _FOLLOWERS.split() for follower in row[2:])
_SHORT_WORDS = frozenset(
    """to by id is of in on or as at if no up db ui io ok url xml html http https json jwt sql css js ts pdf
    csv tcp tls ssl ssh rsa ecdsa ecdhe aes gcm cbc sha utf aws sdk rpc grpc dns cpu gpu ctx cfg""".split()  # noqa: SIM905
)
_MOST_IN_WORDS = 0.6
_SURPRISES_PER_CHARACTER = 0.4

Prefilter: TypeAlias = Callable[[str], bool]
"""A quick test that rules out most texts before a slower pattern is tried."""


def is_placeholder(value: str) -> bool:
    """Tell whether a value only stands for a secret, as a variable, `<token>` or `your-key-here` does."""
    if _PLACEHOLDER.fullmatch(value):
        return True
    if not value.isascii() or not is_made_of_words(value):
        return False
    words = words_of(value)
    return not _PLACEHOLDER_WORDS.isdisjoint(words) or _GENERIC_WORDS.issuperset(words)


def is_made_of_words(value: str) -> bool:
    """Tell whether a value reads as a name, as `OAuth2Token` does and `Zq8vN2xL` or `Summer2024` do not."""
    if re.search(r"[^\w .:/$'-]", value):
        return False
    words = words_of(value)
    numbers = [word for word in words if word.isdigit()]
    if len(numbers) > 2 or any(number not in _NUMBERS_IN_NAMES for number in numbers):
        return False
    spelled = [word for word in words if not word.isdigit()]
    unpronounceable = [word for word in spelled if _UNPRONOUNCEABLE.search(word)]
    if any(len(word) > 6 for word in unpronounceable) and numbers:
        return False
    return bool(spelled) and len(unpronounceable) <= max(2 - len(numbers), len(spelled) // 4)


def looks_random(value: str) -> bool:
    """Tell whether letters and digits are thrown together, as opposed to words with a number after them."""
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
    if name.lower() in _TYPES_AND_KEYWORDS or _SIZED_TYPE.fullmatch(name) or _ENDS_AS_A_TYPE.search(name):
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
    return is_a_sentence or not _MESSAGE_WORDS.isdisjoint(words_of(value))


def is_version(value: str) -> bool:
    """Tell whether a value is a version or a range of them, such as `^9.0.2` or `>=2.8,<3`."""
    return bool(_VERSION.fullmatch(value))


@lru_cache(maxsize=4096)  # the same names and numbers stand near a cue over and over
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
    kinds = (r"[a-z]", r"[A-Z]", r"\d", _PASSWORD_SYMBOL.pattern)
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


def words_of(name: str) -> list[str]:
    """Split a name into lower-case words and numbers, at its capitals and its punctuation."""
    return [word.lower() for word in _WORD.findall(name)]


def is_random(characters: str) -> bool:
    """Whether a long run of letters and digits changes course too often to be made of words.

    Each new word or number is a surprise, and so is each rare pair of letters. A name has few of them.
    """
    words = words_of(characters)
    if _is_a_sequence("".join(words)):
        return False
    surprises = 0
    in_words = 0
    for word in words:
        if word.isdigit():
            surprises += 1
        elif word not in _SHORT_WORDS:
            rare_pairs = sum(pair not in _COMMON_PAIRS for pair in pairwise(word))
            surprises += 1 + rare_pairs
            if len(word) > 2 and not rare_pairs:
                in_words += len(word)
    length = sum(map(len, words))
    return surprises >= _SURPRISES_PER_CHARACTER * length and in_words < _MOST_IN_WORDS * length


def _is_a_sequence(characters: str) -> bool:
    """Whether most characters repeat the last one or are next to it, as in padding and in an alphabet."""
    small_steps = sum(abs(ord(first) - ord(second)) <= 1 for first, second in pairwise(characters))
    return 2 * small_steps >= len(characters)


def prefilter(pattern: str) -> Prefilter:
    """Make a test of whether a storable text has a match. The pattern cannot look ahead or behind.

    Python would read the text once for each alternative. Pydantic's patterns are Rust's, which look for all
    at once.
    """
    return SchemaValidator(
        core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    ).isinstance_python


def any_word(words: Iterable[str]) -> str:
    """Make a prefilter's pattern for any of these ASCII words."""
    return "|".join("".join(f"\\x{byte:02x}" for byte in word.encode("ascii")) for word in words)


def _word_pattern(*, whole: str, anywhere: str) -> str:
    """Join words into a pattern for lower-case text. In a word, `_` stands for a space, a dash or nothing."""

    def joined(words: str) -> str:
        return "|".join(words.split()).replace("_", "[ _-]?")

    return f"(?:(?:^|[^a-z])(?:{joined(whole)})(?:[^a-z]|$)|{joined(anywhere)})"


# The words for password, key and login in many languages, as patterns that Python and Rust read alike.
PASSWORD = _word_pattern(
    whole="""
        pass pw pwd psw pswd psk pin mdp senha clave parola parol sifre şifre heslo geslo sandi
        haslo kode unlocks?""",
    anywhere="""
        passw(?:or[dt]|d) pass_phrase passcode identified_by
        (?:root|bind|admin|db|user)p(?:w|ass) kennwort wachtwoord mots?_de_passe
        contrase[ñn]a contrasenya palavra_passe l[öo]senord passord adgangskode
        kodeord salasana lykilorð hasł[oa] jelsz[óoa] lozink[aeu] zaporka parol[ăe]
        parool slaptažodis şifre[a-z]* kata_laluan m[ậa]t_kh[ẩa]u nenosiri
        парол[а-я]* лозинк[аеу] κωδικός συνθηματικό סיסמ[הא] كلمة_(?:المرور|السر)
        رمز گذرواژه पासवर्ड পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호""",
)
KEY = _word_pattern(
    whole="""
        key keys licen[sc]e pat auth sid dsn clé cle clef clave llave chave chiave klucz klíč kulcs
        cheie kunci avain""",
    anywhere="""
        (?:api|app|access|secret|private|auth|master|licen[sc]e)key token secret
        credential bearer hmac appid (?:recovery|backup|access|activation)_code totp
        sess(?:ion)?id cookie schl(?:ü|ue)ssel geheimnis sleutel jeton segredo
        segreto nyckel nøgle nøkkel anahtar khóa ключ токен секрет κλειδί מפתח مفتاح
        कुंजी 密钥 秘钥 金鑰 令牌 キー トークン シークレット 키 토큰""",
)
LOGIN = _word_pattern(
    whole="""
        user admin root sa cred creds account acct auth ssh rdp vpn ftp sftp smtp wi_fi ssid utente
        conta compte konto cuenta""",
    anywhere="""
        log(?:ged|ging|s)?_(?:in|on) sign(?:ed|ing|s)?_in get_in_with
        user_(?:name|add) credential authenticat benutzer anmeld zugang einlogg
        gebruiker inlog utilisateur identifiant connexion usu[aá]rio credencia
        acceso acesso użytkownik kullanıcı логин пользовател 账号 帐号 帳號 账户 用户 登录 ユーザー
        ログイン アカウント 계정 아이디 로그인""",
)
