"""Rows of `commits` and `links` as answers, each link with its reason in one sentence."""

from sqlmodel import col, select, text

from cursor_chat_history.store.answers.links import CommitRow, Evidence, LinkRow
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.recording.commits import successors
from cursor_chat_history.store.schema.tables import Commit, Link
from cursor_chat_history.store.text.words import counted

_LOST = "0 IS (SELECT max(reachable) FROM repository_commits WHERE commit_key = {})"
SUPERSEDED = f"""({_LOST.format("commits.key")} AND (
    EXISTS (SELECT 1 FROM rewrites WHERE old_hash = commits.commit_hash)
    OR EXISTS (SELECT 1 FROM links AS own JOIN link_files AS own_file ON own_file.link_key = own.key
        JOIN links AS later ON later.conversation_key = own.conversation_key
        JOIN link_files AS file ON file.link_key = later.key AND file.path = own_file.path
        JOIN repository_commits AS squashed ON squashed.commit_key = later.commit_key
        WHERE own.commit_key = commits.key AND squashed.reachable
        AND squashed.committed_at >= commits.committed_at)))"""
"""No branch leads to the commit, and another has taken its place. It still answers to its own hash."""

_STRENGTH = ("manual", "commit", "lines", "files")


def standing_links(transaction: Transaction, conversation_key: int) -> list[tuple[Link, Commit]]:
    query = (
        select(Link, Commit)
        .join(Commit)
        .where(Link.conversation_key == conversation_key, text(f"NOT {SUPERSEDED}"))
    )
    return list(transaction.exec(query.order_by(col(Commit.authored_at).desc(), Commit.commit_hash)))


def strongest_first(link: Link) -> tuple[float, int, int]:
    return -link.confidence, _STRENGTH.index(link.evidence), -link.matched_lines


def commit_row(transaction: Transaction, commit: Commit) -> CommitRow:
    is_lost = transaction.value(f"SELECT {_LOST.format('?')}", (commit.key,))
    later = successors(transaction, commit.commit_hash)[1:] if is_lost else []
    return CommitRow(
        commit_hash=commit.commit_hash,
        repo_path=commit.repo_path,
        branch=commit.branch,
        author=commit.author,
        message=commit.message.partition("\n")[0],
        committed_at=commit.authored_at,
        changed_files=transaction.column("SELECT path FROM commit_files WHERE commit_key = ?", (commit.key,)),
        created_at=commit.created_at,
        replaced_by=later[-1] if later else None,
    )


def link_row(transaction: Transaction, link: Link, conversation_id: str, commit_hash: str) -> LinkRow:
    files = transaction.column("SELECT path FROM link_files WHERE link_key = ?", (link.key,))
    return LinkRow(
        conversation_id=conversation_id,
        commit_hash=commit_hash,
        matched_files=files,
        confidence=link.confidence,
        status=link.status,
        created_at=link.created_at,
        evidence=Evidence(
            kind=link.evidence,
            matched_lines=link.matched_lines,
            total_lines=link.total_lines,
            message_numbers=[int(number) for number in link.message_numbers.split()],
            uncertain=link.uncertain,
        ),
        explanation=_explanation(link, files),
    )


def _explanation(link: Link, files: list[str]) -> str:
    place = files[0] if len(files) == 1 else counted(len(files), "file")
    lines = f"{counted(link.total_lines, 'changed line')}, in {place}"
    if link.evidence == "manual":
        return "Linked by hand."
    if link.evidence == "commit" and not link.matched_lines:
        return "This conversation made the commit."
    if link.evidence == "commit":
        return f"This conversation made the commit and wrote {link.matched_lines:,} of its {lines}."
    if link.evidence == "lines":
        return f"This conversation wrote {link.matched_lines:,} of the commit's {lines}."
    if link.uncertain and not link.message_numbers:
        return f"Uncertain: the commit follows up this conversation on {place}, but has none of its lines."
    if link.uncertain:
        return (
            f"Uncertain: this conversation worked on {place}, but no lines show that the commit is its work."
        )
    return f"This conversation worked on {place} before the commit, and left no lines to compare."
