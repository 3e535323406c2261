"""One line that says what a turn did. It gets committed, so it never holds a prompt, secret or home path."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from cursor_chat_history.hooks.observations import sentences
from cursor_chat_history.hooks.observations.turns import Turn
from cursor_chat_history.hooks.observations.verbs import in_the_past
from cursor_chat_history.store.text.redaction import MARK, PRIVATE_MARK
from cursor_chat_history.store.text.words import STOP_WORDS

MAX_LENGTH = 80
CONVENTIONAL_PREFIX = re.compile(r"(\w+)(?:\([^()]*\))?!?: +")

_FULL_PATH = re.compile(
    r"""(?<![\w.:/])(?:~|[A-Za-z]:|file://|(?=/(?:home|Users|root|tmp|var|private|mnt|srv|opt|work\w*)/))
    [\\/][^\s,;)"']*""",
    re.VERBOSE,
)
_PERSONAL = re.compile(r"\w@[\w-]+\.\w|://|[\\/](?:home|Users)[\\/]")
_VAGUE_WORDS = """
    issue issues problem problems bug bugs fix fixes change changes file files code thing things stuff
    work wip everything both following one two three four five few same full done successfully made
    first now plan tasks feature pattern helper callers parallel relevant actual current existing source
    parts details right update updates place implementation codebase structure key component
    components concrete directly thorough review look already improvements picture summary overview
"""
_VAGUE = STOP_WORDS | frozenset(_VAGUE_WORDS.split())
_CLAUSE_BREAK = re.compile(
    r" [—–-] |[;,:] | \(| (?:so|which|because|instead|while|since|by|and|with|that|when) "
)
_DEFINITION = re.compile(
    r"^[ \t]*+(?:export |pub |async |default )*+(?:def|class|function|func|fn|interface|struct) (\w{3,})",
    re.MULTILINE,
)
_PROMPT_CHARACTERS = 20_000
_REPLIES_READ = 6
_sentences = lru_cache(maxsize=16)(sentences.sentences)


def title_of(turn: Turn, conversation_title: str | None) -> str:
    for candidate in filter(None, _candidates(turn, conversation_title)):
        title = _fitted(_FULL_PATH.sub(lambda path: _last_part(path[0]), candidate))
        if _says_something(title) and _is_safe(title, turn.prompt):
            return title[0].upper() + title[1:] if re.match("[a-z-]+ ", title) else title
    return _fitted(_from_shape(turn))


def _candidates(turn: Turn, conversation_title: str | None) -> Iterator[str | None]:
    """Best first. They are made only as far as needed."""

    def said(
        find: Callable[[str], str | None], replies: Iterable[str], *, listed: bool = True
    ) -> Iterator[str | None]:
        return (find(s) for reply in replies for s, in_list in _sentences(reply) if listed or not in_list)

    closing, replies = [turn.closing_words], turn.replies[:_REPLIES_READ]
    topic = conversation_title if turn.opens_conversation else None
    if not turn.modified:
        yield topic and f"Looked into {topic}" if not in_the_past(topic or "") else None
        yield from map(sentences.task_delegated, turn.delegated_tasks)
        yield from said(sentences.thing_studied, [*closing, *replies])
        yield sentences.headline(turn.closing_words)
        return
    yield from map(_from_subject, turn.commit_subjects)
    yield from said(sentences.report_of_work, closing, listed=False)
    yield _from_subject(turn.later_subject) if turn.fills_later_commit else None
    yield from said(sentences.report_of_work, closing)
    yield from said(sentences.result_of_work, closing)
    yield topic and (in_the_past(topic) or topic)
    yield from said(sentences.intended_work, replies)
    yield _from_subject(turn.later_subject)
    yield from said(sentences.fault_found, [*closing, *replies])


def _from_subject(subject: str) -> str:
    subject = subject[prefix.end() :] if (prefix := CONVENTIONAL_PREFIX.match(subject)) else subject
    return in_the_past(subject) or subject


def _from_shape(turn: Turn) -> str:
    if not turn.modified:
        return f"Read {_named(turn.read.values())}"
    names, actions = _named(turn.modified.values()), {edit.action for edit in turn.edits}
    if not turn.changed_by_commands and actions in ({"create"}, {"delete"}):
        return f"{'Added' if actions == {'create'} else 'Deleted'} {names}"
    before = {name for edit in turn.edits for name in _DEFINITION.findall(edit.removed)}
    for edit in turn.edits:
        if new := [name for name in _DEFINITION.findall(edit.added) if name not in before]:
            return f"Added {_named(new)} to {posixpath.basename(edit.location)}"
    return f"Updated {names}"


def _named(paths: Iterable[str]) -> str:
    names = list(dict.fromkeys(map(posixpath.basename, paths)))
    shown = names[:3] if sum(map(len, names[:3])) < 50 else names[:1]
    parts = [*shown, *([f"{len(names) - len(shown)} more"] if len(names) > len(shown) else [])]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _fitted(text: str) -> str:
    """Cut at the end of a clause if one is near enough, and otherwise at a word."""
    text = " ".join(text.split()).rstrip(".:!, ")
    if len(text) <= MAX_LENGTH:
        return text
    ends = [found.start() for found in _CLAUSE_BREAK.finditer(text, 30, MAX_LENGTH + 8)]
    whole = [end for end in ends if end <= MAX_LENGTH and text.count("(", 0, end) == text.count(")", 0, end)]
    return text[: whole[-1]].rstrip(",") if whole else text[: MAX_LENGTH - 1].rsplit(" ", 1)[0] + "…"


def _says_something(title: str) -> bool:
    """Beyond its verb, it names something."""
    words = re.findall(r"\w+", title.lower().removeprefix("looked "))
    particular = [word for word in words[1:] if word not in _VAGUE and not word.isdigit()]
    return bool(particular) or (len(words) == 1 and len(title) > 5 and not title.isascii())


def _is_safe(title: str, prompt: str) -> bool:
    if MARK[:-1] in title or PRIVATE_MARK[:-1] in title or _PERSONAL.search(title):
        return False
    plain, prompt = _plain(title.removeprefix("Looked into ")), _plain(prompt[:_PROMPT_CHARACTERS])
    _, _, after_verb = plain.partition(" ")
    repeats = (plain in prompt and (plain.count(" ") >= 3 or len(plain) * 2 > len(prompt))) or (
        after_verb.count(" ") >= 5 and after_verb in prompt
    )
    return not repeats and not (prompt.count(" ") >= 3 and prompt in plain)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _last_part(path: str) -> str:
    """A file's name. A bare home folder would give its owner's."""
    parts = re.split(r"[\\/]+", path.rstrip("/\\."))
    return "~" if len(parts) < 2 or parts[-2] in ("home", "Users") else parts[-1]
