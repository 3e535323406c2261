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

_TEST = re.compile(r"(?:^|[/_.])(?:tests?|specs?|e2e|testdata)[/_.]")
_DOCUMENT = re.compile(r"\.(?:md|rst)$|(?:^|/)docs?/")
_DATA = re.compile(r"(?:\b|_)(?:dist|lock)(?:\b|_)|\.(?:mdx|sum|json|svg)$")
_NAME = re.compile(r"(?<![\w-])--[a-z][\w-]+|\b\w*(?:[a-z][A-Z]|[^\W_]_[^\W_])\w*")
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
    | extract\w*|inline|rename\w*|lint\w*|\w*fmt|formatting|typos?|comments?|jsdoc|rebase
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
    """The names in its message that only those lines had."""
    is_followed_up: bool = False
    """A later commit changed one of its files."""
    reversed_by: list["Work"] = field(default_factory=list)
    """The later commits that say they drop something of its topic, and took some of its lines out."""

    @cached_property
    def size(self) -> float:
        return sum(count * weight_of(path) for path, count in self.lines.items())

    @cached_property
    def topic(self) -> frozenset[str]:
        """The terms of its subject that say what it is about. "Fix lint" and "Update cart.py" have none."""
        return terms_of(_PREFIX_OR_PATH.sub("", self.commit.message)) - _FILLER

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
        return len(self.replaced) <= len(self.added) * (1 - _LEAST_LEFT)

    @property
    def is_undone(self) -> bool:
        """Little of it is left, and not the thing that its subject names."""
        return not self.still_holds and self.is_outdated(self.commit.message)

    def is_outdated(self, sentence: str) -> bool:
        """Tell whether a sentence about it speaks of something that the branch went on to take out."""
        if not self.lost_names.isdisjoint(_NAME.findall(sentence)):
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
    largest = 0.0
    added: set[str] = set()
    changed: set[str] = set()
    for work in works:
        if largest_of_code and all(map(is_test, work.commit.changed_files)):
            work.is_upkeep = True
        elif not work.has_code and work.size < _CONSIDERABLE * largest_of_code:
            work.is_upkeep = not BREAKS_OR_CLOSES.search(work.commit.body or "")
        elif largest and work not in corrections:
            work.is_upkeep = _only_follows_up(work, added, changed, min(largest, _LARGE))
        largest = largest if work.is_upkeep else max(largest, work.size)
        added |= work.added
        changed.update(work.commit.changed_files)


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
    is_reworking = len(work.removed & added) * 2 > len(work.removed)
    revisited = sum(count * weight_of(path) for path, count in work.lines.items() if path in changed)
    is_revisiting = revisited * 2 >= work.size
    if _TIDIES.search(subject):
        return is_touch or is_reworking or is_revisiting
    if not is_revisiting:
        return False
    if ANSWERS_A_REVIEW.search(body.partition("\n")[0]) or (not body and _GOES_ON.search(subject)):
        return True
    if is_reworking:
        return is_touch or is_minor or bool(_MENDS.match(subject))
    # A small change to older code is told if its author took the trouble to explain it.
    return is_touch and not (body and work.removed)


def _mark_what_went(works: Sequence[Work]) -> None:
    """Tell of each commit what the later ones left of it. A line that went to another file is left."""
    left: set[str] = set()
    removed_later: set[str] = set()
    changed_later: set[str] = set()
    dropping: list[Work] = []
    for work in reversed(works):
        work.replaced = work.added & removed_later
        work.reversed_by = [one for one in dropping if work.topic & one.topic and work.replaced & one.removed]
        work.is_followed_up = not changed_later.isdisjoint(work.commit.changed_files)
        left |= work.added - removed_later
        removed_later |= work.removed - left
        changed_later.update(work.commit.changed_files)
        dropping += [work] if work.drops_something else []
    code_left = "\n".join(left)
    for work in works:
        gone = "\n".join(work.replaced)
        for name in _NAME.findall(f"{work.commit.message} {work.commit.body or ''}"):
            bare = name.removeprefix("--")  # as code often declares an option
            if bare in gone and bare not in code_left:
                work.lost_names.add(name)
