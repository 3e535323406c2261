"""`commit`: the conversation made the commit."""

from cursor_chat_history.linker.attribution.case import Case
from cursor_chat_history.linker.attribution.score import CLOCK_SLACK_MS
from cursor_chat_history.store.links import Claim


def makers(case: Case) -> list[Claim]:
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
        in_time = [claim for claim in alike if _spans(claim, time)]
        if in_time:
            return sorted(in_time, key=lambda claim: (claim.started_at, claim.conversation_id))[-1:]
    return []


def _names_one_of(claim: Claim, hashes: tuple[str, ...]) -> bool:
    start = claim.hash
    return bool(start and any(whole.startswith(start) for whole in hashes))


def _has_subject(claim: Claim, subject: str) -> bool:
    """A commit-msg hook may add a ticket to it, and git prints a first paragraph as one line."""
    if not claim.subject or not subject:
        return False
    return claim.subject in subject or claim.subject.startswith(subject)


def _spans(claim: Claim, time: int) -> bool:
    return claim.started_at - CLOCK_SLACK_MS <= time <= claim.ended_at + CLOCK_SLACK_MS
