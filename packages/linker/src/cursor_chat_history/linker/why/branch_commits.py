"""Telling a branch's main commits from those that look after them, and what later commits left of each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cursor_chat_history.linker.file_kinds import weight_of
from cursor_chat_history.linker.git.diff import Diff
from cursor_chat_history.linker.reasons.giving_up import gives_up, only_tidies_away, takes_back
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.why.readable_quotes import may_tell_why
from cursor_chat_history.store import CommitRow

_MOST_MAIN = 15
_LEAST_LEFT = 0.5
"""The share of a commit's lines that the branch must keep, or it counts as replaced."""
_CONSIDERABLE = 0.2
"""A commit's size beside the largest, from which it is more than a touch."""
_OWN_STEP = 20
"""The number of lines from which it is so anyway, or all would be touches beside a rewrite."""
_MUCH = 0.6
_LARGE = 60
"""The same share and number, from which a commit stands out with no body to explain it."""
_TERMS_OF_A_DENIAL = 3
_TERMS_OF_A_CLEAR_SUBJECT = 4

_NAME = re.compile(r"(?<![\w-])--[a-z][\w-]+|\b[a-z]+(?:-[a-z]+){2,}\b|\b\w*(?:[a-z][A-Z]|[^\W_]_[^\W_])\w*")
_PREFIX_OR_PATH = re.compile(r"^\w+(?:\(.*?\))?!?: |\S*\w\.[a-z]{1,4}\b\S*")
_FILLER = terms_of(
    """add added adding fix fixed fixes fixing update updated change changed improve more some few small minor
    misc wip tweak cleanup clean refactor doc docs lint fmt format typo comment bug issue code
    try thing stuff lot make sure address review feedback"""
)
BREAKS_OR_CLOSES = re.compile(
    r"^(?:BREAKING[ -]CHANGE|(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #\d)", re.IGNORECASE | re.MULTILINE
)
_LEAVES_OPEN = re.compile(
    r"""\b(?:remain(?:s|ing)[ ](?:open|to|broken|issues?|work)|not[ ]yet|for[ ]now|todo|follow.?up
    | still[ ](?:\w+[ ])?(?:wrong|broken|fail\w*|missing|open|needs?|not)
    | (?:later|next)[ ]commit|known[ ](?:issue|limit\w*))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DECLARES_A_FEATURE = re.compile(r"(?:feat|perf)(?:\(.*?\))?!?: ")
_ANSWERS_A_REVIEW = re.compile(
    r"""^(?:fixup|squash|amend)![ ] | \b(?:after|per)[ ]review\b
    | \b(?:address|appl[yi])\w*[ ](?:\S+[ ]){0,4}(?:reviews?|feedback|comments?|findings|suggestions?)\b
    | \b(?:review|pr|copilot|coderabbit|bugbot)[ ](?:feedback|comments?|findings?|fixes|suggestions?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_TIDIES = re.compile(
    r"""\b(?:refactor\w*|clean(?:ed)?[ ]?up|simplif\w+|dedup\w*|duplicat\w+|redundant|unused|dead|reuse
    | extract\w*|inline|rename\w*|\w*lint\w*|\w*fmt|formatting|typos?|comment|rebase|tests?|move)\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(eq=False)
class Work:
    """A commit, with what the later ones of its branch did to it."""

    commit: CommitRow
    lines: dict[str, int]
    """How many it changed in each file. Lines such as `}` are not counted."""
    added: set[str]
    removed: set[str]
    replaced: set[str] = field(default_factory=set)
    """Those of its added lines that a later commit took out."""
    lost_names: set[str] = field(default_factory=set)
    """The names in its body that later commits took out."""
    is_followed_up: bool = False
    """A later commit changed one of its files."""
    successor: "Work | None" = None
    """The later commit that took out the most of its lines."""
    reversed_by: list["Work"] = field(default_factory=list)
    """The later commits that say they drop something of its topic, and took some of its lines out."""

    @cached_property
    def size(self) -> float:
        return self.size_in(set(self.lines))

    @cached_property
    def topic(self) -> frozenset[str]:
        """The terms of its subject that say what it is about. "Fix lint" and "Update cart.py" have none."""
        return terms_of(_PREFIX_OR_PATH.sub("", self.commit.message)) - _FILLER

    @property
    def has_code(self) -> bool:
        return any(weight_of(path) == 1 for path in self.commit.changed_files)

    @property
    def is_replaced(self) -> bool:
        """Later commits took out most of its lines."""
        return len(self.replaced) > len(self.added) * (1 - _LEAST_LEFT)

    @property
    def is_removed(self) -> bool:
        """Most of its lines went, and little took their place."""
        if self.successor is None or not self.is_replaced:
            return False
        return len(self.successor.added) < _CONSIDERABLE * len(self.replaced)

    @property
    def revisions(self) -> list["Work"]:
        """The later commits that say they drop a part of it, and the one that replaced most of it."""
        if self.successor and self.is_replaced:
            return [*self.reversed_by, self.successor]
        return self.reversed_by

    def is_superseded(self, main: Sequence["Work"]) -> bool:
        """Tell whether its reasons are no longer the branch's.

        A commit that only tidies or mends may rewrite every line, and leave the reasons true.
        """
        is_reverted = any(takes_back(later.commit.message) for later in self.reversed_by)
        return is_reverted or self.is_removed or (self.is_replaced and self.successor in main)

    def size_in(self, paths: set[str]) -> float:
        """Count its lines in some files, each by its weight."""
        return sum(count * weight_of(path) for path, count in self.lines.items() if path in paths)

    def is_outdated(self, sentence: str) -> bool:
        """Tell whether a sentence speaks of something that the branch later took out, or may have seen to."""
        if self.is_followed_up and _LEAVES_OPEN.search(sentence):
            return True
        if not self.lost_names.isdisjoint(_NAME.findall(sentence)):
            return True
        terms = terms_of(sentence) - self.topic
        return any(len(terms & later.topic) >= _TERMS_OF_A_DENIAL for later in self.reversed_by)


@dataclass
class _SoFar:
    """What a branch's commits have done up to some point. It grows, so that none is read twice."""

    main: list[Work] = field(default_factory=list)
    largest: float = 0
    """The size of the largest main commit."""
    reversing: set[Work] = field(default_factory=set)
    revising: set[Work] = field(default_factory=set)
    """These two are the later commits that do so to a main one."""
    added: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    """The lines and the paths of all the commits, main or not."""

    def take(self, work: Work, *, is_main: bool) -> None:
        self.added |= work.added
        self.changed.update(work.lines)
        if is_main:
            self.main.append(work)
            self.largest = max(self.largest, work.size)
            self.reversing.update(work.reversed_by)
            self.revising.update(work.revisions)


def works_of(commits: Sequence[CommitRow], diffs: Mapping[str, Diff]) -> list[Work]:
    """Describe some commits, which come oldest first."""
    every = (_work(commit, diffs[commit.commit_hash]) for commit in commits)
    # A branch that was merged with its own rebased copy has each commit twice.
    once = {(work.commit.message, frozenset(work.added), frozenset(work.removed)): work for work in every}
    works = list(once.values())
    _mark_what_went(works)
    return works


def main_works(works: Sequence[Work]) -> list[Work]:
    """Pick the commits that bring something of their own, in their order. Of too many, the largest."""
    largest_of_code = max((work.size for work in works if work.has_code), default=0)
    total = sum(work.size for work in works)
    so_far = _SoFar()
    for work in works:
        if BREAKS_OR_CLOSES.search(work.commit.body or ""):
            is_main = True
        elif work.is_removed or not work.commit.changed_files:
            is_main = False
        elif not work.topic:
            is_main = work.size * 2 > total and not _ANSWERS_A_REVIEW.search(work.commit.message)
        elif largest_of_code and not work.has_code:
            is_opening_fix = work is works[0] and bool(work.removed)
            is_main = is_opening_fix or work.size >= max(largest_of_code, _OWN_STEP)
        else:
            is_main = not so_far.main or _adds_to(so_far, work)
        so_far.take(work, is_main=is_main)
    return largest_of(so_far.main, _MOST_MAIN)


def largest_of(works: Sequence[Work], most: int) -> list[Work]:
    """Keep the largest of some commits, in their order."""
    largest = sorted(works, key=lambda work: -work.size)[:most]
    return [work for work in works if work in largest]


def _adds_to(so_far: _SoFar, work: Work) -> bool:
    """Tell whether a commit does more than look after the earlier ones."""
    subject = work.commit.message
    body = work.commit.body
    if _DECLARES_A_FEATURE.match(subject) or work in so_far.reversing:
        return True
    if _ANSWERS_A_REVIEW.search(subject):
        return False
    is_touch = work.size < min(_OWN_STEP, _CONSIDERABLE * so_far.largest)
    is_revisiting = work.size_in(so_far.changed) * 2 >= work.size
    is_reworking = len(work.removed & so_far.added) * 2 > len(work.removed)
    if _TIDIES.search(subject):
        return bool(body) and not (is_touch or is_reworking)
    if not body:
        is_clear_step = len(work.topic) >= _TERMS_OF_A_CLEAR_SUBJECT and not is_reworking
        if is_clear_step or not is_revisiting:
            return not is_touch
        return work.size >= min(_LARGE, _MUCH * so_far.largest)
    if work in so_far.revising:
        return True
    # A small change of older code counts if its author took the trouble to say why.
    return not is_touch or (may_tell_why(body) and not is_reworking)


def _work(commit: CommitRow, diff: Diff) -> Work:
    return Work(
        commit,
        lines={path: len(one.added.distinctive | one.removed.distinctive) for path, one in diff.items()},
        added={line for one in diff.values() for line in one.added.distinctive},
        removed={line for one in diff.values() for line in one.removed.distinctive},
    )


def _drops_something(subject: str) -> bool:
    return gives_up(subject) and not (only_tidies_away(subject) or _ANSWERS_A_REVIEW.search(subject))


def _mark_what_went(works: Sequence[Work]) -> None:
    """Tell of each commit what the later ones left of it. A line that went to another file is left."""
    left: set[str] = set()
    removers: dict[str, Work] = {}
    changed_later: set[str] = set()
    dropping: list[Work] = []
    for work in reversed(works):
        work.replaced = work.added & removers.keys()
        counts = Counter(removers[line] for line in sorted(work.replaced))
        work.successor = max(counts, key=counts.__getitem__, default=None)
        work.reversed_by = [later for later in dropping if later in counts and work.topic & later.topic]
        work.is_followed_up = not changed_later.isdisjoint(work.lines)
        changed_later.update(work.lines)
        left |= work.added - work.replaced
        removers.update(dict.fromkeys(work.removed - work.added - left, work))
        if _drops_something(work.commit.message):
            dropping.append(work)
    code_left = "\n".join(left)
    for work in works:
        gone = "\n".join(work.replaced)
        for name in _NAME.findall(work.commit.body or ""):
            bare = name.removeprefix("--")  # as code often declares an option
            if bare in gone and bare not in code_left:
                work.lost_names.add(name)
