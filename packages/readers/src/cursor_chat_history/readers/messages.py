"""What is done to messages, whichever agent they came from.

A reader calls these to make prompts, count tokens and merge subagents. `complete` then finishes its
transcript.
"""

import heapq
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from typing import TypeAlias

from cursor_chat_history.readers.formats.files import absolute_path
from cursor_chat_history.readers.handoffs import drop_handoffs
from cursor_chat_history.readers.shell.commits import Conflict
from cursor_chat_history.readers.shell.effects import note_effects, paths_named
from cursor_chat_history.store import Message, Role, Tokens, Touch, Transcript
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS

TopOf: TypeAlias = Callable[[str], str | None]
"""Gives the top folder of the checkout that holds a path."""

_LONGEST_RECALL_NOTE = 1500  # an agent may have escaped it
_RECALL_NOTE = re.compile(
    r"(?:<(?P<tag>hook_context|system[-_]reminder)>[^<\[]{0,100})?"
    rf"{re.escape(RECALL_OPENS)}.{{0,{_LONGEST_RECALL_NOTE}}}?{re.escape(RECALL_CLOSES)}"
    r"(?(tag)\s*</(?P=tag)>)",
    re.DOTALL,
)

# What a subagent's report says of files.
_CHANGE_WORDS = re.compile(
    r"\b(?:added|changed|created|deleted|edited|fixed|implemented|modified|removed|renamed|updated|wrote)\b",
    re.IGNORECASE,
)
_PATH_PART = r"(?:[\w.@+$~%-]|\[[\w.]{1,40}+\](?!\()|\(\w{1,40}+\)(?=/)){1,100}+"
_FILE_NAME = re.compile(rf"(?<![\w/.:+$~%-])(/?(?:{_PATH_PART}/){{0,20}}+{_PATH_PART})")
_QUOTED = re.compile(r'[`"]([^`"\n]{1,400}+)[`"]')
_PATH_WITH_SPACES = re.compile(r"[^\s/]*+/[^\s]*+(?: [^\s/.-][^\s]*+){1,8}+")
_ENDS_BEFORE_SPACE = re.compile(r"\.\w{1,8}+[,:]? ")
_EXTENSION = re.compile(r"[\w\]]\.[a-z]\w*\.?$")
_OUR_NAMES = ("cursor-chat-history", "get_file_context", "search_conversations", "conversationId")

_NO_TIME = datetime.min.replace(tzinfo=UTC)

# The tags that programs wrap around a prompt.
_MACHINERY = "system|environment|runtime|harness|host|hook|ide|editor|workspace|session|agent|teammate|peer"
_KINDS_OF_TEXT = "instructions?|context|message|info|details|metadata|guidance"
_SENT_ONLY_BY_PROGRAMS = "reminder|notification|notice|preamble"
_WRAPPER_NAME = (
    rf"(?:[a-z]++[-_]){{0,3}}(?:(?:{_MACHINERY})[-_](?:{_KINDS_OF_TEXT})|{_SENT_ONLY_BY_PROGRAMS})"
)
_WRAPPER_OPENING = re.compile(rf"\s*+<({_WRAPPER_NAME})(?:\s[^<>]{{0,1000}}+)?>", re.IGNORECASE)
_WRAPPER_CLOSING = re.compile(rf"</({_WRAPPER_NAME})>", re.IGNORECASE)

IMAGE = "[image]"
"""The text of a prompt that is only an image."""

# Commands that look after the session. Any other, such as `/review the cart`, asks for work.
_HOUSEKEEPING = re.compile(
    r"/(?:auth|chat|clear|compact|compress|context|exit|fork|help|login|logout|mcp|memory|model|new|quit"
    r"|resume|rewind|settings|smol|stats|summarize|theme|tools|undo|usage)(?:\s|$)"
)

_MOST_TOKENS = 10**10  # a larger count is damage, and its sums would not fit in SQLite


def prompt(
    text: str, time: datetime | None = None, *, is_typed: bool = True, touches: Sequence[Touch] = ()
) -> Message:
    """Make a `user` message, or a `notice` of a housekeeping command or of text that nobody typed."""
    role: Role = "user" if is_typed and not _HOUSEKEEPING.match(text) else "notice"
    return Message(role, text, time, touches=touches)


def mark_subagent_prompts(messages: Iterable[Message]) -> None:
    """Make notices of the prompts of a subagent whose parent is gone, since the parent wrote them."""
    for message in messages:
        if message.role == "user" and not message.tool:
            message.role = "notice"


def note_tokens(messages: Iterable[Message], tokens: Tokens) -> None:
    """Add the tokens of a model's call to the first message that it produced.

    The last would change while the call is still being written.
    """
    counts = (tokens.input, tokens.output, tokens.cached)
    first = next((message for message in messages if message.role != "user"), None)
    if first is None or not 0 < max(counts) < _MOST_TOKENS:
        return
    earlier = first.tokens or Tokens()
    first.tokens = Tokens(
        earlier.input + max(tokens.input, 0),
        earlier.output + max(tokens.output, 0),
        earlier.cached + max(tokens.cached, 0),
    )


def with_subagents(own: list[Message], subagents: Mapping[str, Sequence[Message]]) -> list[Message]:
    """Interleave subagents' messages with the parent's by time, keeping each thread's order.

    A subagent's work counts for its parent. One with no times comes last.
    """
    if not subagents:
        return own
    end = max((message.time for message in own if message.time), default=_NO_TIME)
    threads = [_with_sort_times(own, _NO_TIME)]
    for name, messages in sorted(subagents.items()):
        for message in messages:
            message.subagent = message.subagent or name
            if message.role == "user" and not message.tool:  # the parent agent wrote this, not a person
                message.role = "notice"
        start = next((message.time for message in messages if message.time), end)
        threads.append(_with_sort_times(messages, start))
    return [message for _, message in heapq.merge(*threads, key=itemgetter(0))]


def _with_sort_times(messages: Sequence[Message], start: datetime) -> Iterator[tuple[datetime, Message]]:
    """Pair each message with the latest time so far, since merging needs times that never go back."""
    latest = start
    for message in messages:
        if message.time:
            latest = max(latest, message.time)
        yield latest, message


def descendants(ids: Collection[str], parents: Mapping[str, str]) -> dict[str, list[str]]:
    """Each conversation that has no parent among `ids`, with its subagents at any depth."""
    families: dict[str, list[str]] = {}
    for member in ids:
        root = _root_of(member, ids, parents)
        family = families.setdefault(root, [])
        if member != root:
            family.append(member)
    return families


def _root_of(member: str, ids: Collection[str], parents: Mapping[str, str]) -> str:
    chain = [member]
    while True:
        parent = parents.get(chain[-1], "")
        if parent in chain:  # damaged data can form a ring, whose members must agree on one root
            return min(chain[chain.index(parent) :])
        if parent not in ids:
            return chain[-1]
        chain.append(parent)


def complete(transcript: Transcript, top_of: TopOf, *, had_subagents: bool = False) -> bool:
    """Unwrap the prompts, and fill in the workspace, the paths visited and what commands and reports show.

    `had_subagents` tells of the messages that come before a transcript that is only a conversation's end.
    Returns whether a later reading may begin at one of its prompts.
    """
    _drop_recall_notes(transcript)
    for message in transcript.messages:
        drop_handoffs(message)
    transcript.workspace = transcript.workspace or _folder_worked_in(transcript, top_of)
    has_subagents = had_subagents or any(message.subagent for message in transcript.messages)
    visited = set(transcript.other_projects)
    conflict = Conflict()
    for message in transcript.messages:
        conflict.note_message(message)
        if message.cwd:
            visited.add(message.cwd)
        if message.role == "user":
            _unwrap_prompt(message)
        elif message.tool_kind == "shell":
            message.named_paths = list(
                dict.fromkeys(paths_named(message.text, message.cwd or transcript.workspace))
            )
            note_effects(message, transcript.workspace, conflict)
        elif message.tool_kind == "delegate" and not has_subagents and not message.failed:
            message.touches = reported_files(message.output, transcript.workspace)
        visited.update(message.named_paths)
    transcript.other_projects = list(visited)
    for message in transcript.inherited:
        if message.tool_kind == "shell":
            message.named_paths = list(paths_named(message.text, message.cwd or transcript.workspace))
    return conflict.allows_resuming


def _folder_worked_in(transcript: Transcript, top_of: TopOf) -> str | None:
    """The checkout that holds most of its files, or else the folder that they share."""
    paths = [edit.path for message in transcript.messages for edit in message.edits]
    if not paths:
        paths = [touch.path for message in transcript.messages for touch in message.touches]
    if not paths:
        return None
    tops = Counter(filter(None, map(top_of, paths)))
    if tops:
        return max(sorted(tops), key=lambda top: tops[top])
    shared = posixpath.dirname(posixpath.commonprefix(paths))
    return shared if shared.count("/") > 1 else None  # `/home` is nobody's project


def _drop_recall_notes(transcript: Transcript) -> None:
    """Remove what our recall hook told the agent, which some record as part of a result or a prompt.

    The notes are other conversations' words, and would outlive a `forget` here.
    """
    emptied = set()
    for message in transcript.messages:
        if RECALL_OPENS in message.output:
            message.output = _RECALL_NOTE.sub("", message.output).strip()
        if message.role != "tool" and RECALL_OPENS in message.text:
            message.text = _RECALL_NOTE.sub("", message.text).strip()
            if not message.text:
                emptied.add(id(message))
    if emptied:
        transcript.messages = [message for message in transcript.messages if id(message) not in emptied]


def _unwrap_prompt(message: Message) -> None:
    """Leave only the person's words in a prompt. One with none of them becomes a notice."""
    words = persons_words(message.text)
    if words:
        message.text = words
    elif message.text:
        message.role = "notice"


def persons_words(prompt: str) -> str:
    """Cut a program's blocks off both ends of a prompt. A prompt that has none is left exactly as it is.

    Programs that drive an agent put tagged blocks of their own around what the person typed. People write
    tags too, such as `<context>` or `<error_log>`. So a block is a program's only if it stands at either end
    of the prompt and its name says so: it names a part of the machinery and a kind of text, as
    `<system_instruction>` and `<teammate-message>` do, or a kind of text that only programs send.
    """
    start = _end_of_preamble(prompt)
    end = _start_of_postscript(prompt, start)
    if start == 0 and end == len(prompt):
        return prompt
    return prompt[start:end].strip()


def _end_of_preamble(prompt: str) -> int:
    position = 0
    while True:
        opening = _WRAPPER_OPENING.match(prompt, position)
        if not opening:
            return position
        closing = f"</{opening[1]}>"
        closed_at = prompt.find(closing, opening.end())
        if closed_at < 0:
            return position
        position = closed_at + len(closing)


def _start_of_postscript(prompt: str, start: int) -> int:
    """Find where the closing blocks begin. Each starts a line, unlike one that a sentence quotes."""
    position = len(prompt)
    while True:
        closed_at = prompt.rfind("</", start, position)
        closing = _WRAPPER_CLOSING.match(prompt, max(closed_at, start), position)
        if not closing or prompt[closing.end() : position].strip():
            return position
        opened_at = prompt.rfind(f"\n<{closing[1]}>", start, closed_at)
        if opened_at < 0:
            return position
        position = opened_at


def reported_files(report: str, workspace: str | None) -> list[Touch]:
    """List the files that a subagent says it changed, for when its own transcript is not there to show it."""
    if any(name in report for name in _OUR_NAMES):
        return []  # it is passing on one of our answers, which is no sign of work
    names = []
    for line in _lines_about_changes(report):
        names += [name.rstrip(".") for name in _file_names_in(line, workspace) if _EXTENSION.search(name)]
    paths = (absolute_path(name, workspace) for name in dict.fromkeys(names))
    return [Touch(path, "reported") for path in paths if path]


def _file_names_in(line: str, workspace: str | None) -> list[str]:
    """List what may be paths. Spaces count only between quotes, or in the workspace's own path."""
    if workspace and workspace != "/":
        if not workspace.startswith("/"):  # on Windows
            line = line.replace("\\", "/").replace(workspace[0].upper() + workspace[1:], workspace)
        line = re.sub(rf"(?<![\w/]){re.escape(workspace)}/", "./", line)
    names = []
    for quoted in _QUOTED.findall(line):
        if _PATH_WITH_SPACES.fullmatch(quoted) and not _ENDS_BEFORE_SPACE.search(quoted):
            names.append(quoted)
            line = line.replace(quoted, "")
    return names + _FILE_NAME.findall(line)


def _lines_about_changes(report: str) -> Iterator[str]:
    """Each line with a word such as "changed", and the list or table below it."""
    is_about_changes = False
    for line in report.splitlines():
        if _CHANGE_WORDS.search(line):
            is_about_changes = True
        elif not _continues_list(line):
            is_about_changes = False
        if is_about_changes:
            yield line


def _continues_list(line: str) -> bool:
    text = line.lstrip()
    return not text or text[0] in "-*|123456789"
