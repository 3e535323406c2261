"""The checks on a quote's own words: how it reads once published, and whether it should be held back."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import ip_address

from cursor_chat_history.store.marks import MARK
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.redaction.values import is_password_shaped, is_strong_password
from cursor_chat_history.store.words import printable

_PATH_CHARACTER = r"""[^\s`'"<>()\[\]{},;]"""
_HOME_PATH = lazy_regex(
    rf"""(?:(?<![\w./~-])(?:file://)?(?:[A-Za-z]:|/mnt/\w|/var)?[\\/]+(?:(?:home|Users)[\\/]+[^\\/\s`'"]+|root\b)
    |(?<![\w/])(?:~|\$HOME)(?=[\\/]))(?P<rest>{_PATH_CHARACTER}*)""",
    re.VERBOSE,
)
# A route of a web site begins with a slash too, so a path is known by where it starts or by what it names.
_OTHER_PATH = lazy_regex(
    rf"""(?<![\w./~:*@$)}}\]>-])(?:
        /(?:Volumes|mnt|srv|opt|var|etc|tmp|nfs|scratch)/[\w.]
      | /(?:media|private|data|net|export|work|workspaces?)/[\w.-]+/
      | /{_PATH_CHARACTER}+\.(?:xlsx?|docx?|pptx?|pdf|csv|numbers|pages|key|sql|bak)\b
      | [A-Za-z]:[\\/]+\w | \\\\[\w.-]+\\\w | ~\w+/\w | (?:file|smb|afp|nfs|s3|gs)://)
    | (?<![\w./])\.\./[\w./-]+\.\w{{1,4}}\b
    | %(?:USERPROFILE|APPDATA)% | -(?:Users|home)-\w+-""",
    re.VERBOSE,
)
_PATH_ABOVE = lazy_regex(r"(?<![\w./])\.\./[\w-]+")
_TOP_FOLDER = lazy_regex(r"(?<![\w./~:*@$)}\]>-])(/(?!usr/|dev/|s?bin/|proc/|sys/|lib/)[\w-]+/[\w-]+)")

_EMAIL = lazy_regex(r"(?<!\bgit)(?<=\w)@(?!\dx\.)[\w-]+\.[A-Za-z]{2}")
_LOGIN = lazy_regex(
    r"""(?<!/)\b(?:pass(?:word|phrase|code)|passwd|(?-i:PIN)|cvv)\b.{0,30}?
        (?:[=:"'“`]|\b(?:to|is|was|as)[ ](?!(?:the|an?|not|never|only|\w+ed|\w+ing)\b))
    | \b(?:log(?:ged)?|sign(?:ed)?)[ -]?(?:in|on)\b.{0,25}?\b(?:with|as|using|is)[ ]\S+[ ]?[/:][ ]?\S
    | \b(?:log|sign)[ ]in[ ]as[ ](?!(?:an?|the|another|any)\b)\w
    | \b(?:creds|credentials|login)(?:[ ](?:are|is)|:)[ ]\S+[ ]?[/:][ ]?\S
    | \b(?:user[ ]?name|login)(?:[ ]is|:)[ ](?!(?:the|an?|not|now|\w+ed|\w+ing)\b)[`'"]?\w
    | \b(?:ssh|scp|sftp|rsync|mosh)[ ](?:-\w[ ]?\S*[ ])*(?!git@)[\w.-]+@[\w.-]+
    | \b(?:user(?:[ ]?name)?|login|account)[ ]\S+,?[ ](?:(?:and|with)[ ])?(?:the[ ])?
        (?:pass(?:word)?|pwd?)[ ]\S
    | \b(?:admin|root)[ ]?[/:][ ]?(?:admin|root|password|secret|changeme)\b
    | \w://[^\s/@:]+:[^\s/@]+@""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMES_A_CREDENTIAL = lazy_regex(
    r"\b(?:pass(?:word|phrase|code|wd)?|pwd?|creds|credentials?|log[ -]?in|key|token|secret|otp)\b",
    re.IGNORECASE,
)
_NEAR_CHARACTERS = 40
_POSSIBLE_SECRET = lazy_regex(r"[A-Za-z0-9!@#$%^&*+=]{8,}")
# Redaction takes these for hashes, but many keys look the same. Git's are of 40 or 64 digits.
_LONG_HEX = lazy_regex(r"\b(?:[0-9a-f]{24,39}|[0-9a-f]{41,63}|[0-9a-f]{65,}|0x[0-9a-f]{64})\b", re.IGNORECASE)

_INTERNAL_HOST = lazy_regex(
    r"""(?<![\w.-])(?!(?:threading|settings|config|env|self|this|storage)\.\w+\b(?!\.\w))
        [a-z0-9][\w-]*(?:\.[\w-]+)*\.
        (?:internal|intranet|intra|corp|lan|local|localdomain|svc|consul|home\.arpa)(?![\w(-]|\.\w)
    | (?<![\w-])(?:corp|internal|intranet|intra|int|vpn|staging|stage|prod)(?:\.[\w-]+)+\.
        (?:com|net|org|io|dev|co|cloud|app|[a-z]{2}(?=[/:]))\b
    | \b(?:https?|ssh|postgres(?:ql)?|mysql|redis|mongodb|amqp)://(?:[^\s/@]+@)?(?!localhost\b|host\b)
        [a-z][\w-]*(?![\w-]|\.\w)
    | \b(?:jira|jenkins|confluence|wiki|grafana|kibana|vault|gitlab|git|artifactory|nexus|sso|bastion|db\d*)
        \.[\w-]+\.(?:com|net|org|io|dev|co|cloud)\b
    | \w\.(?:atlassian\.net|slack\.com|sharepoint\.com|okta\.com|ts\.net|ngrok[\w-]*\.\w+)\b
    | \w\.(?:rds|cache|elb)\.amazonaws\.com
    | \b(?:(?:docs|drive)\.google\.com|notion\.so|linear\.app)/\w""",
    re.IGNORECASE | re.VERBOSE,
)
_IP_ADDRESS = lazy_regex(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)|(?<![\w:])[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}"
)

_VERSION = lazy_regex(r"version\W{1,4}[\d.]+", re.IGNORECASE)

_PERSONAL_NUMBER = lazy_regex(
    r"""(?<![\w.:/#-])(?:
        \+\d(?:[ .()-]{0,2}\d){7,14}                           # a phone number with its country
      | \(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}                       # a North American one
      | \(?0\d{1,4}\)?(?:[ ./-]?\d){6,10}                      # one that begins with a trunk's 0
      | \d{3}[ -]\d{2}[ -]\d{4} | \d{3}\.\d{3}\.\d{3}-\d{2}    # a social security or a tax number
      | \d{6,8}-\d{4,7} | \d{4}[ -]\d{4}[ -]\d{4}              # a date of birth and more, or Aadhaar
      | \d(?:[ -]?\d){13,18} | \d{17}X                         # a card, or a long identity number
      | [A-Z]{2}\d{2}(?:[ ]?[A-Z0-9]{4}){3,7}(?:[ ]?\d{1,3})?  # an IBAN
      | [A-Z]{2}[ ]?\d{2}[ ]?\d{2}[ ]?\d{2}[ ]?[A-D]           # a British insurance number
    )(?![\w:]|[.-]\d)
    | (?i:\b(?:phone|tel|mobile|cell|fax|call|text|whatsapp|ssn|passport|licen[cs]e|nhs|dni)\b
        |\b(?:national|tax)[ ]id\b|电话|手机|身份证|電話)
        [^\d\n]{0,25}\d(?:[ .-]?\d){6}""",
    re.VERBOSE,
)
_DATE = lazy_regex(r"\b(?:19|20)\d\d-\d\d-\d\d|\b[0-3]\d[./-][0-3]\d[./-](?:19|20)\d\d\b")
_SWEARING = lazy_regex(
    r"""\b(?:\w*f+u+c+k+\w*|f[*#@_-]+\w{0,2}k\w*|f\*{2,}\w*|fck\w*|effing|wtf|stfu|ffs|omfg
      | (?:bull|horse|dog|dip|bat)?sh[i*!]t(?:s|ty|tier|tiest|e|show|load|storm|head)?|crap(?:py)?
      | (?:god)?damn(?:ed|it)?|dammit|(?:dumb|jack|half-)?ass(?:ed|holes?)?|arse(?:holes?)?|bastards?|bitch\w*
      | cunts?|dick(?:head)s?|piss(?:ed|es|ing)?|bollocks|wank\w+|twats?|retard(?:ed|s)?|idiot\w*|moron\w*
      | the[ ]hell|merde|putain|mierda|joder|schei(?:ß|ss)\w*|cazzo|porra|caralho|kurwa|бля\w*|сука)\b
    | 他妈的|傻逼|卧槽|くそ|씨발""",
    re.IGNORECASE | re.VERBOSE,
)


def as_published(quote: str, project_folders: Iterable[str]) -> str:
    """Give a quote with the project's folder as `.`, and each path in a home cut to its last part."""
    return _HOME_PATH.sub(_shortened_home_path, _relative_to_project(quote, project_folders))


def concern_in(quote: str, project_folders: Iterable[str]) -> str | None:
    """Name the first thing in a quote that is a cause to hold it back. None if it has none."""
    folders = list(project_folders)
    text = _relative_to_project(quote, folders)
    tests: dict[str, Callable[[str], object]] = {
        "a login or a secret": _has_login,
        "an e-mail address": _EMAIL.search,
        "an internal host or address": _has_internal_address,
        "a phone, card or identity number": lambda text: _PERSONAL_NUMBER.search(_DATE.sub("date", text)),
        "a path outside the project": lambda text: _has_outside_path(text, folders),
        "swearing": _SWEARING.search,
    }
    return next((concern for concern, is_found in tests.items() if is_found(text)), None)


def _has_login(text: str) -> bool:
    """Tell whether the text has a login, a secret or what may be part of one."""
    # The text around a secret that was taken out is often the rest of the login.
    if MARK[:-1] in text or redact(text) != text or _LOGIN.search(text):
        return True
    if _LONG_HEX.search(text):
        return True
    for name in _NAMES_A_CREDENTIAL.finditer(text):
        around = text[max(0, name.start() - _NEAR_CHARACTERS) : name.end() + _NEAR_CHARACTERS]
        if any(
            is_password_shaped(word) and is_strong_password(word) for word in _POSSIBLE_SECRET.findall(around)
        ):
            return True
    return False


def _has_internal_address(text: str) -> bool:
    for found in _IP_ADDRESS.findall(_VERSION.sub("version", text)):
        with suppress(ValueError):
            address = ip_address(found)
            if not (address.is_loopback or address.is_unspecified or found.startswith("255.")):
                return True
    return bool(_INTERNAL_HOST.search(text))


def _has_outside_path(text: str, project_folders: list[str]) -> bool:
    """Tell whether the text names a file or a folder outside the project."""
    if _HOME_PATH.search(text) or _OTHER_PATH.search(text):
        return True
    # Anything else may be a route or an import, unless this machine has it.
    beside = [os.path.join(folder, path) for path in _PATH_ABOVE.findall(text) for folder in project_folders]
    return any(map(os.path.exists, [*beside, *_TOP_FOLDER.findall(text)]))


def _relative_to_project(quote: str, project_folders: Iterable[str]) -> str:
    """Write the project's folders as `.`, and the user's home as `~`."""
    text = printable(quote)
    if "/" not in text and "\\" not in text:
        return text
    for folder in sorted(filter(None, project_folders), key=len, reverse=True):
        text = _with_folder_as(text, folder, ".")
    return _with_folder_as(text, os.path.expanduser("~").replace("\\", "/"), "~")


def _with_folder_as(text: str, folder: str, name: str) -> str:
    """Replace a folder with a name, whichever slashes and case it is written with."""
    if not folder.strip("/"):
        return text
    spellings = r"[\\/]+".join(map(re.escape, folder.split("/")))
    return re.sub(rf"(?<![\w.]){spellings}(?![\w-]|\.\w)", name, text, flags=re.IGNORECASE)


def _shortened_home_path(path: re.Match[str]) -> str:
    last = re.split(r"[\\/]", path["rest"].rstrip("\\/"))[-1]
    return f"…/{last}" if last else "~"
