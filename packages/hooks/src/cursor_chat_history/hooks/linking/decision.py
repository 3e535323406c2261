"""Which conversations a commit is linked to, and why the others are not. No git and no SQL here."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from cursor_chat_history.hooks.linking import commit_evidence, file_evidence, line_evidence
from cursor_chat_history.hooks.linking.case import Case
from cursor_chat_history.hooks.linking.score import SITTING_MS, THRESHOLD, score
from cursor_chat_history.store.queries.link_evidence import Claim, Sitting, Work
from cursor_chat_history.store.recording.links import NewLink

_BOT = re.compile(r"\[bot\]|dependabot|renovate|github-actions|[ ._-]bot\b", re.IGNORECASE)


@dataclass(frozen=True)
class Decision:
    links: list[NewLink]
    declined: dict[str, str]
    """The reason for each conversation that worked on the commit's files and got no link."""


def decide(case: Case) -> Decision:
    is_bot, is_merge = bool(_BOT.search(case.commit.author)), len(case.commit.parents) > 1
    by_lines = {} if is_bot else _by_lines(case)
    links = {key: link for key, link in by_lines.items() if link.confidence >= THRESHOLD}
    if not is_merge:
        for claim in commit_evidence.makers(case):
            key = claim.conversation_key
            links[key] = _by_commit(case, claim, links.get(key) or by_lines.get(key))
    by_files = {} if links or is_bot or is_merge else _by_files(case)
    links = links or {key: link for key, link in by_files.items() if link.confidence >= THRESHOLD}

    def reason(work: Work) -> str:
        if is_bot:
            return "a bot made the commit"
        if weak := by_lines.get(work.conversation_key) or by_files.get(work.conversation_key):
            return f"its score of {weak.confidence} is below {THRESHOLD}"
        if is_merge:
            return "a merge is linked only for lines of its own"
        if work.has_text:
            return f"its lines in {work.path} are not in this commit, or another wrote them later"
        if links:
            return "it left no lines to compare, and other evidence explains the commit"
        return f"its work on {work.path} came before that file's last commit"

    every = sorted((w for file in case.files for w in file.work), key=lambda w: (w.has_text, w.time))
    declined = {work.conversation_id: reason(work) for work in every if work.conversation_key not in links}
    return Decision(list(links.values()), declined)


def _by_lines(case: Case) -> dict[int, NewLink]:
    written: dict[int, list[tuple[str, Work, int]]] = defaultdict(list)
    for file in case.files:
        for edit, count in line_evidence.writers(file, case.commit.authored_at).items():
            written[edit.conversation_key].append((file.path, edit, count))
    total = _total_lines(case) if written else 0
    links = {}
    for key, parts in written.items():
        matched, edits = sum(count for *_, count in parts), [edit for _, edit, _ in parts]
        links[key] = NewLink(
            conversation_key=key,
            evidence="lines",
            confidence=score(matched / total, _age(case, edits)),
            files=sorted({path for path, *_ in parts}),
            matched_lines=matched,
            total_lines=total,
            message_numbers=_numbers(edits),
        )
    return links


def _by_commit(case: Case, claim: Claim, known: NewLink | None) -> NewLink:
    key = claim.conversation_key
    known = known or NewLink(
        conversation_key=key, evidence="commit", confidence=1, total_lines=_total_lines(case)
    )
    worked_on = [file.path for file in case.files if any(work.conversation_key == key for work in file.work)]
    numbers = {*known.message_numbers, *filter(None, [claim.message_number])}
    return replace(known, evidence="commit", confidence=1.0, files=worked_on, message_numbers=sorted(numbers))


def _by_files(case: Case) -> dict[int, NewLink]:
    support, absent = file_evidence.workers(case)
    work = {key: [w for done in files.values() for w in done] for key, files in support.items()}
    if case.parents_missing:  # every file seems to be in it, so only the last to work has any claim
        support = dict(sorted(support.items(), key=lambda item: _age(case, work[item[0]]))[:1])
    links = {}
    for key, files in support.items():
        overlap = (len(files) - len(absent[key])) / len(case.files)
        has_rival = any(files.keys() & others for rival, others in support.items() if rival != key)
        if overlap > 0:
            links[key] = NewLink(
                conversation_key=key,
                evidence="files",
                confidence=score(overlap, _age(case, work[key])),
                files=sorted(files),
                uncertain=has_rival or case.parents_missing,
                message_numbers=_numbers(work[key]),
            )
    sitting = file_evidence.followed_up(case, absent)
    if sitting and all(
        _age(case, work[key]) > SITTING_MS and len(link.files) < len(sitting.paths)
        for key, link in links.items()
    ):
        return {sitting.conversation_key: _as_follow_up(case, sitting)}
    return links


def _as_follow_up(case: Case, sitting: Sitting) -> NewLink:
    """None of the commit's lines are known to be the conversation's, so the overlap is 0."""
    return NewLink(
        conversation_key=sitting.conversation_key,
        evidence="files",
        confidence=score(0, case.commit.authored_at - sitting.active_at),
        files=sorted(sitting.paths),
        uncertain=True,
    )


def _total_lines(case: Case) -> int:
    return sum(len(f.lines.added.telling) + len(f.lines.removed.telling) for f in case.files if f.lines)


def _age(case: Case, work: Iterable[Work]) -> int:
    return case.commit.authored_at - max(done.time for done in work)


def _numbers(work: Iterable[Work]) -> list[int]:
    return sorted({done.message_number for done in work if done.message_number})
