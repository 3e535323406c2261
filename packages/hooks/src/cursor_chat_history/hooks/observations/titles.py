"""One line that says what a turn did. It gets committed, so it never holds a prompt, secret or home path."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from cursor_chat_history.hooks.observations.turns import Turn
from cursor_chat_history.hooks.observations.verbs import DONE, PAST_OF
from cursor_chat_history.store.text.code_blocks import prose_of
from cursor_chat_history.store.text.redaction import MARK, PRIVATE_MARK
from cursor_chat_history.store.text.words import STOP_WORDS

MAX_LENGTH = 80
CONVENTIONAL_PREFIX = re.compile(r"(\w+)(?:\([^()]*\))?!?: +")

_SENTENCE_BREAK = re.compile(r"\n|[.!?](?:\*\*)? +")
_MARKUP = re.compile(r"\*\*|`|^[\s#>*•✅✓-]*(?:\d+\. )?|\]\([^()\s]*\)|\[(?=[^\[\]]{1,100}\]\()")
_FULL_PATH = re.compile(
    r"""(?<![\w.:/])(?:~|[A-Za-z]:|file://|(?=/(?:home|Users|root|tmp|var|private|mnt|srv|opt|work\w*)/))[\\/][^\s,;)"']*"""
)
_PERSONAL = re.compile(r"\w@[\w-]+\.\w|://|[\\/](?:home|Users)[\\/]")
_FILLER = re.compile(
    r"(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure"
    r"|fixed|now|also|next|first|then|finally)\b[ ,:!—–-]*+(?=\S)",
    re.I,
)
_I_HAVE = re.compile(r"(?:I|We)(?:['’]ve| have)? (?:(?:also|now|successfully|just) )*", re.I)
_I_WILL = re.compile(
    r"(?:let me|let['’]s|I['’]ll|I will|I need to|I should) (?:(?:also|now|just|first) )*", re.I
)
_STATES_RESULT = re.compile(r"(?:\S+ ){1,8}(?:now |no longer )")
_CHECKS_ONLY = re.compile(
    r"\b(?:tests?|lint\w*|build|checks?|ci|everything|all)\b.{0,20}\b(?:pass|succeed|clean|green|work)", re.I
)
_VAGUE = frozenset(
    {
        "issue",
        "issues",
        "it",
        "them",
        "everything",
        "both",
        "changes",
        "change",
        "fix",
        "fixes",
        "file",
        "files",
    }
    | {
        "following",
        "two",
        "three",
        "four",
        "things",
        "code",
        "done",
        "problem",
        "bug",
        "successfully",
        "made",
    }
)
_CLAUSE_BREAK = re.compile(r" [—–-] |[;,:] | \(| (?:so|which|because|instead|while|by|and|with|that|when) ")
_DEFINITION = re.compile(
    r"^\s*(?:export |pub |async |default )*(?:def|class|function|func|fn|interface|struct) (\w{3,})", re.M
)
_READ_CHARACTERS = 1500


def title_of(turn: Turn, conversation_title: str | None) -> str:
    prompt = _plain(turn.prompt[:_READ_CHARACTERS])
    for candidate in _candidates(turn, conversation_title):
        title = _fitted(_FULL_PATH.sub(lambda path: _last_part(path[0]), candidate))
        if _says_something(title) and _is_safe(title, prompt):
            return (
                title[0].upper() + title[1:]
                if title.split()[0].isalpha() and title.split()[0].islower()
                else title
            )
    return _fitted(_from_shape(turn))


def _candidates(turn: Turn, conversation_title: str | None) -> Iterator[str]:
    """Best first."""
    for subject in turn.commit_subjects:
        subject = subject[prefix.end() :] if (prefix := CONVENTIONAL_PREFIX.match(subject)) else subject
        yield _in_the_past(subject) or subject
    if turn.modified:
        closing = list(_sentences(turn.closing_words))
        yield from filter(None, map(_report_of_work, closing))
        for reply in turn.replies:
            yield from filter(None, map(_stated_intent, _sentences(reply)))
    if conversation_title and turn.opens_conversation:
        yield (_in_the_past(conversation_title) if turn.modified else None) or conversation_title


def _sentences(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_BREAK.split(prose_of(text[:_READ_CHARACTERS])):
        if len(sentence) > 10 and not sentence.startswith("|"):
            yield _MARKUP.sub("", sentence).strip()


def _report_of_work(sentence: str) -> str | None:
    """ "I've added a limit" or "The cart now rounds totals"."""
    for text in (sentence, sentence[filler.end() :] if (filler := _FILLER.match(sentence)) else ""):
        verb, _, rest = (text[said.end() :] if (said := _I_HAVE.match(text)) else text).partition(" ")
        if verb.lower() in DONE and rest[:1] not in "—–-":
            return f"{DONE[verb.lower()]} {rest}"
    text = text or sentence
    return (
        text
        if _STATES_RESULT.match(text)
        and not _CHECKS_ONLY.search(text)
        and not text.startswith(("You", "It ", "This ", "They ", "I "))
        else None
    )


def _stated_intent(sentence: str) -> str | None:
    """ "Now let me add a limit", which the turn's edits then carried out."""
    filler = _FILLER.match(sentence)
    text = sentence[filler.end() :] if filler else sentence
    said = _I_WILL.match(text)
    if not (filler or said) or text[said.end() if said else 0 :].lower().startswith(
        ("check", "make sure", "use ")
    ):
        return None
    return _in_the_past(text[said.end() :] if said else text)


def _in_the_past(order: str) -> str | None:
    verb, _, rest = order.partition(" ")
    if verb.lower() not in PAST_OF:
        return None
    # "add a and remove b" must not become "added a and remove b".
    rest = re.sub(
        r"(?<=\band )(add|remove|fix|update|improve|rename|simplify|move|make|replace)(?= )",
        lambda v: PAST_OF[v[0]],
        rest,
    )
    return f"{PAST_OF[verb.lower()]} {rest}"


def _from_shape(turn: Turn) -> str:
    if not turn.modified:
        return f"Explored {_named(turn.read.values())}"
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
    words = re.findall(r"\w+", title.lower())
    particular = [
        word for word in words[1:] if word not in STOP_WORDS and word not in _VAGUE and not word.isdigit()
    ]
    return bool(particular) or (not title.isascii() and len(title) > 5 and len(words) == 1)


def _is_safe(title: str, prompt: str) -> bool:
    if MARK[:-1] in title or PRIVATE_MARK[:-1] in title or _PERSONAL.search(title):
        return False
    plain = _plain(title)
    _, _, after_verb = plain.partition(" ")
    repeats = plain in prompt or (after_verb.count(" ") >= 5 and after_verb in prompt)
    return not repeats and not (prompt.count(" ") >= 3 and prompt in plain)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _last_part(path: str) -> str:
    """A file's name. A bare home folder would give its owner's."""
    parts = re.split(r"[\\/]+", path.rstrip("/\\."))
    return "~" if len(parts) < 2 or parts[-2] in ("home", "Users") else parts[-1]
