"""One line that says what a turn did, and what kind of work that was.

The line gets committed, so it must pass `guards`, and has no home path.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from cursor_chat_history.linker.file_kinds import is_prose
from cursor_chat_history.linker.observations.clauses import MAX_LENGTH, whole_clause, without_details
from cursor_chat_history.linker.observations.definitions import (
    Definition,
    added_definitions,
    comment_on,
    is_stub,
    new_file_comment,
    removed_definitions,
)
from cursor_chat_history.linker.observations.descriptions import describes_code, is_english, is_readable_name
from cursor_chat_history.linker.observations.english import (
    VAGUE_WORDS,
    Sentence,
    actions_in,
    headline,
    in_the_past,
    is_about_process,
    report_of_work,
    sentences,
    task_delegated,
    thing_studied,
)
from cursor_chat_history.linker.observations.evidence import Evidence, without_file_names
from cursor_chat_history.linker.observations.guards import passes_guards
from cursor_chat_history.linker.observations.turns import TurnFile, WorkTurn
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.words import counted

_CONVENTIONAL_PREFIX = lazy_regex(r"\W*+(\w+)(?:\([^()]*\))?!?: +")

_FULL_PATH = lazy_regex(
    r"""(?<![\w.:/])(?:~|[A-Za-z]:|file://|(?=/(?:home|Users|root|tmp|var|private|mnt|srv|opt|work\w*)/))
    [\\/][^\s,;)"']*""",
    re.VERBOSE,
)
_SPECIFIC_ENOUGH = 2
_CODE_NAME = lazy_regex(r"[a-z][A-Z]|\w[_./]\w")
_BARE_VERBS = ("Updated", "Added", "Deleted", "Read")
_POINTS_ELSEWHERE = lazy_regex(
    r"^(?:It|This|That|More)\b|\b(?:these|those|following|above|below|this(?= and|\Z)|ones|too\Z|well\Z)\b"
)
_HAS_VERB = lazy_regex(r"(?:fix\w*|\w+ed)\b", re.IGNORECASE)
_NOT_WORK = ("Merge ", "fixup!", "squash!")
_NOT_A_SUMMARY = lazy_regex(r"\byour?\b| :?= |\bline \d|\.\w+:\d", re.IGNORECASE)
"""It speaks to the reader, or quotes or points at a line of code."""

_TEST = lazy_regex(r"test .+|[Tt]est[_A-Z]\w*")
_FIRST_CAPITAL = lazy_regex(r"^[A-Z](?=[a-z]* )")
_NAMES_DEFINITIONS = lazy_regex(
    r"Added (?:package )?\S+: .+"
    r'|(?:Added|Removed) (?:test (?:suite )?".+"|\S+)(?:(?:,| and) \S+(?: more)?)* (?:to|from) \S+\.\w.*'
)

_LONGEST_CANDIDATE = 500
_REPLIES_READ = 6
_PLAN_TITLE = lazy_regex(
    r"^Implement the following plan:\s+# (?:[\w ]{0,20}Plan: )?(?:(?:Phase|Step) \d+: )?(.+)"
)
"""Claude Code begins a turn so when a plan is accepted. The agent wrote that heading, and not the user."""
_OPENING_SENTENCES = 4
_SMALL_CHANGE = 30
"""In lines. One item of a list can tell of so many."""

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
_DECIDES = lazy_regex(
    r"\b(?:decided|decision|I recommend|we(?:'ll| will) go with|going with|opted for|settled on)\b",
    re.IGNORECASE,
)


class _Candidate(NamedTuple):
    """Words that may make a title."""

    text: str | None
    names_file: bool = False
    """They name one of the folder's files, or stand under its name."""
    is_exact: bool = False
    """They were written to describe these very lines, and no others."""


def title_of(turn: WorkTurn, conversation_title: str | None) -> str:
    """Say what a turn did in one folder: in words that its edits bear out, or else by naming what changed."""
    topic = conversation_title if turn.opens_conversation else None
    if turn.may_be_quoted:
        titles = _titles_of_changes(turn, topic) if turn.modified else _titles_of_reading(turn, topic)
        title = _first_safe(titles, turn)
        if title:
            return title
    return title_naming_files(turn)


def title_of_commit(subject: str) -> str | None:
    """Make a conversation's title of a commit's subject. None if it does not say what the work was."""
    title = whole_clause(_without_prefix(subject))
    if not title or title.startswith(_NOT_WORK) or is_about_process(title):
        return None
    return _capitalised(title) if title.count(" ") >= 2 and _specificity(title) else None


def type_of(turn: WorkTurn, title: str) -> str:
    """Tell a turn's kind of work: by its commit's prefix, else by its title's verb, else by its edits."""
    if not turn.modified:
        return "decision" if _DECIDES.search(turn.closing_words) else "discovery"
    verb = title.partition(" ")[0].rstrip(":").lower()
    by_verb = _TYPE_BY_VERB.get(verb)
    for subject in turn.commit_subjects:
        prefix = _CONVENTIONAL_PREFIX.match(subject)
        if prefix and prefix[1].lower() in _TYPE_BY_PREFIX:
            return _TYPE_BY_PREFIX[prefix[1].lower()]
    if by_verb != "bugfix" and all(is_prose(file.location) for file in turn.modified):
        return "change"
    if by_verb:
        return by_verb
    return "feature" if any(edit.action == "create" for edit in turn.edits) else "change"


def title_naming_files(turn: WorkTurn) -> str:
    """Make the plainest title, which quotes nothing."""
    files = turn.modified or list(dict.fromkeys(turn.read))
    created = {edit.file for edit in turn.edits if edit.action == "create"}
    deleted = {edit.file for edit in turn.edits if edit.action == "delete"}
    verb = "Updated" if turn.modified else "Read"
    if set(files) == deleted:
        verb = "Deleted"
    elif set(files) == created:
        verb = "Added"
    title = f"{verb} {_listed_files(files)}"
    fitting = [title] if len(title) <= MAX_LENGTH else []
    return _first_safe(fitting, turn) or f"{verb} {counted(len(files), 'file')}"


def names_only_files(title: str, file_names: Collection[str]) -> bool:
    """Tell whether a title says no more than which files were changed or read."""
    verb, *words = title.replace(",", "").split()
    fillers = {"and", "more", "file", "files"}
    return verb in _BARE_VERBS and all(
        word in file_names or word in fillers or word.isdigit() for word in words
    )


def names_only_definitions(title: str) -> bool:
    """Tell whether a title says no more than which code was added or removed."""
    return bool(_NAMES_DEFINITIONS.fullmatch(title))


def _first_safe(titles: Iterable[str], turn: WorkTurn) -> str | None:
    """Pick the first title that passes the guards. Every title of a turn comes through here."""
    prompts = [_PLAN_TITLE.sub("", prompt, count=1) for prompt in (turn.prompt, *turn.earlier_prompts)]
    return next((title for title in titles if passes_guards(title, prompts)), None)


def _listed_files(files: Iterable[TurnFile]) -> str:
    return _listed((file.name for file in files), room=MAX_LENGTH // 2)


def _listed(all_names: Iterable[str], room: int) -> str:
    """Give as many names as fit in so many characters, and count the rest."""
    names = list(dict.fromkeys(all_names))
    count = next((n for n in (3, 2) if sum(map(len, names[:n])) < room), 1)
    *others, last = [*names[:count], f"{len(names) - count} more"] if names[count:] else names
    return f"{', '.join(others)} and {last}" if others else last


def _titles_of_reading(turn: WorkTurn, topic: str | None) -> Iterator[str]:
    replies = [turn.closing_words, *turn.replies[:_REPLIES_READ]]
    # A reply is slow to split, and an early one usually says what is looked at.
    texts = chain(
        [f"Looked into {topic}"] if topic and not in_the_past(topic) else [],
        map(task_delegated, turn.delegated_tasks),
        (thing_studied(sentence.text) for reply in replies for sentence in sentences(reply)),
        map(headline, [turn.closing_words]),
    )
    for text in texts:
        title = _tidied(text)
        if title and _specificity(title):
            yield title


def _titles_of_changes(turn: WorkTurn, topic: str | None) -> Iterator[str]:
    """Give the titles that are true of the folder, best first."""
    evidence = Evidence(turn)
    if evidence.is_trivial:
        return
    named = [_Candidate(in_the_past(topic))] if topic else []
    for candidate in chain(_committed(turn, evidence), _planned(turn), _reported(turn, evidence), named):
        yield from _borne_out(candidate, evidence)
    yield from (title for title in _titles_of_definitions(turn) if title and len(title) <= MAX_LENGTH)


def _titles_of_definitions(turn: WorkTurn) -> Iterator[str | None]:
    """Name what was made or deleted, where that is most of the change. Its own comment says what for."""
    added = added_definitions(turn.edits)
    # The comment of a stub tells of what it is meant to do one day.
    if not is_stub(turn.edits):
        if described := new_file_comment(turn.edits):
            yield _with_comment(*described)
        if len(added) == 1:
            yield _with_comment(added[0].name, comment_on(added[0], turn.edits))
    # A test's name says what it is for. That of a new function tells little.
    if tests := [definition for definition in added if _TEST.fullmatch(definition.name)]:
        yield _naming("Added", tests, "to")
    elif not added and (removed := removed_definitions(turn.edits)):
        yield _naming("Removed", removed, "from")


def _naming(verb: str, definitions: Sequence[Definition], preposition: str) -> str | None:
    """List definitions, if all fit. Of many, any three are arbitrary, though a test is a fair example."""
    names = [definition.name for definition in definitions]
    tests = [name for name in names if _TEST.fullmatch(name)]
    place = f"{preposition} {_listed_files(definition.file for definition in definitions)}"
    listed = _listed(tests or names, MAX_LENGTH - len(f"{verb} a, b, c and 10 more {place}"))
    is_readable = all(is_readable_name(name) for name in names if name in listed)
    return f"{verb} {listed} {place}" if is_readable and (tests or not listed.endswith(" more")) else None


def _with_comment(name: str, comment: str) -> str | None:
    """Make a title of a new definition's or file's name and the first sentence of its comment."""
    short_name = re.split("[. ]", name)[-1]
    said = [sentence.text for sentence in sentences(comment)]
    # An edit may have only the end of a comment. In Go, its start is known by the name.
    openings = [text for text in said if text.startswith(f"{short_name} ")]
    openings += said[:1] if comment[:1].isupper() else []
    if not openings or openings[0].endswith(":"):
        return None
    lead = f"Added {name}: "
    room = MAX_LENGTH - len(lead)
    description = openings[0].removeprefix(f"{short_name} ")
    clause = _tidied(description, room)
    if not clause and describes_code(description, name):
        clause = _tidied(without_details(description, room), room)
    if not clause or clause.count(" ") < 2 or not is_readable_name(name) or not describes_code(clause, name):
        return None
    return lead + _FIRST_CAPITAL.sub(lambda letter: letter[0].lower(), clause)


def _committed(turn: WorkTurn, evidence: Evidence) -> Iterator[_Candidate]:
    """Give the subjects of the commits that took the folder's edits, those that cover the most first."""
    is_exact = evidence.is_only_folder and len(turn.commit_subjects) == 1
    for subject in sorted(turn.commit_subjects, key=evidence.coverage, reverse=True):
        # A commit's tests can be most of its lines, while its subject is about the rest.
        if subject.startswith(_NOT_WORK) or evidence.is_only_tests_of(subject):
            continue
        if evidence.is_main_folder or evidence.has_tests or not subject.startswith(("test:", "test(")):
            yield _Candidate(_as_work_done(subject), is_exact=is_exact)


def _as_work_done(subject: str) -> str:
    """Word a commit's subject as work that was done. After "fix:" it may name only the fault."""
    text = _without_prefix(subject)
    is_fix = subject.lower().startswith(("fix:", "fix(")) and text.isascii()
    return in_the_past(text) or (f"Fixed: {text}" if is_fix and not _HAS_VERB.match(text) else text)


def _planned(turn: WorkTurn) -> Iterator[_Candidate]:
    """Give the heading of the turn's plan, if it names a change and not just a feature."""
    if plan := _PLAN_TITLE.match(turn.prompt):
        yield _Candidate(in_the_past(_without_prefix(plan[1])))


def _reported(turn: WorkTurn, evidence: Evidence) -> Iterator[_Candidate]:
    """Give the sentences of a report that say what was done. Its opening usually sums the work up."""
    said = sentences(turn.closing_words)
    only_item = _only_item(said, evidence)
    for number, sentence in enumerate(said):
        is_opening = not sentence.item and number < _OPENING_SENTENCES
        is_item = bool(only_item) and sentence.item == only_item
        if not (is_opening or is_item) or evidence.is_about_other_files(sentence.heading):
            continue
        names_file = evidence.names_file_here(f"{sentence.heading} {sentence.text}")
        # A command that touched a file, such as a formatter, is seldom what a report is about.
        if turn.edits or names_file:
            yield _Candidate(report_of_work(sentence.text), names_file)


def _only_item(said: Iterable[Sentence], evidence: Evidence) -> int | None:
    """Find the one item of a report's lists that is about the folder. Of several, each tells only a part."""
    items = {
        sentence.item
        for sentence in said
        if sentence.item
        and not (evidence.is_only_folder and sentence.is_afterthought)
        and " " in without_file_names(sentence.text).strip(" :")
        and (evidence.is_only_folder or evidence.names_file_here(f"{sentence.heading} {sentence.text}"))
    }
    return items.pop() if len(items) == 1 and evidence.size <= _SMALL_CHANGE else None


def _borne_out(candidate: _Candidate, evidence: Evidence) -> Iterator[str]:
    """Give the titles in a candidate that the folder's edits bear out."""
    if not candidate.text or len(candidate.text) > _LONGEST_CANDIDATE:
        return
    actions = actions_in(candidate.text)
    # Words that tell of several things may be about several folders, so each must hold.
    held = [action for action in actions if len(actions) == 1 or _holds(action, candidate, evidence)]
    is_whole = held == actions
    # A folder with a small part has the words of the whole feature too, so they prove nothing.
    if is_whole and evidence.is_minor_folder and not candidate.names_file:
        return
    for title in map(_tidied, [candidate.text] if is_whole else held):
        is_telling = title and _specificity(title) >= _SPECIFIC_ENOUGH and not is_about_process(title)
        if title and is_telling and _holds(title, candidate, evidence):
            yield title


def _holds(title: str, candidate: _Candidate, evidence: Evidence) -> bool:
    if evidence.names_untouched_file(title):
        return False
    if candidate.is_exact and not is_english(title.lower()):
        return True  # it need share no word with the code
    if evidence.goes_the_other_way(title) or evidence.lacks_a_part(title):
        return False
    if candidate.is_exact:
        return evidence.support(title) > 0
    return (
        evidence.support(title) >= (0.6 if evidence.has_lines and not evidence.is_only_folder else 0.5)
        and evidence.coverage(title) >= 0.5
        and not evidence.names_file_elsewhere(title)
        and not evidence.has_other_names(title)
        and not evidence.is_of_another_kind(title)
    )


def _tidied(text: str | None, room: int = MAX_LENGTH) -> str | None:
    title = text and whole_clause(_FULL_PATH.sub(lambda path: _file_name(path[0]), text), room)
    return _capitalised(title) if title and not _NOT_A_SUMMARY.search(title) else None


def _capitalised(title: str) -> str:
    return title[0].upper() + title[1:] if re.match("[a-z']+(?:-[a-z]+)? ", title) else title


def _without_prefix(subject: str) -> str:
    prefix = _CONVENTIONAL_PREFIX.match(subject)
    return subject[prefix.end() :] if prefix else subject


def _specificity(title: str) -> int:
    """Count how much a title names beyond its verbs. A name from the code counts for two words.

    A file's counts for nothing, since the plainest title has that too.
    """
    words = re.findall(r"\w+(?:[./\[\]-]+\w+)*", without_file_names(title.removeprefix("Looked ")))
    if not words:
        return 0
    if len(words) == 1 and len(title) > 5 and not title.isascii():
        return _SPECIFIC_ENOUGH  # a script with no spaces
    unnamed = VAGUE_WORDS | {action.partition(" ")[0].lower() for action in actions_in(title)[1:]}
    named = [word for word in words[1:] if word.lower() not in unnamed and not word.isdigit()]
    code_names = sum(bool(_CODE_NAME.search(word)) for word in named)
    if _POINTS_ELSEWHERE.search(title):
        return min(1, len(named))
    return len(named) + code_names


def _file_name(path: str) -> str:
    """Give a path's last part. A bare home folder would give its owner's name, and so becomes `~`."""
    parts = re.split(r"[\\/]+", path.rstrip("/\\."))
    return "~" if len(parts) < 2 or parts[-2] in ("home", "Users") else parts[-1]
