"""Telling which of a branch's commits a reviewer needs to hear of, and which of them it is for.

A reviewer compares the branch's last commit with its base. How the author got there is of no use to them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cursor_chat_history.linker.git.diff import Diff
from cursor_chat_history.linker.reasons.giving_up import gives_up, only_tidies_away, takes_back
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.store import CommitRow

_WEIGHT_OF_SUPPORT = 0.2
_LEAST_LEFT = 0.4
"""The share of a commit's lines that the branch must keep, for its reasons to hold still."""
_CONSIDERABLE = 0.2
"""A commit's size beside the largest, from which it is more than a touch."""
_MUCH = 0.5
_LARGE = 400
"""No commit is measured against more lines than these, or all would be touches beside a rewrite."""
_TERMS_OF_A_DENIAL = 3
_TERMS_OF_A_CLEAR_SUBJECT = 3
_OWN_STEP = 15
"""The number of new lines from which a commit adds something, however large the branch is."""
_LEAST_LEFT_IF_OVERRULED = 0.7
"""The same share, if a later commit says that it removes something which its message names."""

_TEST = re.compile(r"(?:^|[/_.])(?:tests?|specs?|e2e|testdata)[/_.]")
_DOCUMENT = re.compile(r"^[^/]*\.(?:md|rst)$|(?:^|/)(?:docs?/|README)")
_DATA = re.compile(r"(?:\b|_)(?:dist|lock)(?:\b|_)|\.(?:mdx?|rst|sum|json|svg)$")
NAME = re.compile(r"(?<![\w-])--[a-z][\w-]+|\b[a-z]+(?:-[a-z]+){2,}\b|\b\w*(?:[a-z][A-Z]|[^\W_]_[^\W_])\w*")
_REMOVED_WORD = re.compile(r"\b(?:remove|drop|delete)\w*\s(?:the\s)?`?([\w-]+)", re.IGNORECASE)
_REPLACED_WORDS = re.compile(r"\breplace[sd]?\s((?:(?!(?:with|by|in)\s)[\w-]+\s){1,4})", re.IGNORECASE)
NAMES_A_NEIGHBOUR = re.compile(r"\b(?:previous|prior|last|earlier)\scommit\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;] (?:and |but )?")
_KIND = re.compile(r"^\w+(?:\(.*?\))?!?: ")
_PREFIX_OR_PATH = re.compile(r"^\w+(?:\(.*?\))?!?: |\S*\w\.[a-z]{1,4}\b\S*")
_FILLER = terms_of(
    """add added adding fix fixed fixes fixing update updated change changed improve more some few small minor
    misc wip tweak cleanup clean refactor doc docs lint fmt format typo comment bug issue code
    try thing stuff lot make sure address review feedback"""
)
_IS_FIXUP = re.compile(r"(?:fixup|squash|amend)! ")
ANSWERS_A_REVIEW = re.compile(
    r"""\b(?:(?:address|appl[yi]|implement|resolv|respon[ds]|incorporat)\w*|per|(?:found|flagged)[ ]by)
        [ ](?:\S+[ ]){0,4}(?:review(?:er)?s?|feedback)\b
    | \bafter[ ]review\b
    | \baddress\w*[ ](?:\S+[ ]){0,3}(?:comments?|findings|suggestions)\b
    | \b(?:review|pr|copilot|coderabbit|bugbot)[ ](?:feedback|comments?|findings?|fixes|suggestions?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
BREAKS_OR_CLOSES = re.compile(
    r"^(?:BREAKING[ -]CHANGE|(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #\d)", re.IGNORECASE | re.MULTILINE
)
_GOES_ON = re.compile(r"^and\b|\b(?:more|better|improved|again|still|now|actually)\b", re.IGNORECASE)
"""A subject with these words compares the commit with the one before it."""
_DECLARES_A_FEATURE = re.compile(r"(?:feat|perf)(?:\(.*?\))?!?: ")
_MENDS = re.compile(r"(?:fix|bugfix|correct|make sure|ensure|handle|guard)", re.IGNORECASE)
_PREPARES = re.compile(r"^(?:refactor|style|chore|extract|inline|move|rename)\b|\btests?\b", re.IGNORECASE)
_TIDIES = re.compile(
    r"""\b(?:refactor\w*|clean(?:ed)?[ ]?up|simplif\w+|dedup\w*|duplicat\w+|redundant|unused|dead|stale|reuse
    | extract\w*|inline|rename\w*|\w*lint\w*|\w*fmt|formatting|typos?|comments?|jsdoc|rebase
    | tests?|testing|coverage|complexity|move)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(eq=False)
class Work:
    """A commit, with what it did to the earlier ones of its branch and what the later ones did to it."""

    commit: CommitRow
    lines: dict[str, int]
    """How many it changed in each file. Lines such as `}` are not counted."""
    added: set[str]
    removed: set[str]
    is_upkeep: bool = False
    """It only mends, tidies or tests the branch's own work."""
    replaced: set[str] = field(default_factory=set)
    """Those of its added lines that a later commit took out."""
    lost_names: set[str] = field(default_factory=set)
    """The names in its message that later commits took out."""
    is_overruled: bool = False
    """A later commit says that it removes one of those."""
    is_followed_up: bool = False
    """A later commit changed one of its files."""
    reversed_by: list["Work"] = field(default_factory=list)
    """The later commits that say they drop something of its topic, and took some of its lines out."""

    successors: list["Work"] = field(default_factory=list)
    """The later commits that each took most of its lines out."""

    @cached_property
    def size(self) -> float:
        return sum(count * weight_of(path) for path, count in self.lines.items())

    @cached_property
    def topic(self) -> frozenset[str]:
        """The terms of its subject that say what it is about. "Fix lint" and "Update cart.py" have none."""
        return terms_of(_PREFIX_OR_PATH.sub("", self.commit.message)) - _FILLER

    @cached_property
    def text(self) -> str:
        """Its paths and the lines that it changed."""
        return "\n".join([*self.commit.changed_files, *sorted(self.added | self.removed)])

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*map(terms_of, self.text.split("\n", _LARGE)))

    @cached_property
    def reverted_clauses(self) -> dict[str, "Work"]:
        """The parts of its subject that a later commit's subject takes back, each with that commit."""
        return {
            clause: later
            for later in self.reversed_by
            for denial in filter(takes_back, _clauses_of(later))
            for clause in _clauses_of(self)
            if len(terms_of(clause) & terms_of(denial)) * 2 > len(terms_of(clause))
        }

    @property
    def subject(self) -> str:
        """What is still true of its subject."""
        if not self.reverted_clauses:
            return self.commit.message
        left = ", ".join(clause for clause in _clauses_of(self) if clause not in self.reverted_clauses)
        kind = _KIND.match(self.commit.message)
        return kind[0] + left if kind and left else left

    @property
    def given_up(self) -> frozenset[str]:
        """The terms of what its message says that it replaces."""
        return terms_of(" ".join(_REPLACED_WORDS.findall(f"{self.commit.message}. {self.commit.body or ''}")))

    @property
    def says_nothing(self) -> bool:
        """Its subject names no topic, file or version, as with "Lots of changes"."""
        subject = self.commit.message
        return not (self.topic or "." in subject.rstrip(".") or ANSWERS_A_REVIEW.search(subject))

    @property
    def has_code(self) -> bool:
        return any(weight_of(path) == 1 for path in self.commit.changed_files)

    @cached_property
    def drops_something(self) -> bool:
        subject = self.commit.message
        return gives_up(subject) and not (only_tidies_away(subject) or ANSWERS_A_REVIEW.search(subject))

    @property
    def still_holds(self) -> bool:
        """Enough of it is left for what was said of it to be true of the branch."""
        if any(takes_back(later.commit.message) for later in self.reversed_by):
            return False
        least = _LEAST_LEFT_IF_OVERRULED if self.is_overruled else _LEAST_LEFT
        return len(self.replaced) <= len(self.added) * (1 - least)

    @property
    def is_undone(self) -> bool:
        """Little of it is left, and not the thing that its subject names."""
        if self.still_holds or self.reverted_clauses:
            return not self.subject
        given_up = (later.given_up for later in self.successors)
        return self.is_outdated(self.subject) or any(self.topic & terms for terms in given_up)

    def is_outdated(self, sentence: str) -> bool:
        """Tell whether a sentence about it speaks of something that the branch went on to take out."""
        if not self.lost_names.isdisjoint(NAME.findall(sentence)):
            return True
        terms = terms_of(sentence) - self.topic
        return any(len(terms & later.topic) >= _TERMS_OF_A_DENIAL for later in self.reversed_by)


def works_of(commits: Sequence[CommitRow], diffs: Mapping[str, Diff]) -> list[Work]:
    """Describe some commits, which come oldest first."""
    # A branch that was merged with its own rebased copy has each commit twice.
    once = {(commit.message, commit.body or tuple(commit.changed_files)): commit for commit in commits}
    works = [_work(commit, diffs[commit.commit_hash]) for commit in once.values()]
    _mark_what_went(works)
    _mark_upkeep(works)
    return works


def lead_of(works: Sequence[Work]) -> Work:
    """Pick the commit that a branch is for: the first of some size that brings something of its own."""
    least = _CONSIDERABLE * max(work.size for work in works)
    large = [work for work in works if work.size >= least]
    return min(large, key=lambda work: (not work.topic, bool(_PREPARES.search(work.commit.message))))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path))


def weight_of(path: str) -> float:
    """Tell what a file's lines count for. Tests, documents and data are long for the work in them."""
    return _WEIGHT_OF_SUPPORT if is_test(path) or is_document(path) or _DATA.search(path) else 1


def _clauses_of(work: Work) -> list[str]:
    return _CLAUSE_END.split(_KIND.sub("", work.commit.message))


def _work(commit: CommitRow, diff: Diff) -> Work:
    return Work(
        commit,
        lines={path: len(one.added.distinctive | one.removed.distinctive) for path, one in diff.items()},
        added={line for one in diff.values() for line in one.added.distinctive},
        removed={line for one in diff.values() for line in one.removed.distinctive},
    )


def _mark_upkeep(works: Sequence[Work]) -> None:
    largest_of_code = max((work.size for work in works if work.has_code), default=0)
    corrections = {later for work in works for later in work.reversed_by}
    reverts = {later for work in works for later in work.reverted_clauses.values()}
    largest = 0.0
    added: set[str] = set()
    changed: set[str] = set()
    for work in works:
        if work in reverts and _is_reworking(work, added):  # it is told as dropped
            work.is_upkeep = True
        elif largest_of_code and all(map(is_test, work.commit.changed_files)):
            is_large = work.size >= largest_of_code and len(work.added) > 2 * len(work.removed)
            work.is_upkeep = not (_mends_older_lines(work) if work is works[0] else is_large)
        elif not work.has_code and work.size < _CONSIDERABLE * largest_of_code:
            work.is_upkeep = not BREAKS_OR_CLOSES.search(work.commit.body or "")
        elif largest and work not in corrections:
            work.is_upkeep = _only_follows_up(work, added, changed, min(largest, _LARGE))
        if not (work.is_upkeep or work.still_holds):  # then what took its place has to be told
            corrections.update(filter(_brings_a_new_way, work.successors))
        largest = largest if work.is_upkeep else max(largest, work.size)
        added |= work.added
        changed.update(work.commit.changed_files)


def _is_reworking(work: Work, added: set[str]) -> bool:
    """Tell whether most of what a commit takes out is among the lines that its branch had added."""
    return len(work.removed & added) * 2 > len(work.removed)


def _brings_a_new_way(work: Work) -> bool:
    """Tell whether a commit that rewrites an earlier one explains itself, and does more than move code."""
    subject = work.commit.message
    return bool(work.topic and work.commit.body) and not (
        ANSWERS_A_REVIEW.search(subject) or _PREPARES.search(subject)
    )


def _mends_older_lines(work: Work) -> bool:
    return bool(work.removed and _MENDS.match(_KIND.sub("", work.commit.message)))


def _only_follows_up(work: Work, added: set[str], changed: set[str], largest: float) -> bool:
    """Tell whether a commit only looks after the earlier ones, given their lines, files and largest size."""
    subject = work.commit.message
    body = work.commit.body or ""
    if _IS_FIXUP.match(subject) or not work.topic:
        return True
    if _DECLARES_A_FEATURE.match(subject) or BREAKS_OR_CLOSES.search(body):
        return False
    is_minor = not body and work.size < _MUCH * largest
    if ANSWERS_A_REVIEW.search(subject) or (is_minor and _GOES_ON.search(subject)):
        return True
    is_touch = work.size < _CONSIDERABLE * largest
    is_reworking = _is_reworking(work, added)
    revisited = sum(count * weight_of(path) for path, count in work.lines.items() if path in changed)
    is_revisiting = revisited * 2 >= work.size
    # Some authors label every change of older code a refactoring.
    changes_older_code = not is_reworking and bool(work.removed) and not NAME.search(subject)
    if is_touch and NAMES_A_NEIGHBOUR.search(body):
        return True
    if _TIDIES.search(_KIND.sub("", subject) if changes_older_code else subject):
        return is_touch or is_reworking or is_revisiting
    if not is_revisiting:
        return False
    if ANSWERS_A_REVIEW.search(body.partition("\n")[0]) or (not body and _GOES_ON.search(subject)):
        return True
    is_mostly_new = work.size >= _OWN_STEP and len(work.removed) < _CONSIDERABLE * len(work.added)
    if is_reworking and not (body and is_mostly_new):
        return is_touch or is_minor or bool(_MENDS.match(subject))
    # A small change is told if its author took the trouble to say what it is.
    is_clear = bool(body) or len(work.topic) >= _TERMS_OF_A_CLEAR_SUBJECT
    return is_touch and not (is_clear and (work.removed or work.size >= _OWN_STEP))


def _mark_what_went(works: Sequence[Work]) -> None:
    """Tell of each commit what the later ones left of it. A line that went to another file is left."""
    left: set[str] = set()
    removed_later: set[str] = set()
    changed_later: set[str] = set()
    dropping: list[Work] = []
    for number, work in reversed(list(enumerate(works))):
        work.replaced = work.added & removed_later
        if len(work.replaced) * 2 > len(work.added):
            later = works[number + 1 :]
            work.successors = [one for one in later if len(work.replaced & one.removed) * 2 > len(work.added)]
        work.reversed_by = [one for one in dropping if work.topic & one.topic and work.replaced & one.removed]
        work.is_followed_up = not changed_later.isdisjoint(work.commit.changed_files)
        left |= work.added - removed_later
        removed_later |= work.removed - left
        changed_later.update(work.commit.changed_files)
        dropping += [work] if work.drops_something else []
    code_left = "\n".join(left)
    given_up: set[str] = set()
    for work in reversed(works):
        message = f"{work.commit.message}. {work.commit.body or ''}"
        gone = "\n".join(work.replaced)
        for name in NAME.findall(message):
            bare = name.removeprefix("--")  # as code often declares an option
            if (bare in gone or name in given_up) and bare not in code_left:
                work.lost_names.add(name)
        work.is_overruled = not work.lost_names.isdisjoint(given_up)
        given_up.update(_REMOVED_WORD.findall(message))
