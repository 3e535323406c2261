"""`commit`: the conversation made the commit."""

from cursor_chat_history.hooks.linking.case import Case
from cursor_chat_history.hooks.linking.score import CLOCK_SLACK_MS
from cursor_chat_history.store.queries.link_evidence import Claim


def makers(case: Case) -> list[Claim]:
    """By hash, or else by subject and time, which outlive a rebase and a quiet `git commit`."""
    commit = case.commit
    hashes = (commit.hash, *case.former_hashes)
    named = [c for c in case.claims if c.hash and any(full.startswith(c.hash) for full in hashes)]
    if named:
        return named
    unplaced = [c for c in case.claims if c.subject and not c.names_known_commit]
    alike = [c for c in unplaced if c.subject and commit.subject and _same_subject(c.subject, commit.subject)]
    in_time = [c for c in alike if _spans(c, commit.authored_at)] or [
        c for c in alike if _spans(c, commit.committed_at)
    ]
    return sorted(in_time, key=lambda claim: (claim.started_at, claim.conversation_id))[-1:]


def _spans(claim: Claim, time: int) -> bool:
    return claim.started_at - CLOCK_SLACK_MS <= time <= claim.ended_at + CLOCK_SLACK_MS


def _same_subject(claimed: str, subject: str) -> bool:
    """A commit-msg hook may add a ticket to it, and git prints a first paragraph as one line."""
    return claimed in subject or claimed.startswith(subject)
