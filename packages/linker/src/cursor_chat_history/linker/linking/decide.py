"""Which conversations a commit is linked to, and why the others are not.

Where no evidence explains a commit, the nearby conversations are ranked. Those are guesses, never links.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.linking.evidence import (
    CLOCK_SLACK_MS,
    FOLLOW_UP_MS,
    SURE_LINES,
    THRESHOLD,
    Case,
    FileSupport,
    LineShare,
    claims_to_commit,
    is_bot,
    is_import,
    score,
    support_by_conversation,
    writers,
)
from cursor_chat_history.linker.linking.queries import Choice, Claim, RecentConversation
from cursor_chat_history.linker.stored_repositories import StoredCommit
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.dates import DAY_MS
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.read.links import NewLink, WrittenLines

_FILES_EVIDENCE_MS = 3 * DAY_MS

_MOST_NEARBY = 3
_ACTIVE_MS = 15 * 60_000

Hint: TypeAlias = Literal["unproven", "follow-up", "looked", "active"]
"""Why a conversation is nearby, from the most telling to the least."""

# Each is far below any link's. Within a kind, the more recent conversation comes first.
_HINT_CONFIDENCE: dict[Hint, float] = {"unproven": 0.12, "follow-up": 0.12, "looked": 0.08, "active": 0.04}
_RECENCY_BONUS = 0.07


class NearbyCandidates(NamedTuple):
    """What weighing the evidence leaves for ranking the nearby conversations."""

    unproven: Sequence[NewLink]
    """The links that were weighed, and fell short."""
    with_work_left: Collection[int]
    """The conversations whose edits of the commit's files are not in it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class NewNearby:
    """A conversation that may explain a commit, as it is handed to the store."""

    conversation_key: int
    hint: Hint
    confidence: float
    files: Sequence[str] = ()
    message_numbers: Sequence[int] = ()


@dataclass(frozen=True)
class Decision:
    """The outcome for one commit: its links, its guesses, and the conversations that were declined."""

    links: list[NewLink]
    nearby: list[NewNearby]
    declined: dict[str, str]
    """The reason for each conversation that worked on the commit's files and got no link."""
    candidates: NearbyCandidates | None = None
    """What its guesses were made from, beside the recent conversations. None if no guess is due."""


class _EditInCommit(NamedTuple):
    """An edit, and the lines of one file's diff that it accounts for."""

    path: str
    edit: FileAction
    share: LineShare


def decide(case: Case) -> Decision:
    """Weigh the evidence, strongest first: making the commit, writing its lines, working on its files."""
    written = _written_by_conversation(case)
    weighed = {key: _link_by_lines(case, key, parts) for key, parts in written.items()}
    links = {key: link for key, link in weighed.items() if _has_enough_lines(case, link, written[key])}
    support = support_by_conversation(case)
    if not _is_merge(case):
        for claim in claims_to_commit(case):
            if _only_replayed(case, claim):
                continue
            key = claim.conversation_key
            weighed[key] = _link_by_commit(case, claim, weighed.get(key))
            if key in written or not _began_later(case, claim):
                links[key] = weighed[key]
    may_guess = not (is_bot(case.commit.author) or _is_merge(case) or case.is_by_user is False)
    if may_guess and not links:
        by_files = _links_by_files(case, support)
        weighed = by_files | weighed
        links = {
            key: link
            for key, link in by_files.items()
            if _has_enough_files(case, link, by_files, support[key])
        }
    candidates = None
    if may_guess and not links:
        candidates = NearbyCandidates(list(weighed.values()), [key for key in support if support[key].absent])
    guesses = rank_nearby(case.commit, case.recent, candidates) if candidates else []

    for choice in case.choices:
        if choice.is_linked:
            links[choice.conversation_key] = weighed.get(choice.conversation_key) or _bare_link(case, choice)
    completed = [_with_files_worked_on(link, support.get(key)) for key, link in links.items()]
    return Decision(completed, guesses, _declined(case, links, weighed), candidates)


def rank_nearby(
    commit: StoredCommit, conversations: Sequence[RecentConversation], candidates: NearbyCandidates
) -> list[NewNearby]:
    """Rank the conversations that may explain a commit without evidence, and give the best few."""
    ages = {recent.conversation_key: commit.authored_at - recent.active_at for recent in conversations}
    guesses = {
        link.conversation_key: NewNearby(
            conversation_key=link.conversation_key,
            hint="unproven",
            confidence=_nearby_confidence("unproven", ages.get(link.conversation_key, FOLLOW_UP_MS)),
            files=link.files,
            message_numbers=link.message_numbers,
        )
        for link in candidates.unproven
    }
    for recent in conversations:
        key = recent.conversation_key
        hint = _nearby_hint(recent, ages[key])
        if hint and key not in guesses and key not in candidates.with_work_left:
            guesses[key] = NewNearby(
                conversation_key=key,
                hint=hint,
                confidence=_nearby_confidence(hint, ages[key]),
                files=sorted(recent.paths),
                message_numbers=[recent.message_number],
            )
    return sorted(guesses.values(), key=lambda guess: (-guess.confidence, guess.conversation_key))[
        :_MOST_NEARBY
    ]


def _is_merge(case: Case) -> bool:
    return len(case.commit.parents) > 1


def _only_replayed(case: Case, claim: Claim) -> bool:
    """Tell whether a command only recommitted what somebody else had authored before it ran."""
    commit = case.commit
    was_authored_before = commit.authored_at + CLOCK_SLACK_MS < min(claim.started_at, commit.committed_at)
    return was_authored_before and case.is_by_user is False


def _began_later(case: Case, claim: Claim) -> bool:
    """Tell whether the conversation began after the commit, and so only reworded or replayed it."""
    return claim.conversation_began > case.commit.authored_at + CLOCK_SLACK_MS


def _written_by_conversation(case: Case) -> dict[int, list[_EditInCommit]]:
    """Share out the commit's lines. A conversation that the user removed leaves its own to the others."""
    removed = {choice.conversation_key for choice in case.choices if not choice.is_linked}
    trusted = case.linked_by_hand
    is_by_bot = is_bot(case.commit.author)

    def may_have_written(action: FileAction) -> bool:
        key = action.conversation_key
        return key in trusted or not (is_by_bot or key in removed)

    written: dict[int, list[_EditInCommit]] = defaultdict(list)
    for file in case.files:
        possible = replace(file, actions=list(filter(may_have_written, file.actions)))
        for edit, share in writers(possible, case.commit.authored_at, trusted).items():
            written[edit.conversation_key].append(_EditInCommit(file.path, edit, share))
    return dict(written)


def _bare_link(case: Case, choice: Choice) -> NewLink:
    """Make the link for a conversation that the user chose, and that has no evidence.

    It rests on its work on the commit's files, or else on what it said last.
    """
    key = choice.conversation_key
    own = (action for file in case.files for action in file.actions if action.conversation_key == key)
    numbers = _message_numbers(own) or list(filter(None, [choice.last_message]))
    return NewLink(conversation_key=key, evidence="manual", confidence=1, message_numbers=numbers)


def _link_by_lines(case: Case, key: int, parts: list[_EditInCommit]) -> NewLink:
    matched = sum(len(part.share.added) + len(part.share.removed) for part in parts)
    total = max(_total_lines(case), matched)  # a line that only got brackets counts in no diff
    edits = [part.edit for part in parts]
    adjusted = sum(len(part.share.adjusted) for part in parts)
    moved = sum(len(part.share.moved) for part in parts)
    confidence = score((matched + adjusted + moved) / total, _age_ms(case, edits))
    if _own_lines(parts) + moved >= SURE_LINES:  # a small part of a large commit is still a part of it
        confidence = max(confidence, THRESHOLD)
    return NewLink(
        conversation_key=key,
        evidence="lines" if matched or adjusted else "files",
        confidence=confidence,
        files=sorted({part.path for part in parts}),
        matched_lines=matched,
        total_lines=total,
        message_numbers=_message_numbers(edits),
        written=_lines_by_message(parts),
    )


def _own_lines(parts: list[_EditInCommit]) -> int:
    """Count the added lines that somebody else would hardly have written too."""
    return sum(not is_import(line) for part in parts for line in part.share.added)


def _has_enough_lines(case: Case, link: NewLink, parts: list[_EditInCommit]) -> bool:
    if link.confidence < THRESHOLD:
        return False
    if case.is_by_user is not False:
        return True
    own = _own_lines(parts)
    return own >= SURE_LINES or (own > 0 and link.matched_lines * 2 > link.total_lines)


def _lines_by_message(parts: list[_EditInCommit]) -> list[WrittenLines]:
    found: dict[tuple[str, int], WrittenLines] = {}
    for path, edit, share in parts:
        number = edit.message_number or 0
        lines = found.setdefault((path, number), WrittenLines(path, number, edit.time, set(), {}))
        lines.checksums.update(map(checksum_of, share.added))
        lines.adjusted.update({checksum_of(now): checksum_of(was) for now, was in share.adjusted.items()})
    return [lines for lines in found.values() if lines.checksums or lines.adjusted]


def _link_by_commit(case: Case, claim: Claim, known: NewLink | None) -> NewLink:
    key = claim.conversation_key
    if known is None:
        known = NewLink(conversation_key=key, evidence="commit", confidence=1, total_lines=_total_lines(case))
    worked_on = [
        file.path for file in case.files if any(action.conversation_key == key for action in file.actions)
    ]
    numbers = set(known.message_numbers)
    if claim.message_number:
        numbers.add(claim.message_number)
    return replace(known, evidence="commit", confidence=1.0, files=worked_on, message_numbers=sorted(numbers))


def _links_by_files(case: Case, everyone: dict[int, FileSupport]) -> dict[int, NewLink]:
    workers = {
        key: support for key, support in everyone.items() if len(support.possible) > len(support.absent)
    }
    return {
        key: NewLink(
            conversation_key=key,
            evidence="files",
            confidence=score(
                (len(support.possible) - len(support.absent)) / len(case.files),
                _age_ms(case, support.actions),
            ),
            files=sorted(support.possible),
            message_numbers=_message_numbers(support.actions),
        )
        for key, support in workers.items()
    }


def _has_enough_files(case: Case, link: NewLink, by_files: dict[int, NewLink], support: FileSupport) -> bool:
    """Tell whether work on the files is enough for a link: recent, well scored and with no rival.

    It never is where a shallow clone ends, since every file then seems to be in the commit.
    """
    if not any(_stands_for_lines(case, action) for action in support.actions):
        return False
    rivals = (other for other in by_files.values() if other is not link)
    has_rival = any(set(link.files).intersection(rival.files) for rival in rivals)
    return link.confidence >= THRESHOLD and not has_rival and not case.parents_missing


def _stands_for_lines(case: Case, action: FileAction) -> bool:
    """Tell whether work that left no lines still counts.

    It does while it is recent, and until the conversation makes a commit of its own.
    """
    authored_at = case.commit.authored_at
    if action.next_commit_at and action.next_commit_at < authored_at:
        return False
    # A subagent's report names the files that it read as well as those that it changed.
    return authored_at - action.time <= (FOLLOW_UP_MS if action.kind == "reported" else _FILES_EVIDENCE_MS)


def _with_files_worked_on(link: NewLink, support: FileSupport | None) -> NewLink:
    """Add to a link the commit's other files that its conversation may have changed with commands."""
    if support is None:
        return link
    unexplained = {path: actions for path, actions in support.possible.items() if path not in link.files}
    numbers = _message_numbers(action for actions in unexplained.values() for action in actions)
    return replace(
        link,
        files=sorted({*link.files, *unexplained}),
        message_numbers=sorted({*link.message_numbers, *numbers}),
    )


def _declined(case: Case, links: dict[int, NewLink], weighed: dict[int, NewLink]) -> dict[str, str]:
    """Say why each conversation got no link. Of its actions, its latest edit gives the reason."""
    actions = [
        action for file in case.files for action in file.actions if action.conversation_key not in links
    ]
    in_order = sorted(actions, key=lambda action: (action.has_text, action.time))
    latest = {action.conversation_id: action for action in in_order}
    return {
        conversation_id: _why_not(case, action, weighed.get(action.conversation_key), bool(links))
        for conversation_id, action in latest.items()
    }


def _why_not(case: Case, action: FileAction, weak: NewLink | None, is_explained: bool) -> str:
    if is_bot(case.commit.author):
        return "a bot made the commit"
    if weak and weak.confidence < THRESHOLD:
        return f"its score of {weak.confidence} is below {THRESHOLD}"
    if case.is_by_user is False and (weak or not action.has_text):
        return "somebody else made the commit, and too few of its lines are in it"
    if _is_merge(case):
        return "a merge is linked only for lines of its own"
    if weak and weak.evidence == "files":
        return "it left no lines to compare, and the change may as well be another's"
    if action.has_text:
        return f"its lines in {action.path} are not in this commit, or another wrote them later"
    if is_explained:
        return "it left no lines to compare, and other evidence explains the commit"
    if action.time > case.commit.authored_at:
        return f"its work on {action.path} came after the commit was authored"
    return f"its work on {action.path} came before that file's last commit"


def _total_lines(case: Case) -> int:
    diffs = (file.lines for file in case.files if file.lines)
    return sum(len(diff.added.distinctive) + len(diff.removed.distinctive) for diff in diffs)


def _age_ms(case: Case, actions: Iterable[FileAction]) -> int:
    return case.commit.authored_at - max(action.time for action in actions)


def _message_numbers(actions: Iterable[FileAction]) -> list[int]:
    return sorted({action.message_number for action in actions if action.message_number})


def _nearby_hint(recent: RecentConversation, age_ms: int) -> Hint | None:
    if recent.paths:
        return "follow-up" if recent.has_authors_commit else "looked"
    return "active" if age_ms <= _ACTIVE_MS else None


def _nearby_confidence(hint: Hint, age_ms: int) -> float:
    return round(_HINT_CONFIDENCE[hint] + _RECENCY_BONUS * (1 - age_ms / FOLLOW_UP_MS), 4)
