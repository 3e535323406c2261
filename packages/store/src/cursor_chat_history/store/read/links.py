"""Links between conversations and commits: as the linker hands them in, as stored, and as answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.query import Filter, Scope
from cursor_chat_history.store.read.commits import commit_named, commit_row
from cursor_chat_history.store.read.conversations import (
    WORKED_KINDS,
    FileLists,
    StoredConversation,
    conversation_by_id,
    conversation_named,
    conversation_row,
    conversations_by_key,
)
from cursor_chat_history.store.read.files import FileName, involvements, resolve_file
from cursor_chat_history.store.read.filters import filter_condition, narrow_to_scope
from cursor_chat_history.store.read.listing import count_conversations, newest_keys
from cursor_chat_history.store.read.messages import (
    current_commits,
    first_not_undone,
    tokens_used,
    turn_around,
)
from cursor_chat_history.store.results import (
    CommitConversations,
    ConversationCommits,
    ConversationCommitsList,
    Evidence,
    LinkedCommit,
    LinkedConversation,
    LinkRow,
    ManualLink,
    TokenUse,
)
from cursor_chat_history.store.sqlite import Database, ReadTransaction, Sql, all_of, read
from cursor_chat_history.store.words import counted, storable

_BY_STRENGTH = ("manual", "commit", "lines", "files")

_SELECT = """SELECT links.key, conversation_key, conversation_id, commit_key, commit_hash,
        status, confidence, evidence, matched_lines, total_lines, message_numbers,
        links.created_at,
        (SELECT json_group_array(path) FROM link_files WHERE link_key = links.key) AS files
    FROM links
    CROSS JOIN conversations ON conversations.key = conversation_key
    CROSS JOIN commits ON commits.key = commit_key"""

_HINT_WORDING = {
    "unproven": "it worked on {files}, but nothing shows that the commit is its work",
    "follow-up": "the commit follows its work on {files}, but has none of its lines",
    "looked": "it looked at {files} shortly before, but did not change that",
    "active": "it was going on in this repository at the time",
}

EvidenceKind: TypeAlias = Literal["commit", "lines", "files", "manual"]


class WrittenLines(NamedTuple):
    """The lines of a commit that one message wrote in one file."""

    path: str
    message_number: int
    """The message's number, or 0 for edits that only a hook reported."""
    edited_at: int
    checksums: set[str]
    adjusted: dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class NewLink:
    """A link that was decided on for a commit, as it is handed to the store."""

    conversation_key: int
    evidence: EvidenceKind
    confidence: float
    files: Sequence[str] = ()
    matched_lines: int = 0
    total_lines: int = 0
    message_numbers: Sequence[int] = ()
    written: Sequence[WrittenLines] = ()


class StoredLink(NamedTuple):
    """A link's row, with the names of its conversation and its commit, and its files."""

    key: int
    conversation_key: int
    conversation_id: str
    commit_key: int
    commit_hash: str
    status: str
    confidence: float
    evidence: str
    matched_lines: int
    total_lines: int
    message_numbers: list[int]
    created_at: datetime
    files: list[str]


def conversation_commits(
    store: Database,
    conversation_id: str | None = None,
    *,
    project: str | None = None,
    file: FileName | None = None,
    limit: int = 10,
    offset: int = 0,
    scope: Scope | None = None,
) -> ConversationCommitsList:
    """List conversations with their commits, newest first.

    An id overrides the other filters, and then `offset` counts its commits.
    """
    with read(store) as transaction:
        if conversation_id:
            result = _with_commits(transaction, conversation_named(transaction, conversation_id), offset)
            return ConversationCommitsList(results=[result], total_found=1)
        conditions = [filter_condition(transaction, Filter(project=project, include_empty=True))]
        if file:
            involved = involvements(transaction, resolve_file(transaction, file))
            conditions.append(Sql("key IN :keys", keys=[involvement.key for involvement in involved]))
        condition, elsewhere = narrow_to_scope(transaction, all_of(conditions), scope)
        conversations = conversations_by_key(transaction, newest_keys(transaction, condition, limit, offset))
        return ConversationCommitsList(
            results=[_with_commits(transaction, conversation) for conversation in conversations],
            total_found=count_conversations(transaction, condition),
            elsewhere=elsewhere,
        )


def commit_conversations(store: Database, commit_hash: str) -> CommitConversations:
    """List the conversations that are linked to a commit, with the strongest link first."""
    with read(store) as transaction:
        key = commit_named(transaction, commit_hash).key
        links = [_link_row(transaction, link) for link in links_of_commit(transaction, key)]
        return CommitConversations(
            commit=commit_row(transaction, key, with_body=True),
            conversations=[_with_turn(transaction, link) for link in links],
            nearby=[_with_turn(transaction, guess) for guess in _nearby_of_commit(transaction, key)],
        )


def propose_link(
    store: Database,
    conversation_id: str,
    commit_hash: str,
    files: Sequence[str] | None = None,
    confidence: float = 1,
) -> ManualLink:
    """Describe the link that `record_link` would make. With no `files`, it has those that both share."""
    if not 0 <= confidence <= 1:
        raise InvalidInputError(f"The confidence must be between 0 and 1, not {confidence}.")
    with read(store) as transaction:
        conversation = conversation_named(transaction, conversation_id)
        commit = commit_row(transaction, commit_named(transaction, commit_hash).key)
        worked_on = set(FileLists(transaction, conversation).of(*WORKED_KINDS))
    if files is None:
        files = [path for path in commit.changed_files if path in worked_on]
    return ManualLink(
        conversation_id=conversation.conversation_id,
        commit_hash=commit.commit_hash,
        matched_files=list(map(storable, files)),
        confidence=confidence,
        status="preview",
    )


def links_of_commit(transaction: ReadTransaction, commit_key: int | Sql) -> list[StoredLink]:
    """List a commit's links, strongest first. Its key may be given as a subquery."""
    links = transaction.rows(StoredLink, f"{_SELECT} WHERE commit_key = :key", key=commit_key)
    return sorted(links, key=_strongest_first)


def conversation_links(store: Database, conversation_key: int) -> list[StoredLink]:
    with read(store) as transaction:
        return _links_of_conversation(transaction, conversation_key)


def repository_links(store: Database, repository_key: int) -> list[StoredLink]:
    """List the links of all of a repository's commits, oldest commit first."""
    with read(store) as transaction:
        return transaction.rows(
            StoredLink,
            f"""{_SELECT}
            WHERE EXISTS (
                SELECT 1 FROM repository_commits AS member
                WHERE member.commit_key = commits.key AND member.repository_key = :repository)
            ORDER BY committed_at, commits.key, confidence DESC, conversation_id""",
            repository=repository_key,
        )


def _links_of_conversation(transaction: ReadTransaction, conversation_key: int) -> list[StoredLink]:
    return transaction.rows(StoredLink, f"{_SELECT} WHERE conversation_key = :key", key=conversation_key)


def _strongest_first(link: StoredLink) -> tuple[float, int, int, str]:
    return -link.confidence, _BY_STRENGTH.index(link.evidence), -link.matched_lines, link.conversation_id


def _with_commits(
    transaction: ReadTransaction, conversation: StoredConversation, offset: int = 0
) -> ConversationCommits:
    links = {link.commit_key: link for link in _links_of_conversation(transaction, conversation.key)}
    commits = [
        LinkedCommit(commit=commit_row(transaction, key), link=_link_row(transaction, links[key]))
        for key in list(current_commits(transaction, conversation.key))[offset:]
    ]
    return ConversationCommits(conversation=conversation_row(transaction, conversation), commits=commits)


def _with_turn(transaction: ReadTransaction, link: LinkRow) -> LinkedConversation:
    conversation = conversation_by_id(transaction, link.conversation_id)
    turn = None
    if link.evidence.message_numbers:
        number = first_not_undone(transaction, conversation.key, link.evidence.message_numbers)
        turn = turn_around(transaction, conversation.key, number)
    return LinkedConversation(conversation=conversation_row(transaction, conversation), link=link, turn=turn)


def _link_row(transaction: ReadTransaction, link: StoredLink) -> LinkRow:
    return LinkRow(
        conversation_id=link.conversation_id,
        commit_hash=link.commit_hash,
        matched_files=link.files,
        confidence=link.confidence,
        status=link.status,
        created_at=link.created_at,
        evidence=Evidence(
            kind=link.evidence,
            matched_lines=link.matched_lines,
            total_lines=link.total_lines,
            message_numbers=link.message_numbers,
        ),
        explanation=_explain_link(link),
        tokens=_tokens_for(transaction, link),
    )


def _tokens_for(transaction: ReadTransaction, link: StoredLink) -> TokenUse | None:
    """Count the tokens since the last message behind the previous commit, so that none counts twice."""
    if not link.message_numbers:
        return None
    last = max(link.message_numbers)
    previous = transaction.count(
        """SELECT max(last)
        FROM (
            SELECT (SELECT max(value) FROM json_each(message_numbers)) AS last
            FROM links
            WHERE conversation_key = :key)
        WHERE last < :last""",
        key=link.conversation_key,
        last=last,
    )
    return tokens_used(transaction, [link.conversation_key], previous, last)[0]


def _explain_link(link: StoredLink) -> str:
    """Give a link's reason in one sentence."""
    files = _name_or_count(link.files)
    lines = f"{counted(link.total_lines, 'changed line')}, in {files}"
    if link.evidence == "manual":
        return "Linked by hand."
    if link.evidence == "commit" and not link.matched_lines:
        return "This conversation made the commit."
    if link.evidence == "commit":
        return f"This conversation made the commit and wrote {link.matched_lines:,} of its {lines}."
    if link.evidence == "lines" and not link.matched_lines:
        return f"What this conversation wrote in {files} was changed before the commit."
    if link.evidence == "lines":
        return f"This conversation wrote {link.matched_lines:,} of the commit's {lines}."
    return f"This conversation worked on {files} before the commit, and left no lines to compare."


def _nearby_of_commit(transaction: ReadTransaction, commit_key: int) -> list[LinkRow]:
    """List the conversations that may explain a commit, the likeliest first.

    They are guesses, and are shown apart from links. A commit that has a link needs none.
    """
    guesses = transaction.rows(
        LinkRow,
        """SELECT conversation_id, commit_hash, files AS matched_files, confidence, 'nearby' AS status,
            nearby.created_at, hint AS explanation,
            json_object('kind', 'none', 'matched_lines', 0, 'total_lines', 0, 'uncertain', 1,
                'message_numbers', json(message_numbers)) AS evidence
        FROM nearby
        CROSS JOIN conversations ON conversations.key = conversation_key
        CROSS JOIN commits ON commits.key = commit_key
        WHERE commit_key = :commit
        AND NOT EXISTS (SELECT 1 FROM links WHERE commit_key = :commit)
        AND conversation_key NOT IN (SELECT conversation_key FROM link_removals WHERE commit_key = :commit)
        ORDER BY confidence DESC, conversation_id""",
        commit=commit_key,
    )
    for guess in guesses:
        guess.explanation = _explain_hint(guess.explanation, guess.matched_files)
    return guesses


def _explain_hint(hint: str, files: list[str]) -> str:
    return f"Only a guess: {_HINT_WORDING[hint].format(files=_name_or_count(files))}."


def _name_or_count(files: list[str]) -> str:
    return files[0] if len(files) == 1 else counted(len(files), "file")
