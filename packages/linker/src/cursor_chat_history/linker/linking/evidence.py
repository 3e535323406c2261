"""What is known about one commit, as plain values, and the rules that find evidence in it.

- `commit`: the conversation made the commit (`claims_to_commit`).
- `lines`: lines that it added or removed are in the commit's diff of that file (`writers`).
- `files`: it worked on the commit's files, and left no lines to compare (`support_by_conversation`).

The author matters too: the conversations on a machine are its user's, and seldom explain others' commits.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple, TypeAlias

from cursor_chat_history.linker.linking.adjustments import adjustments, is_plain_adjustment, word_run
from cursor_chat_history.linker.linking.queries import Choice, Claim, RecentConversation
from cursor_chat_history.linker.stored_repositories import StoredCommit
from cursor_chat_history.store.checksums import line_without_layout
from cursor_chat_history.store.code_lines import PART_LENGTH, Lines, Side, is_distinctive
from cursor_chat_history.store.dates import DAY_MS, END_OF_TIME_MS
from cursor_chat_history.store.read.edits import FileAction

WINDOW_MS = 14 * DAY_MS
"""How long before a commit an edit is looked for."""

FOLLOW_UP_MS = 2 * 3_600_000
"""How long after a conversation's last word a commit can still be a follow-up to it."""
CLOCK_SLACK_MS = 2000
"""Git keeps whole seconds."""

SURE_LINES = 3
"""So many matching lines are not taken for chance."""
THRESHOLD = 0.2
"""The lowest score that a link may have."""
_OVERLAP_WEIGHT = 0.7
_RECENCY_WEIGHT = 0.3

_FRESH_MS = 4 * 3_600_000
"""Work that is committed this soon needs less to show for it."""
_LANDED_SHARE = 1 / 3
_SHORTEST_WORDS = 4
_LEAST_SIMILARITY = 0.6
_LONGEST_COMPARED = 500
_ALL_BUT_BRACKETS = str.maketrans("", "", " \t\r'\"`,;")
"""Takes out a line's layout, other than its round brackets."""
# As a line reads without its layout. Whoever needs a library writes the same line for it.
_IMPORT = re.compile(
    r"import|from[\w.]+import|#include|using[A-Z]|use\w+::|package[\w.]+$|.*=require|[\w.-]+/[\w./-]+$"
)

# "Le Bot" is a family name, so a plain name must be one word, such as `release-bot`.
_BOT = re.compile(r"\[bot\]|^(?:dependabot|renovate|github-actions)\b|^\S+[._-]bot <", re.IGNORECASE)
_Shares: TypeAlias = dict[FileAction, set[str]]


class EarlierChange(NamedTuple):
    """What an ancestor of the commit did to the same file."""

    authored_at: int
    lines: Lines | None
    before: str = ""
    """The revision that has what it removed."""


@dataclass(frozen=True)
class FileCase:
    """What is known about one file that a commit changed."""

    path: str
    deleted: bool
    lines: Lines | None
    """None when the diff cannot be had: a binary or huge file, or one that the clone lacks."""
    actions: Sequence[FileAction]
    """What conversations did to the file, under any of its names."""
    earlier: Sequence[EarlierChange] = ()
    is_new: bool = False
    moved: Mapping[int | None, Collection[str]] = field(default_factory=dict)
    """By an edit's key, the lines that it only moved or restored."""


@dataclass(frozen=True)
class Case:
    """Everything that is known about one commit, for `decide` to weigh."""

    commit: StoredCommit
    files: Sequence[FileCase]
    claims: Sequence[Claim] = ()
    former_hashes: Sequence[str] = ()
    """The commits that it was amended, rebased, squashed or picked from."""
    recent: Sequence[RecentConversation] = ()
    """The conversations that were going on shortly before."""
    is_by_user: bool | None = None
    """Whether its author is the person whose git this is. None if git has not been told who that is."""
    parents_missing: bool = False
    """It is where a shallow clone ends, so which files it changed is unknown."""
    choices: Sequence[Choice] = ()
    """The conversations that the user linked to it, or removed from it."""

    @property
    def linked_by_hand(self) -> list[int]:
        return [choice.conversation_key for choice in self.choices if choice.is_linked]


class LineShare(NamedTuple):
    """The distinctive lines of a diff that one edit accounts for, without their layout."""

    added: set[str]
    removed: set[str]
    adjusted: dict[str, str]
    """The added lines that it wrote in another form, each with that form."""
    moved: set[str]
    """The added lines that it only moved or restored."""


@dataclass
class FileSupport:
    """What one conversation did to the commit's files."""

    possible: dict[str, list[FileAction]] = field(default_factory=dict)
    """By path, the actions that could be in the commit."""
    absent: set[str] = field(default_factory=set)
    """The paths where it made edits that are not in the commit."""

    @property
    def actions(self) -> list[FileAction]:
        return [action for actions in self.possible.values() for action in actions]


class GitIdentity(NamedTuple):
    """A person as git's settings give them. Either part may be empty."""

    name: str
    email: str


def claims_to_commit(case: Case) -> list[Claim]:
    """Find the claims to the commit: by hash, or else by subject and time, which outlive a rebase."""
    commit = case.commit
    hashes = (commit.hash, *case.former_hashes)
    named = [claim for claim in case.claims if _names_one_of(claim, hashes)]
    if named:
        return named
    alike = [
        claim for claim in case.claims if not claim.names_known_commit and _has_subject(claim, commit.subject)
    ]
    for time in (commit.authored_at, commit.committed_at):
        in_time = [claim for claim in alike if _ran_at(claim, time)]
        if in_time:
            return sorted(in_time, key=lambda claim: (claim.started_at, claim.conversation_id))[-1:]
    return []


def writers(file: FileCase, authored_at: int, trusted: Collection[int] = ()) -> dict[FileAction, LineShare]:
    """Share out the file's distinctive lines among the edits. A line has one writer.

    The `trusted` conversations are known to be behind the commit, so no line of theirs is taken for chance.
    """
    if file.lines is None or not file.actions:
        return {}
    edits = _by_precedence(file, authored_at)
    added = _share_added(file, file.lines, edits)
    put_in = _share_added(replace(file, moved={}), file.lines, edits) if file.moved else added
    moved = {edit: put_in[edit] - added[edit] for edit in edits}
    arrived = {edit: put_in[edit] | added[edit] for edit in edits}
    adjusted = _share_adjusted(file, file.lines, edits, arrived, authored_at)
    conversations = {edit.conversation_key for edit in edits}
    landed = {key for key in conversations if key in trusted or _has_landed(file, key, arrived, authored_at)}
    for edit in edits:
        if adjusted[edit] and _has_landed_adjusted(file, edit, len(arrived[edit]) + len(adjusted[edit])):
            landed.add(edit.conversation_key)
    for edit in edits:
        if edit.kind == "create" and not edit.removed.text and edit.conversation_key in landed:
            for earlier, lines in _repeated_by(file, edit, added[edit], edits).items():
                added[edit] -= lines
                added[earlier] |= lines
                landed.add(earlier.conversation_key)
    for edit in reversed(edits):
        for line in _rebracketed(file, file.lines, edit):
            for share in added.values():
                share.discard(line)
            added[edit].add(line)
            landed.add(edit.conversation_key)
    edits = [edit for edit in edits if edit.conversation_key in landed]
    removed = _share_removed(file, file.lines, edits)
    shares = {edit: LineShare(added[edit], removed[edit], adjusted[edit], moved[edit]) for edit in edits}
    return {edit: share for edit, share in shares.items() if any(share)}


def carried_into(path: str, added: frozenset[str], edits: Sequence[FileAction]) -> list[FileAction]:
    """Pick the edits of other files whose work was moved to this one before it was committed.

    They are given back as edits of this file. `added` are its new lines.
    """
    moved = {(edit.conversation_key, edit.path) for edit in edits if _is_mostly_in(edit, added)}
    return [replace(edit, path=path) for edit in edits if (edit.conversation_key, edit.path) in moved]


def with_work_moved_out(files: Sequence[FileCase]) -> list[FileCase]:
    """Give a commit's new files the edits that were made in its other files, and then moved to them."""
    if not any(file.is_new for file in files):
        return list(files)
    stray = [edit for file in files for edit in _edits_left_out(file)]
    completed = []
    for file in files:
        if stray and file.is_new and file.lines:
            own = (action.lines.added.all for action in file.actions)
            others = [edit for edit in stray if edit.path != file.path]
            moved = carried_into(file.path, file.lines.added.distinctive.difference(*own), others)
            file = replace(file, actions=[*file.actions, *moved])
        completed.append(file)
    return completed


def support_by_conversation(case: Case) -> dict[int, FileSupport]:
    """Sort each conversation's work on the commit's files into what could be in it, and what is not."""
    found: dict[int, FileSupport] = defaultdict(FileSupport)
    for file in case.files:
        # Whatever was done before the file's last commit went into that one, or nowhere.
        # What was done after this commit was authored may have been amended in, but only lines can show it.
        committed = max((change.authored_at + CLOCK_SLACK_MS for change in file.earlier), default=0)
        until = case.commit.authored_at + CLOCK_SLACK_MS
        actions = [action for action in file.actions if committed < action.time <= until]
        for action in actions:
            if _could_be_in(file, action) or _is_half_of_move(file, action, actions):
                found[action.conversation_key].possible.setdefault(file.path, []).append(action)
            elif not _was_amended_in(file, action):
                found[action.conversation_key].absent.add(file.path)
    for support in found.values():
        for path in support.absent:
            support.possible.pop(path, None)
    return dict(found)


def score(overlap: float, age_ms: int) -> float:
    """Give the score that ranks a link. Evidence decides whether there is one.

    `overlap` is the share of the commit that the conversation accounts for.
    """
    recency = 1 - min(max(age_ms, 0), WINDOW_MS) / WINDOW_MS
    return round(_OVERLAP_WEIGHT * overlap + _RECENCY_WEIGHT * recency, 4)


def is_bot(author: str) -> bool:
    """Tell whether a commit's author, as `Name <address>`, is a bot."""
    return bool(_BOT.search(author))


def is_by(author: str, user: GitIdentity) -> bool | None:
    """Tell whether the author is the user. None if git has not been told who that is.

    The name or the address is enough: a service that squashes a branch may change the address, and people
    spell their names in several ways.
    """
    if not any(user):
        return None
    name, _, email = author.casefold().removesuffix(">").rpartition(" <")
    return name == user.name.casefold() or email == user.email.casefold()


def is_import(line: str) -> bool:
    """Tell whether a line, without its layout, only imports something."""
    return bool(_IMPORT.match(line))


def _is_mostly_in(edit: FileAction, added: frozenset[str]) -> bool:
    if added.isdisjoint(edit.lines.added.all):
        return False
    written = edit.lines.added.distinctive
    found = len(written & added)
    return found >= min(SURE_LINES, len(added)) and found * 2 > len(written)


def _edits_left_out(file: FileCase) -> list[FileAction]:
    """List the edits since a file's last commit, most of whose lines are not in its diff."""
    if file.lines is None:
        return []
    added = file.lines.added.all
    return [
        edit
        for edit in file.actions
        if edit.has_text
        and not _committed_since(file, edit)
        and len(edit.lines.added.distinctive & added) * 2 < len(edit.lines.added.distinctive)
    ]


def _names_one_of(claim: Claim, hashes: tuple[str, ...]) -> bool:
    start = claim.hash
    return bool(start and any(whole.startswith(start) for whole in hashes))


def _has_subject(claim: Claim, subject: str) -> bool:
    """Tell whether a claim names this subject, give or take.

    A commit-msg hook may add a ticket to it, and git prints a first paragraph as one line.
    """
    if not claim.subject or not subject:
        return False
    return claim.subject in subject or claim.subject.startswith(subject)


def _ran_at(claim: Claim, time: int) -> bool:
    return claim.started_at - CLOCK_SLACK_MS <= time <= claim.ended_at + CLOCK_SLACK_MS


def _by_precedence(file: FileCase, authored_at: int) -> list[FileAction]:
    """Order the edits, the latest before the commit first. Later ones can only have been amended in."""

    def precedence(edit: FileAction) -> tuple[bool, int, int, str]:
        came_later = edit.time > authored_at + CLOCK_SLACK_MS
        return came_later, -edit.time, -(edit.message_number or 0), edit.conversation_id

    return sorted(
        (action for action in file.actions if action.has_text or action.kind == "delete"), key=precedence
    )


def _share_added(file: FileCase, diff: Lines, edits: list[FileAction]) -> _Shares:
    """Share out the added lines. Every edit gets its exact matches before any gets a looser one."""
    left = set(diff.added.distinctive)
    shares: _Shares = defaultdict(set)
    looser = _written_rewrapped, _written_in_part, partial(_value_changed, file), partial(_retouched, edits)
    for matches in (_written_exactly, *looser):
        for edit in edits:
            if not left:
                return shares
            taken = set(matches(edit, diff, left)).difference(file.moved.get(edit.edit_key, ()))
            if taken:
                shares[edit] |= _not_in_any(taken, [lines.added for lines in _committed_since(file, edit)])
                left -= shares[edit]
    return shares


def _repeated_by(file: FileCase, rewrite: FileAction, share: set[str], edits: list[FileAction]) -> _Shares:
    """Find which lines of a whole file's share were there already, by the edit that had written them.

    What the file held is unknown. An edit is taken to have been there if the rewrite has most of it, unless
    the file was committed in between, or its own conversation deleted it.
    """
    left = set(share)
    repeated: _Shares = {}
    gave_up = set()
    for edit in edits[edits.index(rewrite) + 1 :]:
        if edit.time > rewrite.time or edit.location != rewrite.location:
            continue
        if edit.kind == "delete":
            gave_up.add(edit.conversation_key)
        if edit.conversation_key in gave_up or left.isdisjoint(edit.lines.added.all):
            continue
        if _committed_since(file, edit):
            continue
        standing = _still_to_commit(file, edit)
        if len(standing & rewrite.lines.added.all) * 2 > len(standing):
            repeated[edit] = left & standing
            left -= standing
    return repeated


def _share_adjusted(
    file: FileCase, diff: Lines, edits: list[FileAction], added: _Shares, authored_at: int
) -> dict[FileAction, dict[str, str]]:
    """Share out the added lines that no edit has as they are, but one has in another form."""
    left = {line for line in diff.added.distinctive.difference(*added.values()) if not is_import(line)}
    shares: dict[FileAction, dict[str, str]] = defaultdict(dict)
    for edit in edits:
        came_later = edit.time > authored_at + CLOCK_SLACK_MS and not edit.undated
        if not left or came_later or _replaces_words(edit, diff):
            continue
        # With no line to show for it, an edit that an earlier commit passed over was given up.
        if not added[edit] and _committed_since(file, edit, until=authored_at):
            continue
        missing = _still_to_commit(file, edit) - diff.added.all - diff.removed.all
        if not missing:
            continue
        # Writing a whole file anew also writes the lines that it had, and which it may still have.
        may_repeat = edit.kind == "create" and not file.is_new
        found = adjustments(edit.lines, missing, diff, left, only_in_place=may_repeat)
        is_borne_out = added[edit] or _removal_is_in(file, edit) or authored_at - edit.time <= _FRESH_MS
        shares[edit] = {
            now: was
            for now, was in found.items()
            if is_borne_out
            or is_plain_adjustment(edit.lines.added.as_written[was], diff.added.as_written[now])
        }
        left -= shares[edit].keys()
    return shares


def _share_removed(file: FileCase, diff: Lines, edits: list[FileAction]) -> _Shares:
    left = set(diff.removed.distinctive)
    shares: _Shares = {}
    for edit in edits:
        deleted_the_file = edit.kind == "delete" and file.deleted
        removed = left if deleted_the_file else left & edit.lines.removed.all
        spent = [lines.removed for lines in _committed_since(file, edit)] if removed else []
        shares[edit] = _not_in_any(removed, spent)
        left -= shares[edit]
    return shares


def _not_in_any(lines: set[str], sides: list[Side]) -> set[str]:
    return {line for line in lines if not any(side.holds(line) for side in sides)}


def _written_exactly(edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    return lines & edit.lines.added.all


def _written_rewrapped(edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    """Pick the lines that a formatter made by breaking or joining the edit's. None is one cut short."""
    new = edit.lines.added
    pieces = new.rewrapped_among(lines)
    if not pieces:
        return ()
    written = word_run(new.text)
    committed = set(word_run(diff.added.text).split())
    cut_short = [
        line
        for line in new.distinctive - diff.added.all
        if not committed.issuperset(word_run(new.as_written[line]).split())
    ]
    return [
        piece
        for piece in pieces
        if word_run(diff.added.as_written[piece]) in written
        and not any(line.startswith(piece) for line in cut_short)
    ]


def _written_in_part(edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    """Pick the lines that were changed by an edit of a few words, such as `total` to `round(total)`."""
    new = edit.lines.added
    old = edit.lines.removed
    before = diff.removed
    only_inserts = len(new.all) <= 2 and not old.all
    if not (only_inserts or _replaces_words(edit, diff)):
        return ()
    were = [line for line in before.all if any(words in line for words in old.all)]
    changed = [line.replace(old.joined, new.joined) for line in were]
    if new.joined in before.joined:  # the words were there before, so only the very change tells
        return lines.intersection(changed)
    shortest = _SHORTEST_WORDS if old.all else PART_LENGTH
    parts = [part for part in new.distinctive if len(part) >= shortest]
    holding = {line for part in parts for line in lines if part in line}
    if not (holding and old.all):
        return [line for line in holding if line.replace(new.joined, "") in before.joined]

    # A new line that merely uses the new words is not one that the edit changed.
    def was_changed_again(line: str) -> bool:
        has_its_words = word_run(new.text) in word_run(diff.added.as_written[line])
        return has_its_words and any(_are_similar(line, was) for was in changed)

    return [line for line in holding if line in changed or was_changed_again(line)]


def _value_changed(file: FileCase, edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    """Pick the line that an edit as small as `10` to `60` made, if only one fits and no commit had it yet."""
    new = edit.lines.added
    old = edit.lines.removed
    if len(new.all) != 1 or len(old.all) != 1 or new.distinctive:
        return ()
    were = (line for line in diff.removed.all if old.joined in line)
    changed = lines.intersection(line.replace(old.joined, new.joined) for line in were)
    is_spent = any(new.joined in change.added.joined for change in _committed_since(file, edit))
    return changed if len(changed) == 1 and not is_spent else ()


def _retouched(edits: Sequence[FileAction], edit: FileAction, diff: Lines, lines: set[str]) -> Iterable[str]:
    """Pick the lines that an edit of a few words made of an earlier edit's, which no commit has."""
    new = edit.lines.added
    old = edit.lines.removed
    if len(new.all) != 1 or len(old.all) != 1:
        return ()
    earlier = (line for other in edits if other.time <= edit.time for line in other.lines.added.all)
    return lines.intersection(line.replace(old.joined, new.joined) for line in earlier if old.joined in line)


def _rebracketed(file: FileCase, diff: Lines, edit: FileAction) -> Iterable[str]:
    """Pick the line that an edit changed only in its round brackets, as a fix of precedence does."""
    if edit.lines.added.all or edit.lines.removed.all or _committed_since(file, edit):
        return ()
    new, old = (text.translate(_ALL_BUT_BRACKETS).strip().split("\n") for text in edit.lines.texts)
    changes = [pair for pair in zip(new, old, strict=False) if pair[0] != pair[1]]
    if len(new) != len(old) or len(changes) != 1:  # it broke its lines otherwise
        return ()
    ((now, was),) = changes
    earlier = (other.added.text for other in file.actions if other.time <= edit.time)
    before = "\n".join([diff.removed.text, *earlier]).translate(_ALL_BUT_BRACKETS)
    lines = filter(is_distinctive, diff.added.text.split("\n"))
    texts = {text.translate(_ALL_BUT_BRACKETS) for text in lines}
    return [line_without_layout(text) for text in texts if now in text and text.replace(now, was) in before]


def _replaces_words(edit: FileAction, diff: Lines) -> bool:
    """Tell whether an edit has only a few words of the lines that it changed, and none of them whole."""
    old = edit.lines.removed.all
    is_within_lines = all(words in diff.removed.joined for words in old) and not old <= diff.removed.all
    return len(edit.lines.added.all) <= 2 and is_within_lines


def _are_similar(one: str, other: str) -> bool:
    matcher = SequenceMatcher(None, one[:_LONGEST_COMPARED], other[:_LONGEST_COMPARED], autojunk=False)
    return matcher.quick_ratio() >= _LEAST_SIMILARITY and matcher.ratio() >= _LEAST_SIMILARITY


def _committed_since(file: FileCase, edit: FileAction, until: int = END_OF_TIME_MS) -> list[Lines]:
    """List the ancestors' changes to the file that were authored since the edit.

    If one of them already has a line, somebody has written that line again.
    """
    if edit.undated:
        return []
    return [
        change.lines
        for change in file.earlier
        if change.lines and edit.time - CLOCK_SLACK_MS <= change.authored_at <= until
    ]


def _has_landed(file: FileCase, conversation_key: int, added: _Shares, authored_at: int) -> bool:
    """Tell whether a conversation's work on the file is in the commit, rather than a line or two by chance.

    Whoever discards an edit and writes their own replaces the same old lines, and may need the same import.
    """
    own = [action for action in file.actions if action.conversation_key == conversation_key]
    fresh = [edit for edit in own if authored_at - edit.time <= _FRESH_MS]
    if sum(len(added.get(edit, ())) for edit in fresh) >= SURE_LINES:
        return True
    for edit in own:
        if _removal_is_in(file, edit) and not edit.lines.added.distinctive:
            return True
        if not added.get(edit):
            continue
        # What is left of an edit that was committed long ago is matched all too easily.
        expected = _still_to_commit(file, edit) | (added[edit] & edit.lines.added.all)
        if len(added[edit]) < SURE_LINES and edit not in fresh:
            joined = "\n".join(added[edit] - edit.lines.added.all)  # it may be many of the edit's in one
            expected = frozenset(line for line in edit.lines.added.distinctive if line not in joined)
        if len(added[edit]) >= _LANDED_SHARE * len(expected):
            return True
    return False


def _has_landed_adjusted(file: FileCase, edit: FileAction, arrived: int) -> bool:
    """Tell whether so many lines of an edit, some of them adjusted, show that it is in the commit.

    Some lines of any two tests or settings are alike, so most of the edit must be there. Less will do if the
    commit also takes out what the edit did.
    """
    expected = len(_still_to_commit(file, edit))
    return arrived * 2 > expected or (_removal_is_in(file, edit) and arrived >= _LANDED_SHARE * expected)


def _removal_is_in(file: FileCase, edit: FileAction) -> bool:
    if edit.kind == "delete":
        return file.deleted
    return bool(file.lines and edit.lines.removed.all & file.lines.removed.distinctive)


def _still_to_commit(file: FileCase, edit: FileAction) -> frozenset[str]:
    """Give the edit's lines that no later edit took back, and no ancestor committed."""
    later = (action for action in file.actions if action.time >= edit.time and action is not edit)
    taken_back = (action.lines.removed.all for action in later)
    committed = (change.lines.added.all for change in file.earlier if change.lines)
    return edit.lines.added.distinctive.difference(*taken_back, *committed)


def _was_amended_in(file: FileCase, action: FileAction) -> bool:
    written = action.lines.added.distinctive
    return any(change.lines and written & change.lines.added.all for change in file.earlier)


def _could_be_in(file: FileCase, action: FileAction) -> bool:
    if file.lines is None or not action.has_text:
        return action.kind != "delete" or file.deleted
    if action.lines.added.distinctive or action.lines.removed.distinctive:
        return False  # the evidence of lines has had its say
    # An edit of only trivial lines proves nothing by itself, unless those are all that the commit changed.
    is_trivial_diff = not (file.lines.added.distinctive or file.lines.removed.distinctive)
    sides = [(action.lines.added, file.lines.added), (action.lines.removed, file.lines.removed)]
    return all(_trivial_side_fits(edited, committed, is_trivial_diff) for edited, committed in sides)


def _is_half_of_move(file: FileCase, edit: FileAction, others: Sequence[FileAction]) -> bool:
    """Tell whether an edit is the cut or the paste of a move within the file, which the diff bears out."""
    cut, paste = edit.lines.removed.distinctive, edit.lines.added.distinctive
    if file.lines is None or not (cut or paste):
        return False
    diff = file.lines
    for other in others:
        is_reverse = other.lines.added.distinctive == cut and other.lines.removed.distinctive == paste
        if is_reverse and other.conversation_key == edit.conversation_key:
            moved = diff.added.as_written.keys() - diff.added.all - {""}
            # Git may show as moved the lines that these passed. Then they must not be a draft taken back.
            first = min(edit, other, key=lambda half: (half.time, half.message_number or 0))
            were_there = not first.lines.added.distinctive
            is_only_move = not (diff.added.distinctive or diff.removed.distinctive)
            return cut | paste <= moved or (bool(moved) and were_there and is_only_move)
    return False


def _trivial_side_fits(edited: Side, committed: Side, is_trivial_diff: bool) -> bool:
    if not all(map(committed.holds, edited.all)):
        return False
    return is_trivial_diff or len(committed.all) <= len(edited.all)
