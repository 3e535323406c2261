"""Files that hold nothing but secrets, such as `.env` and keys. None of their text is kept."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cursor_chat_history.store.text.secrets import Span

_NAME = r"""(?:
    \.env(?:rc)?(?:[._-](?!example|sample|template|dist|defaults|schema|d\.ts)[\w.-]++)?
  | (?!process\.|import\.)[\w.-]+\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate|kubeconfig)
  | id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*+
  | \.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars|my\.cnf|vault-token)
  | \.?(?:secrets?|credentials)\.(?:json|ya?ml|toml|ini|properties|txt)
  | (?:client_secret|service[_-]?account)[\w.-]*\.json
  | \.aws/credentials | \.kube/config | \.docker/config\.json | kubeconfig
)"""
_PATH = re.compile(rf"(?:^|/){_NAME}\Z", re.VERBOSE | re.IGNORECASE)
_WORD = rf"""(?<![\w.-]){_NAME}(?![^\s"';|&)*])"""
_MENTION = re.compile(_WORD, re.VERBOSE)
_SHOWS = re.compile(
    r"(?:^|[;&|(]|\b(?:sudo|exec|ssh|xargs)\b[^\n;&|]{0,80}?)[ \t\"']*+"
    r"(?:cat|bat|head|tail|less|more|nl|[ef]?grep|rg|sed|awk|cut|sort|jq|yq|diff|base64|xxd|strings|tee|type"
    r"|Get-Content|git (?:diff|show|log(?=[^\n;&]{0,400}? (?:-p|-u|-L|--patch))))"
    r"(?![^\n;&]{0,400}? --name-(?:only|status))\b([^\n;&]{0,400})",
    re.MULTILINE,
)
_TARGET = rf"""(?:>|\btee[ ](?:-a[ ])?)[ ]?["']?(?:[^\s"';|&]{{0,200}}/)?{_WORD}"""
_WRITES = [
    # A here-document, with the file named before or after the `<<`.
    rf"""^(?=[^\n]{{0,400}}?{_TARGET})[^\n]{{0,400}}?<<-?[ ]?["']?(?P<end>\w++)[^\n]*+\n
        (?P<text>(?s:.*?))(?=\n[ \t]*+(?P=end)\b|\Z)""",
    rf"""\b(?:echo|printf)[ ](?P<text>(?:"[^"]{{0,4000}}+"|'[^']{{0,4000}}+'|[^\n"';&|>]){{1,400}}?)
        [ ]?(?:>|\|[ ]?(?:sudo[ ])?)?{_TARGET}""",
    rf"""\b(?:sed|perl)[ ]-\w*i\S*[ ](?P<text>[^\n]{{1,400}}?)[ ]["']?(?:[^\s"';|&]{{0,200}}/)?{_WORD}""",
]
_WRITING = [re.compile(pattern, re.VERBOSE | re.MULTILINE) for pattern in _WRITES]
# What `grep -r` and `git diff` print of one, each by what the output must then hold.
_QUOTING = {
    ":": re.compile(rf"^(?:[^\s:]{{0,200}}/)?{_NAME}:(?P<text>[^\n]++)", re.VERBOSE | re.MULTILINE),
    "+++ ": re.compile(
        rf"^\+\+\+[ ](?:\S{{0,200}}/)?{_NAME}\r?\n(?P<text>(?:[-+@ \\][^\n]*+\n?)++)",
        re.VERBOSE | re.MULTILINE,
    ),
}


@lru_cache(maxsize=1024)  # an agent works on the same files over and over
def is_secret_file(path: str) -> bool:
    return bool(_PATH.search(path))


def shows_secret_file(command: str) -> bool:
    """Whether a shell command prints one."""
    if not _MENTION.search(command):
        return False
    return any(_MENTION.search(shown[1].partition(" >")[0]) for shown in _SHOWS.finditer(command))


def prints_files(command: str) -> bool:
    """Whether a shell command has a program that prints the text of the files which it names."""
    return bool(_SHOWS.search(command))


def written_spans(command: str) -> Iterator[Span]:
    """The text that a shell command writes into one."""
    if _MENTION.search(command):
        for pattern in _WRITING:
            for found in pattern.finditer(command):
                yield found.span("text")


def quoted_spans(output: str) -> Iterator[Span]:
    """The lines of one in the output of a search or a diff."""
    for sign, pattern in _QUOTING.items():
        if sign in output:
            for found in pattern.finditer(output):
                yield found.span("text")
