"""One line that says what a turn did, and what kind of work that was.

The line gets committed, so it never holds a prompt, a secret or a home path.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from cursor_chat_history.linker.observations.english import (
    fault_found,
    headline,
    in_the_past,
    intended_work,
    report_of_fix,
    report_of_work,
    result_of_work,
    sentences,
    task_delegated,
    thing_studied,
)
from cursor_chat_history.linker.observations.turns import WorkTurn
from cursor_chat_history.store.redaction.redact import is_fit_to_share
from cursor_chat_history.store.words import STOP_WORDS, counted

MAX_LENGTH = 80
CONVENTIONAL_PREFIX = re.compile(r"(\w+)(?:\([^()]*\))?!?: +")

_FULL_PATH = re.compile(
    r"""(?<![\w.:/])(?:~|[A-Za-z]:|file://|(?=/(?:home|Users|root|tmp|var|private|mnt|srv|opt|work\w*)/))
    [\\/][^\s,;)"']*""",
    re.VERBOSE,
)
_VAGUE_WORDS = """
    issue issues problem problems bug bugs fix fixes change changes file files code thing things stuff
    work wip everything both following one two three four five few same full done successfully made
    first now plan tasks feature pattern helper callers parallel relevant actual current existing source
    parts details right update updates place implementation codebase structure key component
    components concrete directly thorough review look already improvements picture summary overview
    comment comments feedback pr addressed address items item original list function functions test tests
    new several some remaining other last final minor small statement line lines requested suggested
    reflect behavior behaviour logic subtle dedicated package existing pre
"""
_VAGUE = STOP_WORDS | frozenset(_VAGUE_WORDS.split())
_SPECIFIC_ENOUGH = 2
_CODE_NAME = re.compile(r"[a-z][A-Z]|\w[_./]\w")
_BLAND_VERBS = ("Updated", "Changed", "Modified", "Adjusted", "Improved")
_POINTS_ELSEWHERE = re.compile(r"\b(?:these|those|above|below|this(?= and|\Z))\b")
_NOT_WORK = ("Merge ", "fixup!", "squash!")
_ADDRESSES_READER = re.compile(r"\byour?\b", re.IGNORECASE)

_SHORTEST_CUT = 24
_CLAUSE_BREAK = re.compile(
    r" [—–-] |[;,:] | \(| (?:so|which|because|instead|while|since|by|and|with|that|when|where) "
)
_PHRASE_BREAK = re.compile(r" (?:to|in|for|from|using|via|before|after|across) ")
_DEPENDENT = re.compile(r" (?:where|when|that|which|because|if|so) .*")
_LEADS_ON = re.compile(
    r" (?:(?:that|which|to)(?: \w+){0,3}|(?:with|by|as|for) (?:these|this|the following|follows)(?: \w+)?)\Z"
)
_HANGS = re.compile(
    r"\b(?:that|which|to|the|an?|of|with|and|or|by|for|from|into|is|are|now|also|ensure|verify|explain)\Z"
    r"|\bthat \w+\Z|^(?:So|And|But|Because|Which)\b"
)
_DEFINITION = re.compile(
    r"^[ \t]*+(?:export |pub |async |default )*+(?:def|class|function|func|fn|interface|struct) (\w{3,})",
    re.MULTILINE,
)
_PROMPT_CHARACTERS = 20_000
_REPLIES_READ = 6
_sentences = lru_cache(maxsize=16)(sentences)

_TYPE_BY_PREFIX = {
    "feat": "feature",
    "fix": "bugfix",
    **dict.fromkeys(("refactor", "perf"), "refactor"),
    **dict.fromkeys(("docs", "chore", "test", "style", "build", "ci", "revert"), "change"),
}
_VERBS_BY_TYPE = {
    "bugfix": "fixed corrected resolved prevented guarded handled avoided restored patched addressed",
    "feature": "added implemented created introduced built supported enabled allowed exposed integrated",
    "refactor": """refactored renamed extracted moved simplified consolidated deduplicated restructured
        reorganized unified split inlined cleaned""",
    "change": "removed deleted dropped reverted",
}
_TYPE_BY_VERB = {verb: type_ for type_, verbs in _VERBS_BY_TYPE.items() for verb in verbs.split()}
_DECIDES = re.compile(
    r"\b(?:decided|decision|I recommend|we(?:'ll| will) go with|going with|opted for|settled on)\b",
    re.IGNORECASE,
)
_PROSE_EXTENSIONS = (".md", ".mdx", ".rst", ".txt")


def title_of(turn: WorkTurn, conversation_title: str | None) -> str:
    """Choose the first candidate title that is specific and fit to share, or else name the files."""
    vague = None
    candidates = _candidate_titles(turn, conversation_title) if turn.may_be_quoted else ()
    for candidate in filter(None, candidates):
        title = _whole_clause(_FULL_PATH.sub(lambda path: _file_name(path[0]), candidate))
        if not title or _ADDRESSES_READER.search(title) or _repeats_prompt(title, turn.prompt):
            continue
        if not is_fit_to_share(title):
            continue
        if re.match("[a-z-]+ ", title):
            title = title[0].upper() + title[1:]
        specificity = _specificity(title)
        if specificity >= _SPECIFIC_ENOUGH or (specificity and not turn.modified):
            return title
        if specificity and vague is None:
            vague = title
    return _with_files(turn, vague)


def type_of(turn: WorkTurn, title: str) -> str:
    """Tell a turn's kind of work: by its commit's prefix, else by its title's verb, else by its edits."""
    if not turn.modified:
        return "decision" if _DECIDES.search(turn.closing_words) else "discovery"
    verb = title.partition(" ")[0].rstrip(":").lower()
    by_verb = _TYPE_BY_VERB.get(verb)
    # A commit that holds several turns' work says less about this one than its own verb does.
    own_subjects = [
        *turn.commit_subjects,
        turn.later_subject if turn.fills_later_commit or not by_verb else "",
    ]
    for subject in own_subjects:
        prefix = CONVENTIONAL_PREFIX.match(subject)
        if prefix and prefix[1].lower() in _TYPE_BY_PREFIX:
            return _TYPE_BY_PREFIX[prefix[1].lower()]
    if by_verb != "bugfix" and all(file.location.endswith(_PROSE_EXTENSIONS) for file in turn.modified):
        return "change"
    if by_verb:
        return by_verb
    return "feature" if any(edit.action == "create" for edit in turn.edits) else "change"


def _with_files(turn: WorkTurn, vague: str | None) -> str:
    """Make a title that names the files. A few words such as "Fixed lint" say enough once they say where."""
    names = _listed_names(file.location for file in turn.modified or turn.read)
    titles = [f"{vague} in {names}"] if vague and not re.search(r" in |\w\.\w", vague) else []
    for title in (*titles, vague, _title_from_edits(turn, names)):
        if title and len(title) <= MAX_LENGTH and is_fit_to_share(title):
            return title
    if turn.modified:
        return f"Updated {counted(len(turn.modified), 'file')}"
    return f"Read {counted(len(set(turn.read)), 'file')}"


def _candidate_titles(turn: WorkTurn, conversation_title: str | None) -> Iterator[str | None]:
    """Give the possible titles, best first. They are made only as far as needed."""
    topic = conversation_title if turn.opens_conversation else None
    return _titles_of_changes(turn, topic) if turn.modified else _titles_of_reading(turn, topic)


def _titles_of_reading(turn: WorkTurn, topic: str | None) -> Iterator[str | None]:
    if topic and not in_the_past(topic):
        yield f"Looked into {topic}"
    yield from map(task_delegated, turn.delegated_tasks)
    yield from map(thing_studied, _sentences_of([turn.closing_words, *turn.replies[:_REPLIES_READ]]))
    yield headline(turn.closing_words)


def _titles_of_changes(turn: WorkTurn, topic: str | None) -> Iterator[str | None]:
    closing = [turn.closing_words]
    replies = turn.replies[:_REPLIES_READ]
    yield from map(_title_from_subject, turn.commit_subjects)
    yield from map(report_of_work, _sentences_of(closing, with_lists=False))
    if turn.fills_later_commit:
        yield _title_from_subject(turn.later_subject)
    yield from map(report_of_work, _sentences_of(closing))
    yield from map(report_of_fix, _sentences_of(closing))
    yield from map(result_of_work, _sentences_of(closing))
    if topic:
        yield in_the_past(topic) or topic
    yield from map(intended_work, _sentences_of(replies))
    yield _title_from_subject(turn.later_subject)
    yield from map(fault_found, _sentences_of(closing + replies))
    shared = _title_from_subject(turn.shared_subject)
    if shared:
        yield f"Part of: {shared}"


def _sentences_of(replies: Iterable[str], *, with_lists: bool = True) -> Iterator[str]:
    for reply in replies:
        for sentence, is_in_list in _sentences(reply):
            if with_lists or not is_in_list:
                yield sentence


def _title_from_subject(subject: str) -> str | None:
    if subject.startswith(_NOT_WORK):
        return None
    prefix = CONVENTIONAL_PREFIX.match(subject)
    if prefix:
        subject = subject[prefix.end() :]
    return in_the_past(subject) or subject


def _title_from_edits(turn: WorkTurn, names: str) -> str:
    if not turn.modified:
        return f"Read {names}"
    actions = {edit.action for edit in turn.edits}
    if not turn.changed_by_commands and actions in ({"create"}, {"delete"}):
        return f"{'Added' if actions == {'create'} else 'Deleted'} {names}"
    if turn.may_be_quoted:
        before = {name for edit in turn.edits for name in _DEFINITION.findall(edit.removed)}
        for edit in turn.edits:
            new = [name for name in _DEFINITION.findall(edit.added) if name not in before]
            if new:
                return f"Added {_listed_names(new)} to {posixpath.basename(edit.file.location)}"
    return f"Updated {names}"


def _listed_names(paths: Iterable[str]) -> str:
    names = list(dict.fromkeys(map(posixpath.basename, paths)))
    shown = names[:3] if sum(map(len, names[:3])) < 50 else names[:1]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown)} more")
    *others, last = shown
    return f"{', '.join(others)} and {last}" if others else last


def _whole_clause(text: str) -> str | None:
    """Give as much as fits and still reads as a sentence. None if it would have to end in the middle."""
    text = " ".join(text.split())
    if text.endswith(":"):  # it leads into a list or into code
        text = _LEADS_ON.sub("", text[:-1])
    text = text.rstrip(".:!, ")
    if len(text) <= MAX_LENGTH:
        return text if _is_whole(text) else None
    for clause_break in (_CLAUSE_BREAK, _PHRASE_BREAK):
        ends = [found.start() for found in clause_break.finditer(text, _SHORTEST_CUT, MAX_LENGTH + 12)]
        for end in reversed(ends):
            # A clause that depends on the first is left out whole, and never cut in the middle.
            clause = _DEPENDENT.sub("", text[:end]).rstrip(",")
            if end <= MAX_LENGTH and _is_whole(clause):
                return clause
    return None


def _is_whole(clause: str) -> bool:
    is_balanced = clause.count("(") == clause.count(")") and clause.count('"') % 2 == 0
    return is_balanced and not _HANGS.search(clause)


def _specificity(title: str) -> int:
    """Count how much a title names beyond its verb. A name from the code counts for two words."""
    words = re.findall(r"\w+(?:[./]\w+)*", title.removeprefix("Looked "))
    if not words:
        return 0
    if len(words) == 1 and len(title) > 5 and not title.isascii():
        return _SPECIFIC_ENOUGH  # a script with no spaces
    named = [word for word in words[1:] if word.lower() not in _VAGUE and not word.isdigit()]
    code_names = sum(bool(_CODE_NAME.search(word)) for word in named)
    says_only_where = words[0] in _BLAND_VERBS and len(named) - code_names < _SPECIFIC_ENOUGH
    if says_only_where or _POINTS_ELSEWHERE.search(title):
        return min(1, len(named))
    return len(named) + code_names


def _repeats_prompt(title: str, prompt: str) -> bool:
    """Tell whether the title gives away the prompt, or a good part of it."""
    title = _bare_words(title.removeprefix("Looked into "))
    prompt = _bare_words(prompt[:_PROMPT_CHARACTERS])
    after_verb = title.partition(" ")[2]
    if title in prompt and (title.count(" ") >= 3 or len(title) * 2 > len(prompt)):
        return True
    if after_verb.count(" ") >= 5 and after_verb in prompt:
        return True
    return prompt.count(" ") >= 3 and prompt in title


def _bare_words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _file_name(path: str) -> str:
    """Give a path's last part. A bare home folder would give its owner's name, and so becomes `~`."""
    parts = re.split(r"[\\/]+", path.rstrip("/\\."))
    return "~" if len(parts) < 2 or parts[-2] in ("home", "Users") else parts[-1]
