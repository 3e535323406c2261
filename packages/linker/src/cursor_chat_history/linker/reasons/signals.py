"""What is measured of each passage on the shortlist. The fitted weights say what each measure is worth."""

import math
import posixpath
from collections.abc import Sequence
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from cursor_chat_history.linker.file_kinds import is_test
from cursor_chat_history.linker.reasons.likeness import Likeness
from cursor_chat_history.linker.reasons.passages import names_in, names_said_in, terms_of
from cursor_chat_history.linker.reasons.shortlist import Shortlist, fullness
from cursor_chat_history.store.patterns import lazy_regex

_COMMENT = lazy_regex(r"(?:^|\s)(?://|#|/\*+|\*|--)\s*(.*)")
_CODE_SPAN = lazy_regex(r"`[^`]*`")
_NUMBER = lazy_regex(r"(?<![\w.#])(?<!\w:)(?:\d+\.\d+|\d\d+|[3-9])")
_FILE_NAME = lazy_regex(
    r"(?<![\w.-])[\w.-]{2,60}\.(?:[cm]?[jt]sx?|py|go|r[sb]|java|kt|swift|cs|c|cpp|h|php|css|md)\b"
)
_CONDITION = lazy_regex(r"\W*(?:else )?(?:if|elif|case|when|unless)\b")
_LINES_OF_A_COMMENT = 25
_MOST_LINES = 200
_LEADERS = 5
_PASSAGES_NEAR = 3


class Signals(NamedTuple):
    """The measures of one passage, each from 0 to about 1. A `like_` signal is a similarity of terms."""

    # What it has in common with the code.
    like_lines: float
    like_own_words: float
    """Those of the lines that their neighbours lack."""
    best_for_own_words: float
    """The same, as a share of the best on the list."""
    like_around: float
    like_neighbours_alone: float
    """The words of the neighbours that the lines lack."""
    like_comment: float
    like_added: float
    like_new_words: float
    like_removed: float
    like_file: float
    covers_lines: float
    """How much of the lines' words it has, however long it is."""
    covers_around: float
    covers_comment: float
    rarest_of_lines: float
    """How rare the rarest word is that it shares with them."""
    rarest_of_around: float
    repeats_added: float
    """How much of the passage is only the edit's own words."""
    names_own: float
    """It has a name of the lines that their neighbours lack."""
    names_around: float
    names_elsewhere: float
    has_own_number: float
    has_neighbours_number: float
    shares_no_word: float
    another_item_is_closer: float
    """By how much another item of its list has more of the lines' own words."""
    is_closest_item: float
    names_other_file: float
    # What it has in common with what else was said.
    like_request: float
    like_next_step: float
    like_commit: float
    like_leaders: float
    """It agrees with the most promising passages. What mattered is said more than once."""
    previous_like_code: float
    next_like_code: float
    near_like_code: float
    """The best of the few passages on either side of it. A cause is often told beside its fix."""
    heading_like_code: float
    best_of_message: float
    promise: float
    # Where it stands.
    near_in_turns: float
    near_in_passages: float
    after_edit: float
    edits_between: float
    """How many other edits stand between it and this one."""
    leads_to_edit: float
    """It comes before this edit, and after every earlier one."""
    before_turns_edits: float
    """It is of this turn, and comes before all its edits, where the agent works out what is wrong."""
    in_last_reply: float
    approved: float
    picked: float
    refused: float
    in_own_turn: float
    is_request: float
    opens_prompt: float
    opens_message: float
    ends_message: float
    has_heading: float
    share_of_message: float
    # Who said it.
    by_user: float
    in_plan: float
    in_brief: float
    thinking: float
    in_commit: float
    is_commit_subject: float
    # Its form.
    fullness: float
    length: float
    is_listed: float
    share_of_code: float
    leads_in: float
    is_question: float
    # The same for every passage: what is asked about.
    asks_test: float
    asks_condition: float
    has_comment: float
    best_like_code: float
    """How near the code any passage comes."""
    own_words_are_new: float
    edit_size: float
    edit_replaces: float
    earlier_edits: float
    """How many the turn had made."""
    said_count: float
    commit_size: float


class _Contents(NamedTuple):
    """What a passage has in it, whatever is asked."""

    names: frozenset[str]
    numbers: list[str]
    files: list[str]
    share_of_code: float


class _Code:
    """The terms, names and numbers of the lines that are asked about, and of what is around them."""

    def __init__(self, shortlist: Shortlist) -> None:
        subject = shortlist.subject
        asked = subject.lines[:_MOST_LINES]
        lines = "\n".join(asked)
        neighbours = "\n".join(line for line in subject.around if line not in asked)
        added = subject.added.split("\n")
        self.lines = terms_of(lines)
        self.own_words = self.lines - terms_of(neighbours)
        self.neighbours_alone = terms_of(neighbours) - self.lines
        self.around = self.lines | self.neighbours_alone
        self.comment = terms_of(_comments_before(asked, added) or _comments_before(asked, subject.around))
        self.added = terms_of(subject.added)
        self.around_and_added = self.around | self.added
        self.removed = terms_of(subject.removed)
        self.new_words = self.added - self.removed
        self.share_of_new_words = len(self.lines - self.removed) / (len(self.lines) + 1)
        self.file_name = posixpath.basename(subject.path)
        self.file = terms_of(self.file_name.partition(".")[0])
        self.own_names = shortlist.own_names
        self.names_around = names_in(lines) | names_in(neighbours)
        self.all_names = self.names_around.union(
            *map(names_in, (subject.added, subject.removed, subject.path))
        )
        self.numbers = frozenset(_NUMBER.findall(lines))
        self.neighbours_numbers = frozenset(_NUMBER.findall(neighbours)) - self.numbers
        self.is_test = is_test(subject.path)
        self.is_condition = bool(_CONDITION.match(lines))
        self.edit_size = math.log1p(min(len(added), _MOST_LINES)) / 5


class Measurer:
    """Measures the passages of one shortlist, against the code and against one another."""

    def __init__(self, shortlist: Shortlist) -> None:
        self._list = shortlist
        self._sources = sources = shortlist.sources
        self._code = code = _Code(shortlist)
        like = sources.vocabulary.like
        self._like_lines = like(code.lines)
        self._like_own_words = like(code.own_words)
        self._like_around = like(code.around)
        self._like_neighbours_alone = like(code.neighbours_alone)
        self._like_comment = like(code.comment)
        self._like_added = like(code.added)
        self._like_new_words = like(code.new_words)
        self._like_removed = like(code.removed)
        self._like_request = like(terms_of(shortlist.dialogue.request))
        self._covers_lines = sources.vocabulary.coverage_of(code.lines)
        self._covers_around = sources.vocabulary.coverage_of(code.around)
        self._covers_comment = sources.vocabulary.coverage_of(code.comment)
        parts = (code.lines, code.around, code.added, code.comment)
        self._like_code = Likeness(sources.vocabulary, [(1, terms) for terms in parts])

        own_words = {index: self._like_own_words[index] for index in shortlist.indexes}
        self._most_own_words = max(own_words.values(), default=0) + 0.05
        self._best_in_message = self._best_by_message({index: self._like_code[index] for index in own_words})
        self._best_like_code = max(self._best_in_message.values(), default=0)
        self._closest_item = self._best_by_message(
            {index: alike for index, alike in own_words.items() if sources.passages[index].is_listed}
        )
        leaders = {index: shortlist.promise(index) for index in shortlist.indexes[:_LEADERS]}
        self._most_promise = max(leaders.values(), default=0) + 0.1
        all_promise = sum(leaders.values()) + 0.1
        self._like_leaders = self._like_others({index: own / all_promise for index, own in leaders.items()})
        in_commit = range(sources.said_count, len(sources.passages))
        paragraphs = nlargest(1, in_commit, key=self._like_code.__getitem__)
        self._like_commit = self._like_others(dict.fromkeys(paragraphs, 1))
        # What the agent said just before the edit tells no reason, but names the work in the chat's words.
        before = shortlist.edit_position - 1
        is_agents = before >= 0 and sources.passages[before].speaker in ("assistant", "thinking")
        self._like_next_step = self._like_others({before: 1} if is_agents else {})
        self._edits_before = sources.edits_before(shortlist.subject.message_number)
        said = sources.passages[: shortlist.edit_position]
        opening = next((passage for passage in said if passage.turn == shortlist.dialogue.turn), None)
        self._edits_before_turn = sources.edits_before(opening.message.number) if opening else 0

    def measure(self, index: int) -> Signals:
        """Measure the passage at an index of the sources."""
        sources, code, dialogue = self._sources, self._code, self._list.dialogue
        passage = sources.passages[index]
        text = passage.text
        names, numbers, files, share_of_code = _contents_of(text, passage.heading)
        standing = self._list.standing(index)
        is_users = passage.speaker == "user"
        in_commit = passage.speaker == "commit"
        is_after_edit = index >= self._list.edit_position and not in_commit
        own_words = self._like_own_words[index] / self._most_own_words
        closest_item = self._closest_item.get(passage.message.number, 0) / self._most_own_words
        heading = terms_of(passage.heading)
        vocabulary = sources.vocabulary
        in_own_turn = passage.turn == dialogue.turn and not in_commit
        edits_before = self._edits_before if in_commit else sources.edits_before(passage.message.number)
        near = self._near_in_message(index)
        return Signals(
            like_lines=self._like_lines[index],
            like_own_words=self._like_own_words[index],
            best_for_own_words=own_words,
            like_around=self._like_around[index],
            like_neighbours_alone=self._like_neighbours_alone[index],
            like_comment=self._like_comment[index],
            like_added=self._like_added[index],
            like_new_words=self._like_new_words[index],
            like_removed=self._like_removed[index],
            like_file=vocabulary.similarity(sources.terms[index] | heading, code.file),
            covers_lines=self._covers_lines(index),
            covers_around=self._covers_around(index),
            covers_comment=self._covers_comment(index),
            rarest_of_lines=vocabulary.rarest_shared(code.lines, index),
            rarest_of_around=vocabulary.rarest_shared(code.around, index),
            repeats_added=vocabulary.share_in(index, code.added),
            names_own=bool(names & code.own_names),
            names_around=min(3, len(names & code.names_around)) / 3,
            names_elsewhere=len(names - code.all_names) / (len(names) + 2),
            has_own_number=not code.numbers.isdisjoint(numbers),
            has_neighbours_number=not code.neighbours_numbers.isdisjoint(numbers),
            shares_no_word=not self._like_code[index],
            another_item_is_closer=closest_item - own_words if passage.is_listed else 0,
            is_closest_item=passage.is_listed and own_words == closest_item > 0,
            names_other_file=bool(files) and code.file_name not in files,
            like_request=0 if is_users else self._like_request[index],
            like_next_step=self._like_next_step[index],
            like_commit=0 if in_commit else self._like_commit[index],
            like_leaders=self._like_leaders[index],
            previous_like_code=near.get(index - 1, 0),
            next_like_code=near.get(index + 1, 0),
            near_like_code=max(near.values(), default=0),
            heading_like_code=vocabulary.similarity(heading, code.around_and_added),
            best_of_message=self._like_code[index]
            / (self._best_in_message.get(passage.message.number, 1) + 0.1),
            promise=self._list.promise(index) / self._most_promise,
            near_in_turns=standing.near_in_turns,
            near_in_passages=standing.near_in_passages,
            after_edit=is_after_edit,
            edits_between=_levelled(abs(edits_before - self._edits_before), half=3),
            leads_to_edit=index < self._list.edit_position and edits_before == self._edits_before,
            before_turns_edits=in_own_turn and edits_before == self._edits_before_turn,
            in_last_reply=is_after_edit
            and passage.message == sources.passages[sources.said_count - 1].message,
            approved=index in dialogue.approved,
            picked=index in dialogue.picked,
            refused=index in dialogue.refused,
            is_request=is_users and dialogue.request_turn <= passage.turn <= dialogue.turn,
            in_own_turn=in_own_turn,
            opens_prompt=is_users and passage.position == 0,
            opens_message=passage.position == 0,
            ends_message=index + 1 not in near,
            has_heading=bool(passage.heading),
            share_of_message=1 / math.sqrt(sources.message_sizes[passage.message.number]),
            by_user=is_users,
            in_plan=passage.speaker == "plan",
            in_brief=passage.message.role == "notice" and bool(passage.message.subagent),
            thinking=passage.speaker == "thinking",
            in_commit=in_commit,
            is_commit_subject=in_commit and passage.position == 0,
            fullness=fullness(text),
            length=math.log1p(min(len(text), 600) / 60) / 2,
            is_listed=passage.is_listed,
            share_of_code=share_of_code,
            leads_in=passage.is_heading or text.rstrip("*").endswith((":", "：")),
            is_question=text.endswith(("?", "？")),
            asks_test=code.is_test,
            asks_condition=code.is_condition,
            has_comment=bool(code.comment),
            best_like_code=self._best_like_code,
            own_words_are_new=code.share_of_new_words,
            edit_size=code.edit_size,
            edit_replaces=bool(code.removed),
            earlier_edits=_levelled(self._edits_before - self._edits_before_turn, half=6),
            said_count=math.log1p(min(sources.said_count, 1000)) / 7,
            commit_size=math.log1p(min(len(sources.passages) - sources.said_count, 50)) / 3,
        )

    def _near_in_message(self, index: int) -> dict[int, float]:
        """Tell how alike to the code the few passages around one are, in its message, by their indexes."""
        passages = self._sources.passages
        number = passages[index].message.number
        span = range(max(0, index - _PASSAGES_NEAR), min(len(passages), index + _PASSAGES_NEAR + 1))
        near = (other for other in span if other != index and passages[other].message.number == number)
        return {other: self._like_code[other] for other in near}

    def _best_by_message(self, measures: dict[int, float]) -> dict[int, float]:
        """Give the highest of each message's measures, by its number."""
        best: dict[int, float] = {}
        for index, measure in measures.items():
            number = self._sources.passages[index].message.number
            best[number] = max(best.get(number, 0), measure)
        return best

    def _like_others(self, factors: dict[int, float]) -> Likeness:
        """Tell how alike each passage is to those at some indexes, other than itself."""
        vocabulary = self._sources.vocabulary

        def likeness(without: int | None) -> Likeness:
            others = (index for index in factors if index != without)
            return Likeness(vocabulary, [(factors[index], vocabulary.passages[index]) for index in others])

        alike = likeness(without=None)
        alike.update({index: likeness(without=index)[index] for index in factors})
        return alike


def _comments_before(lines: Sequence[str], among: Sequence[str]) -> str:
    """Join the comments that stand on some lines, or shortly before them."""
    stripped = [line.strip() for line in among]
    if not lines or lines[0].strip() not in stripped:
        return ""
    start = stripped.index(lines[0].strip())
    near = among[max(0, start - _LINES_OF_A_COMMENT) : start + len(lines)]
    return "\n".join(comment[1] for comment in map(_COMMENT.search, near) if comment)


def _levelled(count: int, half: int) -> float:
    """Turn a count into a measure from 0 to 1, which is one half at `half`."""
    return count / (count + half)


@lru_cache(maxsize=8192)
def _contents_of(text: str, heading: str) -> _Contents:
    spans = _CODE_SPAN.findall(text)
    return _Contents(
        names=names_said_in(text),
        numbers=_NUMBER.findall(text),
        files=_FILE_NAME.findall(f"{heading} {text}"),
        share_of_code=sum(map(len, spans)) / len(text),
    )
