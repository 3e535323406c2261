"""Redaction that goes by the file that a text comes from.

A *secret file*, such as `.env` or a key, has nothing but secrets, and none of its text is kept. A *private
file* has `<private>` passages. An agent's record of an edit or a search shows a few lines, and seldom the
tags around them, so that file is read from disk.
"""

import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cursor_chat_history.store.marks import PRIVATE_MARK, Span
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.redaction.private_tags import TAG_ENDINGS, has_private_passage, spans_in_file
from cursor_chat_history.store.transcript import Edit, Message

LineTest: TypeAlias = Callable[[str], bool]

_ENDINGS = "env|pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate|kubeconfig"
# Amid other text, `config.Env` and `entry.Key` are code.
_SECRET_NAME = rf"""(?:(?i:
    \.env(?:rc)?(?:[._-](?!example|sample|template|dist|defaults|schema|d\.ts)[\w.-]++)?
  | id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*+
  | \.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars|my\.cnf|vault-token)
  | \.?(?:secrets?|credentials)\.(?:json|ya?ml|toml|ini|properties|txt)
  | (?:client_secret|service[_-]?account)[\w.-]*\.json
  | \.aws/credentials | \.kube/config | \.docker/config\.json
) | (?!process\.|import\.)[\w.-]+\.(?:{_ENDINGS}|{_ENDINGS.upper()}) | kubeconfig)"""
_SECRET_PATH = lazy_regex(rf"(?:^|/){_SECRET_NAME}\Z", re.VERBOSE | re.IGNORECASE)
_AS_WORD = rf"""(?<![\w.-]){_SECRET_NAME}(?![^\s"';|&)*])"""
_SECRET_MENTION = lazy_regex(_AS_WORD, re.VERBOSE)
# A program that prints the text of the files which it names.
_PRINTING_COMMAND = lazy_regex(
    r"(?:^|[;&|(]|\b(?:sudo|exec|ssh|xargs)\b[^\n;&|]{0,80}?)[ \t\"']*+"
    r"(?:cat|bat|head|tail|less|more|nl|[ef]?grep|rg|sed|awk|cut|sort|jq|yq|diff|base64|xxd|strings|tee|type"
    r"|Get-Content|git (?:diff|show|log(?=[^\n;&]{0,400}? (?:-p|-u|-L|--patch))))"
    r"(?![^\n;&]{0,400}? --name-(?:only|status))\b([^\n;&]{0,400})",
    re.MULTILINE,
)
_TARGET = rf"""(?:>|\btee[ ](?:-a[ ])?)[ ]?["']?(?:[^\s"';|&]{{0,200}}/)?{_AS_WORD}"""
_WRITES = [
    # A here-document, with the file named before or after the `<<`.
    rf"""^(?=[^\n]{{0,400}}?{_TARGET})[^\n]{{0,400}}?<<-?[ ]?["']?(?P<end>\w++)[^\n]*+\n
        (?P<text>(?s:.*?))(?=\n[ \t]*+(?P=end)\b|\Z)""",
    rf"""\b(?:echo|printf)[ ](?P<text>(?:"[^"]{{0,4000}}+"|'[^']{{0,4000}}+'|[^\n"';&|>]){{1,400}}?)
        [ ]?(?:>|\|[ ]?(?:sudo[ ])?)?{_TARGET}""",
    rf"""\b(?:sed|perl)[ ]-\w*i\S*[ ](?P<text>[^\n]{{1,400}}?)[ ]["']?(?:[^\s"';|&]{{0,200}}/)?{_AS_WORD}""",
]
_WRITING = [lazy_regex(pattern, re.VERBOSE | re.MULTILINE) for pattern in _WRITES]
# What `grep -r` and `git diff` print of a secret file, each by what the output must then have.
_QUOTING = {
    ":": lazy_regex(rf"^(?:[^\s:]{{0,200}}/)?{_SECRET_NAME}:(?P<text>[^\n]++)", re.VERBOSE | re.MULTILINE),
    "+++ ": lazy_regex(
        rf"^\+\+\+[ ](?:\S{{0,200}}/)?{_SECRET_NAME}\r?\n(?P<text>(?:[-+@ \\][^\n]*+\n?)++)",
        re.VERBOSE | re.MULTILINE,
    ),
}

_IN_A_DIFF = r"\+\+\+ (?:b/)?([^\t\n]{1,200})"
_IN_A_SEARCH = r"""((?:[A-Za-z]:)?[^\s:"][^\n:"]{0,200}+):"""
_IN_JSON = r"""(?:[Ff]ile|[Pp]ath)\\?": ?\\?"([^"\\\n]{1,200})"""
_PRINTED_NAME = lazy_regex(f"{_IN_A_DIFF}|{_IN_A_SEARCH}")
# The engine can skip ahead to a line feed, and not to a `^`.
_NAME_ON_A_LINE = lazy_regex(f"\n(?:{_PRINTED_NAME.pattern})")
_NAME_IN_JSON = lazy_regex(_IN_JSON)
_MOST_FILES_PRINTED = 200

_LARGEST_FILE = 8 * 2**20
_TAGS = lazy_regex(r"</?private>", re.IGNORECASE)
_SHORTEST_HIDDEN_LINE = 4
# A line's number, a diff's sign or a hunk's heading.
_BEFORE_A_LINE = lazy_regex(r"(?:@@[^@]*+@@|[ \t]*+\d++[:\t→-]|[-+])?")
_SEARCHES_A_TREE = lazy_regex(r"\b(?:rg|ag|ack|find|git grep|[ef]?grep [^\n|]{0,200}?(?<= )-\w*[rR])")
_LOSES_THE_NAMES = lazy_regex(r" -[a-zA-Z]*[hI]|--no-filename|\b(?:xargs|cut|awk|sed)\b| -exec ")
_NOT_SEARCHED = ("node_modules", "venv", "target", "vendor", "build", "dist", "__pycache__")
_MOST_FILES_SEARCHED = 5000
_EDITS_IN_PLACE = lazy_regex(r"\b(?:g?sed|perl)\b[^\n;&|'\"]{0,80}? (?:-\w*i|--in-place)")
_QUOTED_WORD = lazy_regex(r"""'[^']*+'|"(?:[^"\\]|\\.)*+\"|(?<= )s(\W)\S*\1\S*\1\w*""")
_SHOWN_TO_THE_AGENT = ("read", "open", "attached", "reported")


class _PrivateFile(NamedTuple):
    """A file on disk that has private passages."""

    public: str
    """The file's text, with a mark instead of each passage."""
    private: str
    """The text of its passages."""

    def is_public(self, line: str) -> bool:
        return line.strip() in self.public

    def is_private(self, line: str) -> bool:
        """Tell whether a line, or a piece of one, stands in a passage and nowhere else."""
        return line.strip() in self.private and not self.is_public(line)

    def hidden_in(self, text: str) -> str:
        """Hide the lines of the passages, in a text that may have come from anywhere."""
        lines = {line.strip() for line in self.private.split("\n")}
        for line in sorted(lines, key=len, reverse=True):
            if len(line) >= _SHORTEST_HIDDEN_LINE and not self.is_public(line):
                text = text.replace(line, PRIVATE_MARK)
        return text

    def only_public(self, printed: str) -> str:
        """Hide a line that was printed from this file, unless it is public. It may be old, or a piece."""
        lead = _BEFORE_A_LINE.match(printed)
        start = lead.end() if lead else 0
        if self.is_public(printed) or self.is_public(printed[start:]):
            return printed
        return printed[:start] + PRIVATE_MARK


class _MaskedMessage(NamedTuple):
    """A message's text and output, without what the files on disk show to be private."""

    text: str
    output: str
    saw_private: bool


@dataclass(slots=True)
class PrivateFiles:
    """The private files on disk, by path. It reads each path once, so make one for each sync."""

    known: dict[str, _PrivateFile | None] = field(default_factory=dict)
    by_folder: dict[str, list[_PrivateFile]] = field(default_factory=dict)

    def __getitem__(self, path: str) -> _PrivateFile | None:
        if path not in self.known:
            self.known[path] = _private_file(path)
        return self.known[path]

    def test_for(self, edit: Edit) -> LineTest | None:
        """Give the test that picks the lines to hide among an edit's. None if its file is not private."""
        file = self[edit.path]
        if file is None:
            return None
        if edit.has_whole_file or edit.action == "create":
            return file.is_private
        # A line that has gone from the file since may have stood in a passage.
        return lambda line: not file.is_public(line)

    def mask(self, message: Message, workspace: str | None) -> _MaskedMessage:
        """Hide the lines of private passages in what a tool call acted on and in its output."""
        if not (message.role == "tool" or message.touches or message.edits or message.named_paths):
            return _MaskedMessage(message.text, message.output, False)
        used = [edit.path for edit in (*message.edits, *message.attempted_edits)]
        used += [touch.path for touch in message.touches if touch.kind in _SHOWN_TO_THE_AGENT]
        if message.tool_kind == "other" and message.cwd:
            used.append(message.cwd)  # where a search looked, which may be one file
        named = list(filter(None, (self[path] for path in message.named_paths)))
        text = message.text
        for file in named:
            text = file.hidden_in(text)  # the command may write the passage
        if named and _EDITS_IN_PLACE.search(text):  # what it replaced is no longer there to be recognised
            text = _QUOTED_WORD.sub(lambda word: _unless_a_name(word[0], message.named_paths), text)
        if (
            message.tool_kind == "edit"
            and message.output
            and any(self[path] for path in (message.text, *used))
        ):
            return _MaskedMessage(text, PRIVATE_MARK, True)  # an error quotes the text that was not found
        shown = message.output or message.unkept_output
        hidden = self._mask_output(message, shown, named, workspace) if shown else ""
        saw_private = (text, hidden) != (message.text, shown) or any(self[path] for path in used)
        return _MaskedMessage(text, hidden if message.output else "", saw_private)

    def _mask_output(
        self, message: Message, output: str, named: list[_PrivateFile], workspace: str | None
    ) -> str:
        is_command = message.tool_kind == "shell"
        folders = list(filter(None, dict.fromkeys([message.cwd, workspace])))
        if is_command and "cd " in message.text:
            folders += filter(os.path.isdir, message.named_paths)
        printed = {
            name: file
            for name in files_printed(output)
            for folder in folders
            if (file := self[posixpath.join(folder, name)])
        }
        if printed:
            output = "\n".join(
                lead + (printed[name].only_public(line) if name in printed else line)
                for name, lead, line in _lines_by_file(output)
            )
        elif is_command and _PRINTING_COMMAND.search(message.text):
            for file in named:
                output = "\n".join(map(file.only_public, output.split("\n")))
        searched = []
        if is_command and _SEARCHES_A_TREE.search(message.text) and _LOSES_THE_NAMES.search(message.text):
            searched = self._under(folders[0]) if folders else []
        for file in (*named, *printed.values(), *searched):
            output = file.hidden_in(output)
        return output

    def _under(self, folder: str) -> list[_PrivateFile]:
        if folder not in self.by_folder:
            paths = islice(_files_under(folder), _MOST_FILES_SEARCHED)
            self.by_folder[folder] = list(filter(None, (self[path] for path in paths)))
        return self.by_folder[folder]


@lru_cache(maxsize=1024)  # an agent works on the same files over and over
def is_secret_file(path: str) -> bool:
    """Tell by its name whether a file has nothing but secrets."""
    return bool(_SECRET_PATH.search(path))


def shows_secret_file(command: str) -> bool:
    """Tell whether a shell command prints a secret file."""
    if not _SECRET_MENTION.search(command):
        return False
    return any(
        _SECRET_MENTION.search(shown[1].partition(" >")[0]) for shown in _PRINTING_COMMAND.finditer(command)
    )


def written_spans(command: str) -> Iterator[Span]:
    """Find the text that a shell command writes into a secret file."""
    if _SECRET_MENTION.search(command):
        for pattern in _WRITING:
            for found in pattern.finditer(command):
                yield found.span("text")


def quoted_spans(output: str) -> Iterator[Span]:
    """Find a secret file's lines in the output of a search or a diff."""
    for hint, pattern in _QUOTING.items():
        if hint in output:
            for found in pattern.finditer(output):
                yield found.span("text")


def shows_private_passage(message: Message, stored_text: str) -> bool:
    """Tell whether the agent's own record of a message has a private passage."""
    if message.saw_private or PRIVATE_MARK in stored_text:
        return True
    if message.output and (PRIVATE_MARK in message.output or has_private_passage(message.output)):
        return True
    for edit in message.edits:
        for lines in (edit.before, edit.after or edit.added):
            if has_private_passage("\n".join(lines)):
                return True
    return False


@lru_cache(maxsize=256)  # a sync asks once for the folders that a call saw, and again to mask its output
def files_printed(output: str) -> Sequence[str]:
    """List the files that a search or a diff printed lines of, as it named them. Some may be no file."""
    if output.startswith(("{", '"{')):
        names = _NAME_IN_JSON.findall(output)
    else:
        names = [in_diff or in_search for in_diff, in_search in _NAME_ON_A_LINE.findall(f"\n{output}")]
    likely = (name.strip() for name in names if "." in name or "/" in name)
    return tuple(dict.fromkeys(likely))[:_MOST_FILES_PRINTED]


def _unless_a_name(word: str, named_paths: Sequence[str]) -> str:
    """Hide a quoted word of a command, unless it is empty or names one of its files."""
    inner = word[1:-1]
    is_name = any(path.endswith(inner) and os.path.isfile(path) for path in named_paths)
    return word if not inner or is_name else f"'{PRIVATE_MARK}'"


def _lines_by_file(output: str) -> Iterator[tuple[str, str, str]]:
    """Give each line as the name of its file, what stands before the file's text, and that text."""
    in_diff = ""
    for line in output.split("\n"):
        named = _PRINTED_NAME.match(line)
        if line.startswith("diff "):
            in_diff = ""
        if named and named[1]:
            in_diff = named[1].strip()
            yield "", "", line
        elif in_diff or not named:
            yield in_diff, "", line
        else:
            yield named[2].strip(), named[0], line[named.end() :]


def _files_under(top: str) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_SEARCHED]
        yield from (posixpath.join(folder, name) for name in names)


def _private_file(path: str) -> _PrivateFile | None:
    """Read a file. None if it has no private passage, is too large or cannot be read."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or not 0 < status.st_size <= _LARGEST_FILE:
            return None
        content = Path(path).read_bytes()
    except (OSError, ValueError):
        return None
    if not any(ending.encode() in content for ending in TAG_ENDINGS):
        return None
    text = content.decode("utf-8-sig", errors="replace")
    spans = spans_in_file(text)
    if not spans:
        return None
    public = []
    private = []
    position = 0
    for start, end in spans:
        public += [text[position:start], PRIVATE_MARK]
        private.append(_TAGS.sub("\n", text[start:end]))
        position = end
    return _PrivateFile("".join([*public, text[position:]]), "\n".join(private))
