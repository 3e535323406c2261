"""Which conversations a commit is linked to, and why the others are not."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from cursor_chat_history.linker.attribution import commit_evidence, file_evidence, line_evidence
from cursor_chat_history.linker.attribution.case import Case
from cursor_chat_history.linker.attribution.score import FOLLOW_UP_MS, THRESHOLD, score
from cursor_chat_history.store.links import Claim, FileAction, NewLink, RecentConversation

_BOT = re.compile(r"\[bot\]|dependabot|renovate|github-actions|[ ._-]bot\b", re.IGNORECASE)


@dataclass(frozen=True)
class Decision:
    links: list[NewLink]
    declined: dict[str, str]
    """The reason for each conversation that worked on the commit's files and got no link."""


class _Written(NamedTuple):
    path: str
    edit: FileAction
    lines: int


def decide(case: Case) -> Decision:
    """Weigh the evidence, strongest first: making the commit, writing its lines, working on its files."""
    by_lines = {} if _is_by_bot(case) else _by_lines(case)
    links = _strong_enough(by_lines)
    if not _is_merge(case):
        for claim in commit_evidence.makers(case):
            key = claim.conversation_key
            links[key] = _by_commit(case, claim, links.get(key) or by_lines.get(key))
    by_files = {}
    if not (links or _is_by_bot(case) or _is_merge(case)):
        by_files = _by_files(case)
        links = _strong_enough(by_files)
    # Of a conversation's actions, its latest edit gives the reason.
    actions = [
        action for file in case.files for action in file.actions if action.conversation_key not in links
    ]
    declined = {}
    for action in sorted(actions, key=lambda action: (action.has_text, action.time)):
        weak = by_lines.get(action.conversation_key) or by_files.get(action.conversation_key)
        declined[action.conversation_id] = _why_not(case, action, weak, is_explained=bool(links))
    return Decision(list(links.values()), declined)


def _is_by_bot(case: Case) -> bool:
    return bool(_BOT.search(case.commit.author))


def _is_merge(case: Case) -> bool:
    return len(case.commit.parents) > 1


def _strong_enough(links: dict[int, NewLink]) -> dict[int, NewLink]:
    return {key: link for key, link in links.items() if link.confidence >= THRESHOLD}


def _why_not(case: Case, action: FileAction, weak: NewLink | None, *, is_explained: bool) -> str:
    if _is_by_bot(case):
        return "a bot made the commit"
    if weak:
        return f"its score of {weak.confidence} is below {THRESHOLD}"
    if _is_merge(case):
        return "a merge is linked only for lines of its own"
    if action.has_text:
        return f"its lines in {action.path} are not in this commit, or another wrote them later"
    if is_explained:
        return "it left no lines to compare, and other evidence explains the commit"
    return f"its work on {action.path} came before that file's last commit"


def _by_lines(case: Case) -> dict[int, NewLink]:
    written: dict[int, list[_Written]] = defaultdict(list)
    for file in case.files:
        for edit, count in line_evidence.writers(file, case.commit.authored_at).items():
            written[edit.conversation_key].append(_Written(file.path, edit, count))
    total = _total_lines(case) if written else 0
    links = {}
    for key, parts in written.items():
        matched = sum(part.lines for part in parts)
        edits = [part.edit for part in parts]
        links[key] = NewLink(
            conversation_key=key,
            evidence="lines",
            confidence=score(matched / total, _age(case, edits)),
            files=sorted({part.path for part in parts}),
            matched_lines=matched,
            total_lines=total,
            message_numbers=_numbers(edits),
        )
    return links


def _by_commit(case: Case, claim: Claim, known: NewLink | None) -> NewLink:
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


def _by_files(case: Case) -> dict[int, NewLink]:
    everyone = file_evidence.support_by_conversation(case)
    workers = {key: support for key, support in everyone.items() if support.possible}
    if workers and case.parents_missing:  # every file seems to be in it, so only the last to work counts
        last = min(workers, key=lambda key: _age(case, workers[key].actions))
        workers = {last: workers[last]}
    links = {}
    for key, support in workers.items():
        overlap = (len(support.possible) - len(support.absent)) / len(case.files)
        rivals = (other for other in workers.values() if other is not support)
        has_rival = any(support.possible.keys() & rival.possible for rival in rivals)
        if overlap > 0:
            links[key] = NewLink(
                conversation_key=key,
                evidence="files",
                confidence=score(overlap, _age(case, support.actions)),
                files=sorted(support.possible),
                uncertain=has_rival or case.parents_missing,
                message_numbers=_numbers(support.actions),
            )
    recent = file_evidence.followed_up(case, everyone)
    if recent and all(_gives_way(case, link, workers[key].actions, recent) for key, link in links.items()):
        return {recent.conversation_key: _as_follow_up(case, recent)}
    return links


def _gives_way(case: Case, link: NewLink, actions: list[FileAction], recent: RecentConversation) -> bool:
    """Older work on fewer files is a worse guess than the conversation that was just going on."""
    return _age(case, actions) > FOLLOW_UP_MS and len(link.files) < len(recent.paths)


def _as_follow_up(case: Case, recent: RecentConversation) -> NewLink:
    """None of the commit's lines are known to be the conversation's, so the overlap is 0."""
    return NewLink(
        conversation_key=recent.conversation_key,
        evidence="files",
        confidence=score(0, case.commit.authored_at - recent.active_at),
        files=sorted(recent.paths),
        uncertain=True,
    )


def _total_lines(case: Case) -> int:
    diffs = (file.lines for file in case.files if file.lines)
    return sum(len(diff.added.distinctive) + len(diff.removed.distinctive) for diff in diffs)


def _age(case: Case, actions: Iterable[FileAction]) -> int:
    return case.commit.authored_at - max(action.time for action in actions)


def _numbers(actions: Iterable[FileAction]) -> list[int]:
    return sorted({action.message_number for action in actions if action.message_number})
