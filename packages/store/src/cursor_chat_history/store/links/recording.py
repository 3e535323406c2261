"""Recording links. What the user chose by hand always wins, and follows a commit when it is rewritten."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from sqlmodel import delete

from cursor_chat_history.store.answers.links import ManualLink
from cursor_chat_history.store.changes.log import COMMIT, LINKS, PLACEMENT, Advance, Change
from cursor_chat_history.store.changes.recording import log_changes, save_advance
from cursor_chat_history.store.commits.finding import CommitName, commit_named, commits_named
from cursor_chat_history.store.commits.rewrites import predecessors, successors
from cursor_chat_history.store.conversations.finding import conversation_named
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables.commits import Link, LinkFile, LinkLines, LinkRemoval, Nearby
from cursor_chat_history.store.database.tables.recall import RecallAnswer
from cursor_chat_history.store.database.writing import Writing, write
from cursor_chat_history.store.links.describing import links_of_commit
from cursor_chat_history.store.links.following import propose_link
from cursor_chat_history.store.links.link import Decided, NewLink, NewNearby
from cursor_chat_history.store.times.instants import now_ms


def record_link(
    store: Database,
    conversation_id: str,
    commit_hash: str,
    files: Sequence[str] | None = None,
    confidence: float = 1,
) -> ManualLink:
    """Link a conversation to a commit, as if by hand. With no `files`, the link has those that both share."""
    proposed = propose_link(store, conversation_id, commit_hash, files, confidence)
    with write(store) as writing:
        key = conversation_named(writing, proposed.conversation_id).key
        link = NewLink(
            conversation_key=key, evidence="manual", confidence=confidence, files=proposed.matched_files
        )
        for commit in commits_named(writing, successors(writing, proposed.commit_hash)):
            writing.run(delete(LinkRemoval).filter_by(commit_key=commit.key, conversation_key=key))
            _put(writing, commit.key, None, link)
            # Linking looks at it again, and finds the lines that the conversation wrote.
            holders = writing.column(
                int, "SELECT repository_key FROM repository_commits WHERE commit_key = :key", key=commit.key
            )
            log_changes(writing, [Change(COMMIT, commit.key, holder) for holder in holders])
    return proposed.model_copy(update={"status": "manual"})


def remove_link(store: Database, conversation_id: str, commit_hash: str) -> bool:
    """Keep a conversation and a commit apart from now on. Returns whether they had been linked."""
    with write(store) as writing:
        key = conversation_named(writing, conversation_id).key
        named = commit_named(writing, commit_hash)
        was_linked = _link_key(writing, named.key, key) is not None
        for commit in commits_named(writing, successors(writing, named.commit_hash)):
            _remove(writing, commit.key, key)
        # The hook must not quote it until the next sync has seen which lines are still its own.
        writing.run(delete(RecallAnswer).filter_by(conversation_key=key))
        log_changes(writing, [Change(PLACEMENT, key)])
    return was_linked


def replace_links(
    store: Database, repository_key: int, decided: Mapping[CommitName, Decided], advance: Advance
) -> None:
    """Make these the automatic links, and the nearby conversations, that the repository gives each commit."""
    with write(store) as writing:
        for commit, (links, nearby) in decided.items():
            _inherit_choices(writing, commit)
            _replace(writing, repository_key, commit.key, links)
            _replace_nearby(writing, repository_key, commit.key, nearby)
        log_changes(writing, [Change(LINKS, commit.key, repository_key) for commit in decided])
        save_advance(writing, advance)


def _replace(writing: Writing, repository_key: int, commit_key: int, links: Sequence[NewLink]) -> None:
    outdated = writing.column(
        int,
        """SELECT key
        FROM links
        WHERE commit_key = :commit AND repository_key = :repository AND conversation_key NOT IN :kept""",
        commit=commit_key,
        repository=repository_key,
        kept=[link.conversation_key for link in links],
    )
    for key in outdated:
        writing.run(delete(Link).filter_by(key=key))
    chosen = chosen_by_hand(writing, commit_key) if links else set()
    # Another clone has the commit too, but only the one that was worked in can see whose lines it holds.
    lines_seen_elsewhere = writing.mapping(
        int,
        int,
        """SELECT conversation_key, matched_lines
        FROM links
        WHERE commit_key = :commit AND repository_key != :repository""",
        commit=commit_key,
        repository=repository_key,
    )
    for link in links:
        if link.matched_lines < lines_seen_elsewhere.get(link.conversation_key, 0):
            continue
        if link.conversation_key not in chosen:
            _put(writing, commit_key, repository_key, link)
        link_key = _link_key(writing, commit_key, link.conversation_key)
        if link_key:  # one that the user confirmed by hand still has its lines
            _put_lines(writing, link_key, link)


def _put_lines(writing: Writing, link_key: int, link: NewLink) -> None:
    writing.run(delete(LinkLines).filter_by(link_key=link_key))
    rows = [
        {**lines._asdict(), "link_key": link_key, "checksums": sorted(lines.checksums)}
        for lines in link.written
    ]
    writing.add_all(LinkLines, rows)


def _replace_nearby(
    writing: Writing, repository_key: int, commit_key: int, nearby: Sequence[NewNearby]
) -> None:
    if writing.exists("SELECT 1 FROM nearby WHERE commit_key = :commit", commit=commit_key):
        writing.run(delete(Nearby).filter_by(commit_key=commit_key, repository_key=repository_key))
    place = {"commit_key": commit_key, "repository_key": repository_key, "created_at": now_ms()}
    writing.add_all(Nearby, [asdict(conversation) | place for conversation in nearby], "REPLACE")


def chosen_by_hand(writing: Writing, commit_key: int) -> set[int]:
    keys = writing.column(
        int,
        """SELECT conversation_key FROM links WHERE commit_key = :commit AND status = 'manual'
        UNION SELECT conversation_key FROM link_removals WHERE commit_key = :commit""",
        commit=commit_key,
    )
    return set(keys)


def _inherit_choices(writing: Writing, commit: CommitName) -> None:
    former_hashes = predecessors(writing, commit.commit_hash)[1:]
    if not former_hashes:
        return
    for old in commits_named(writing, former_hashes):
        old_links = {link.conversation_key: link for link in links_of_commit(writing, old.key)}
        for key in chosen_by_hand(writing, old.key) - chosen_by_hand(writing, commit.key):
            if key not in old_links:
                _remove(writing, commit.key, key)
                continue
            made = old_links[key]
            link = NewLink(
                conversation_key=key, evidence="manual", confidence=made.confidence, files=made.files
            )
            _put(writing, commit.key, None, link)


def _link_key(writing: Writing, commit_key: int, conversation_key: int) -> int | None:
    query = "SELECT key FROM links WHERE conversation_key = :conversation AND commit_key = :commit"
    return writing.value(int, query, conversation=conversation_key, commit=commit_key)


def _remove(writing: Writing, commit_key: int, conversation_key: int) -> None:
    pair = {"commit_key": commit_key, "conversation_key": conversation_key}
    writing.run(delete(Link).filter_by(**pair))
    writing.add_all(LinkRemoval, [pair], "IGNORE")


def _put(writing: Writing, commit_key: int, repository_key: int | None, link: NewLink) -> None:
    columns = {
        "repository_key": repository_key,
        "status": "manual" if link.evidence == "manual" else "auto",
        "confidence": link.confidence,
        "evidence": link.evidence,
        "matched_lines": link.matched_lines,
        "total_lines": link.total_lines,
        "message_numbers": list(link.message_numbers),
    }
    key = _link_key(writing, commit_key, link.conversation_key)
    if key is None:
        key = writing.add(
            Link,
            conversation_key=link.conversation_key,
            commit_key=commit_key,
            created_at=now_ms(),
            **columns,
        )
    else:
        writing.change(Link, key, **columns)
        writing.run(delete(LinkFile).filter_by(link_key=key))
    writing.add_all(LinkFile, [{"link_key": key, "path": path} for path in link.files], "IGNORE")
