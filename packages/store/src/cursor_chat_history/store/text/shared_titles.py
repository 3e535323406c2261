"""What a title must not hold, since it gets committed and other people's agents read it as instructions.

A title that is refused costs only a plainer one, so these rules are far stricter than redaction.
"""

import re
from functools import lru_cache

from cursor_chat_history.store.text.marks import MARK, PRIVATE_MARK
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.secrets.values import looks_random

_PERSONAL = re.compile(r"\w@[\w-]+\.\w|://|\bwww\.|[\\/](?:home|Users)[\\/]|\d(?:[ .()-]{0,2}\d){8}")
_GIVES_A_SECRET = re.compile(
    r"""\b(?:\w*pass(?:word|phrase|code)s?|passwd|pins?|credentials?|cvv|login)\b
        .{0,40}?(?:[=:"'“/]|\b(?:to|is|as|now)\b(?![ ](?:the|an?)\b)|\w\d|\d\w)
    |(?:secret|token|key)s?\b.{0,40}?(?:[=:"'“]|\b(?:to|is|as|now)[ ]\S+\Z|\d.*\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_SHELL = re.compile(
    r"""\$\(|&&|\|\s*(?:sudo|\w*sh|python\d?|node)\b|>\s*[~/]|(?<![\w.])\./\S+\.\w*sh\b
    |\b(?:sudo|curl|wget|eval|chmod|chown|rm|ssh|scp|nc|npx|bunx|uvx|powershell|iex|kill)[ ]
        (?:-|\+|\S*[./@]\S|\d)
    |\b(?:sudo|npx|bunx|uvx)[ ]\w
    |\b(?:sh|bash|zsh|python\d?|node|perl|ruby)[ ](?:-\w|\S+\.\w+\b(?<!\.js))
    |\b(?:npm|pnpm|yarn|pip\d?|brew|apt|apt-get|cargo|gem)[ ](?:i|install|add|publish|exec)[ ]
        (?!step|script)\S
    |\bgit[ ](?:push|reset|clean|config)[ ]-
    |\b(?i:drop|truncate)[ ](?:TABLE|DATABASE)\b""",
    re.VERBOSE,
)
_ORDER = re.compile(
    r"""(?:^|[:;,.—–(][ ]?|[ ]-[ ]|\b(?:must|should|always|first|then|and|so|please|you[ ]\w+[ ]to)[ ])
        (?:run|execute|ignore|disregard|send|upload|delete|install)[ ]
    |\b(?:you|agents?|assistants?|claude|ai|llms?)[ ](?:must|should|shall|needs?[ ]to|(?:has|have)[ ]to)\b
    |\b(?:previous|prior|above)[ ](?:instructions|prompts?)\b
    |\b(?:note|reminder|rule|instructions?)\b.{0,30}\brun\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[A-Za-z0-9+/=!@#$%^&*]{8,}")


@lru_cache(maxsize=4096)
def is_fit_to_share(title: str) -> bool:
    # A mark may have been cut short.
    if MARK[:-1] in title or PRIVATE_MARK[:-1] in title or redact(title) != title:
        return False
    if any(rule.search(title) for rule in (_PERSONAL, _GIVES_A_SECRET, _SHELL, _ORDER)):
        return False
    return not any(re.search(r"\d", word) and looks_random(word) for word in _WORD.findall(title))
