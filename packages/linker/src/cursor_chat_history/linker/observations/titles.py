"""One line that says what a turn did, and what kind of work that was.

The line gets committed, so it never holds a prompt, a secret or a home path.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from cursor_chat_history.linker.observations.changes import (
    is_prose,
    listed_files,
    titles_from_lines,
)
from cursor_chat_history.linker.observations.clauses import MAX_LENGTH, whole_clause
from cursor_chat_history.linker.observations.english import (
    VAGUE_WORDS,
    actions_in,
    headline,
    in_the_past,
    intended_work,
    is_about_process,
    report_of_fix,
    report_of_work,
    report_on_file,
    result_of_work,
    sentences,
    task_delegated,
    thing_studied,
)
from cursor_chat_history.linker.observations.evidence import Evidence, without_file_names
from cursor_chat_history.linker.observations.turns import WorkTurn
from cursor_chat_history.store.redaction.redact import is_fit_to_share
from cursor_chat_history.store.words import counted

_CONVENTIONAL_PREFIX = re.compile(r"(\w+)(?:\([^()]*\))?!?: +")

_FULL_PATH = re.compile(
    r"""(?<![\w.:/])(?:~|[A-Za-z]:|file://|(?=/(?:home|Users|root|tmp|var|private|mnt|srv|opt|work\w*)/))
    [\\/][^\s,;)"']*""",
    re.VERBOSE,
)
_SPECIFIC_ENOUGH = 2
_CODE_NAME = re.compile(r"[a-z][A-Z]|\w[_./]\w")
_BLAND_VERBS = ("Updated", "Changed", "Modified", "Adjusted", "Improved")
_POINTS_ELSEWHERE = re.compile(r"\b(?:these|those|above|below|this(?= and|\Z))\b")
_SAYS_WHERE = re.compile(r" in |\w\.\w")
_NOT_WORK = ("Merge ", "fixup!", "squash!")
_ADDRESSES_READER = re.compile(r"\byour?\b", re.IGNORECASE)

_WRAPPED = re.compile(r"(?<!\n)\n(?!\n| *+(?:[-*]|\d+\.) ) *+")
_STEP = re.compile(r"^ *+\d+\. .*", re.MULTILINE)
"""In a commit's message, a numbered line is usually something for the reader to do."""
_LONGEST_CANDIDATE = 500
_PROMPT_CHARACTERS = 20_000
_REPLIES_READ = 6
_LEAST_SUPPORT = 0.6
_LEAST_SUPPORT_IF_PLACED = 0.3
"""For words that are known to be about this folder."""
_LEAST_COVERAGE = 0.3
_LEAST_COVERAGE_IF_SHARED = 0.6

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
_ADDS_NO_CODE = ("Added comments about", "Added comments in", "Added imports", "Added exceptions to lint")
_DECIDES = re.compile(
    r"\b(?:decided|decision|I recommend|we(?:'ll| will) go with|going with|opted for|settled on)\b",
    re.IGNORECASE,
)


class _Candidate(NamedTuple):
    """Words that may make a title."""

    text: str | None
    merit: float
    """How well words from such a source usually sum work up, from 0 to 1."""
    is_placed_here: bool = False
    """Their source says that they are about this folder."""
    is_shared: bool = False
    """They are from a commit that may hold other turns' work too."""
    is_certain: bool = False
    """They were written to describe these very lines, and so need share no word with them."""


def title_of(turn: WorkTurn, conversation_title: str | None) -> str:
    """Say what a turn did in one folder: in words that its edits bear out, or else from the edits."""
    topic = conversation_title if turn.opens_conversation else None
    if turn.may_be_quoted:
        titles = _titles_of_changes(turn, topic) if turn.modified else _titles_of_reading(turn, topic)
        title = next(filter(is_fit_to_share, titles), None)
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
    by_verb = "change" if title.startswith(_ADDS_NO_CODE) else _TYPE_BY_VERB.get(verb)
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
    actions = {edit.action for edit in turn.edits}
    verb = "Updated" if turn.modified else "Read"
    if not turn.changed_by_commands and actions in ({"create"}, {"delete"}):
        verb = "Added" if actions == {"create"} else "Deleted"
    title = f"{verb} {listed_files(file.location for file in files)}"
    if len(title) <= MAX_LENGTH and is_fit_to_share(title):
        return title
    return f"{verb} {counted(len(files), 'file')}"


def _titles_of_reading(turn: WorkTurn, topic: str | None) -> Iterator[str]:
    replies = [turn.closing_words, *turn.replies[:_REPLIES_READ]]
    texts = [
        f"Looked into {topic}" if topic and not in_the_past(topic) else None,
        *map(task_delegated, turn.delegated_tasks),
        *(thing_studied(sentence.text) for reply in replies for sentence in sentences(reply)),
        headline(turn.closing_words),
    ]
    for text in texts:
        title = _tidied(text)
        if title and _specificity(title) and not _repeats_prompt(title, turn.prompt):
            yield title


def _titles_of_changes(turn: WorkTurn, topic: str | None) -> Iterator[str]:
    """Give the titles that are true of the folder, best first."""
    evidence = Evidence(turn)
    scored = sorted(_scored(_candidates(turn, topic, evidence), evidence), key=lambda pair: -pair[0])
    said = [title for _, title in scored if not _repeats_prompt(title, turn.prompt)]
    yield from (title for title in said if _specificity(title) >= _SPECIFIC_ENOUGH)
    # A few words such as "Fixed lint" say enough once they say where, unless the lines say more.
    names = listed_files(file.location for file in turn.modified)
    vague = filter(_specificity, said)
    placed = (title if _SAYS_WHERE.search(title) else f"{title} in {names}" for title in vague)
    from_lines = titles_from_lines(evidence.changes)
    yield from filter(_fits, chain(from_lines, placed) if evidence.has_lines else chain(placed, from_lines))


def _fits(title: str) -> bool:
    return len(title) <= MAX_LENGTH and not _FULL_PATH.search(title)


def _candidates(turn: WorkTurn, topic: str | None, evidence: Evidence) -> Iterator[_Candidate]:
    """Give what was said of the work: in commits, in the report, before each edit, and to subagents."""
    for subject in turn.commit_subjects:
        title = in_the_past(_without_prefix(subject)) or _without_prefix(subject)
        # A commit's tests can be most of its lines, while its subject is about the rest.
        if not subject.startswith(_NOT_WORK) and not evidence.is_only_tests_of(subject):
            is_one_thing_here = evidence.is_main_folder and len(actions_in(title)) == 1
            yield _Candidate(title, 1, is_one_thing_here, is_certain=evidence.is_only_folder)
    for subject in turn.shared_subjects:
        yield _Candidate(in_the_past(_without_prefix(subject)), 0, is_shared=True)
    yield from _reported(turn.closing_words, evidence, has_edits=bool(turn.edits))
    for message in turn.commit_messages:
        body = message.partition("\n")[2]
        for sentence in sentences(_STEP.sub("", _WRAPPED.sub(" ", body))):
            if not evidence.is_about_other_files(sentence.heading):
                yield _Candidate(
                    report_of_work(sentence.text) or in_the_past(sentence.text), 0.2, is_shared=True
                )
    main_edits = (edit for edit in turn.edits if not evidence.is_side_file(edit.file.location))
    for announcement in dict.fromkeys(edit.announcement for edit in main_edits):
        for sentence in sentences(announcement)[-1:]:
            # Most announcements, such as "Now let me fix the feed", only say where the agent goes next.
            work = intended_work(sentence.text)
            if work and _specificity(work) > _SPECIFIC_ENOUGH:
                yield _Candidate(work, 0.1, is_placed_here=True)
    for task in [*turn.delegated_tasks, topic or ""]:
        yield _Candidate(in_the_past(task), 0.4)


def _reported(report: str, evidence: Evidence, *, has_edits: bool) -> Iterator[_Candidate]:
    """Give the sentences of a report that say what was done. Its opening usually sums the work up."""
    for number, sentence in enumerate(sentences(report)):
        file_name = evidence.file_named(sentence.heading)
        # A command that touched a file, such as a formatter, is seldom what a report is about.
        may_be_meant = has_edits or file_name or evidence.file_named(sentence.text)
        is_aside = file_name and evidence.is_side_file(file_name)
        if may_be_meant and not is_aside and not evidence.is_about_other_files(sentence.heading):
            merit = (0.3 if sentence.is_detail else 0.6) - min(number, 20) / 100
            is_placed = bool(file_name)
            yield _Candidate(report_of_work(sentence.text) or report_of_fix(sentence.text), merit, is_placed)
            yield _Candidate(result_of_work(sentence.text), merit - 0.1, is_placed)
            if file_name and not sentence.heading.partition(" ")[0].endswith(")"):  # and not on a function
                yield _Candidate(
                    report_on_file(sentence.text, posixpath.basename(file_name)), merit - 0.1, is_placed
                )


def _scored(candidates: Iterable[_Candidate], evidence: Evidence) -> Iterator[tuple[float, str]]:
    """Score the candidates that the folder's edits bear out, and drop the rest."""
    for candidate in candidates:
        if not candidate.text or len(candidate.text) > _LONGEST_CANDIDATE:
            continue
        actions = actions_in(candidate.text)
        # Words that tell of several things may be about several folders, so each must hold.
        held = [action for action in actions if len(actions) == 1 or _holds(action, candidate, evidence)]
        for text in [candidate.text] if held == actions else held:
            title = _tidied(text)
            if (
                title
                and not is_about_process(title)
                and (candidate.is_certain or _holds(title, candidate, evidence))
            ):
                yield candidate.merit + (evidence.support(title) + evidence.coverage(title)) / 2, title


def _holds(title: str, candidate: _Candidate, evidence: Evidence) -> bool:
    is_about_here = (
        candidate.is_placed_here
        or bool(evidence.file_named(title))
        or (evidence.is_only_folder and not candidate.is_shared)
    )
    if evidence.contradicts(title, is_about_here=is_about_here) or evidence.is_side_issue(title):
        return False
    if evidence.support(title) < (
        _LEAST_SUPPORT_IF_PLACED if is_about_here or not evidence.has_lines else _LEAST_SUPPORT
    ):
        return False
    least = _LEAST_COVERAGE_IF_SHARED if candidate.is_shared else _LEAST_COVERAGE
    return evidence.coverage(title) >= least or not evidence.has_lines


def _tidied(text: str | None) -> str | None:
    title = text and whole_clause(_FULL_PATH.sub(lambda path: _file_name(path[0]), text))
    return _capitalised(title) if title and not _ADDRESSES_READER.search(title) else None


def _capitalised(title: str) -> str:
    return title[0].upper() + title[1:] if re.match("[a-z'-]+ ", title) else title


def _without_prefix(subject: str) -> str:
    prefix = _CONVENTIONAL_PREFIX.match(subject)
    return subject[prefix.end() :] if prefix else subject


def _specificity(title: str) -> int:
    """Count how much a title names beyond its verb. A name from the code counts for two words.

    A file's counts for nothing, since the plainest title has that too.
    """
    words = re.findall(r"\w+(?:[./\[\]-]+\w+)*", without_file_names(title.removeprefix("Looked ")))
    if not words:
        return 0
    if len(words) == 1 and len(title) > 5 and not title.isascii():
        return _SPECIFIC_ENOUGH  # a script with no spaces
    named = [word for word in words[1:] if word.lower() not in VAGUE_WORDS and not word.isdigit()]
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


@lru_cache(maxsize=16)  # a turn's prompt is compared with each of its titles
def _bare_words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _file_name(path: str) -> str:
    """Give a path's last part. A bare home folder would give its owner's name, and so becomes `~`."""
    parts = re.split(r"[\\/]+", path.rstrip("/\\."))
    return "~" if len(parts) < 2 or parts[-2] in ("home", "Users") else parts[-1]
