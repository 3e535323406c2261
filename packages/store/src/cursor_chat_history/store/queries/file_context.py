"""Why a file, or some lines of it, are the way they are."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal

from cursor_chat_history.store.answers.links import (
    FileCommit,
    FileContext,
    FileConversation,
    KeywordMatch,
    LineOrigin,
)
from cursor_chat_history.store.database import AMONG, Store, Transaction, listed
from cursor_chat_history.store.file_lines import FileName, LineRange
from cursor_chat_history.store.queries.describing import conversation_row
from cursor_chat_history.store.queries.file_names import FileMatch, Involvement, match_file
from cursor_chat_history.store.queries.line_origins import line_origins
from cursor_chat_history.store.queries.link_rows import SUPERSEDED, commit_row
from cursor_chat_history.store.queries.lookup import find_commit, find_conversation
from cursor_chat_history.store.queries.reading import turn_around
from cursor_chat_history.store.queries.scope import Scope
from cursor_chat_history.store.queries.sql import Where, under
from cursor_chat_history.store.schema.message_ids import message_range, number_of
from cursor_chat_history.store.schema.tables import Commit, Conversation
from cursor_chat_history.store.search.terms import check_size

_EXCERPTS, _AROUND = 3, 50


def file_context(
    store: Store,
    name: FileName,
    *,
    keywords: Sequence[str] = (),
    limit: int = 5,
    lines: LineRange | None = None,
    scope: Scope | None = None,
) -> FileContext:
    """With `lines`, only the conversations and commits behind those. `keywords` filter conversations."""
    check_size(keywords)
    keywords = [keyword for keyword in keywords if keyword.strip()]
    with store.reading() as transaction:
        match = match_file(transaction, name)
        origins = line_origins(transaction, match, lines) if lines else None
        if origins is None:
            involved = match.conversations(transaction)
            commits = _commits(transaction, match, limit, scope)
        else:
            writers = (
                find_conversation(transaction, o.conversation_id) for o in origins if o.conversation_id
            )
            involved = {writer.key: Involvement(True, True, 0) for writer in writers}
            hashes = dict.fromkeys(origin.commit_hash for origin in origins if origin.commit_hash)
            commits = [_file_commit(transaction, find_commit(transaction, commit), True) for commit in hashes]
        elsewhere = None
        if scope:
            inside = scope.among(transaction, involved)
            elsewhere = len(involved) - len(inside)
            involved = {key: involved[key] for key in involved if key in inside}
            _withhold(transaction, scope, origins or [], commits)
        ranked = sorted(involved, key=involved.__getitem__, reverse=True)
        found = (
            _conversation(transaction, key, involved[key], None if lines else match, keywords)
            for key in ranked
        )
        conversations = list(islice(filter(None, found), limit))
    return FileContext(
        file_path=name.given,
        lines=origins,
        conversations=conversations,
        commits=commits,
        total_conversations=len(involved),
        elsewhere=elsewhere,
    )


def _withhold(
    transaction: Transaction, scope: Scope, origins: list[LineOrigin], commits: list[FileCommit]
) -> None:
    """Take other projects' conversations out of the lines and the commits."""
    named = {origin.conversation_id for origin in origins if origin.conversation_id}
    named.update(name for commit in commits for name in commit.conversation_ids)
    keys = {name: find_conversation(transaction, name).key for name in named}
    inside = scope.among(transaction, keys.values())
    for commit in commits:
        commit.conversation_ids = [name for name in commit.conversation_ids if keys[name] in inside]
    for origin in origins:
        if origin.conversation_id and keys[origin.conversation_id] not in inside:
            origin.conversation_id = None
            origin.turn = None
            origin.explanation = "What is known of this is in a conversation of another project."


def _conversation(
    transaction: Transaction,
    key: int,
    involvement: Involvement,
    match: FileMatch | None,
    keywords: Sequence[str],
) -> FileConversation | None:
    conversation = transaction.get_one(Conversation, key)
    matches = _keyword_matches(transaction, conversation, keywords) if keywords else None
    if matches == []:
        return None
    query = f"""SELECT message_id FROM edits CROSS JOIN messages ON messages.id = message_id
        WHERE conversation_key = ? AND +file_key {AMONG} ORDER BY undone, position LIMIT 1"""
    first_edit = transaction.value(query, (key, listed(match.files))) if match else None
    return FileConversation(
        conversation=conversation_row(transaction, conversation),
        relevance="direct" if involvement.is_direct else "indirect",
        edited=involvement.edited,
        turn=turn_around(transaction, key, number_of(first_edit)) if first_edit else None,
        keyword_matches=matches,
    )


def _keyword_matches(
    transaction: Transaction, conversation: Conversation, keywords: Sequence[str]
) -> list[KeywordMatch]:
    said = transaction.column(
        "SELECT text FROM messages WHERE id BETWEEN ? AND ?", message_range(conversation.key)
    )
    # The searchable text repeats the title and the first message, so it stands in only when they are absent.
    texts = [conversation.title, conversation.ai_summary, *said] if said else [conversation.searchable_text]
    matches = []
    for keyword in keywords:
        pattern = re.compile(re.escape(keyword), re.IGNORECASE)
        hits = [hit for text in texts if text for hit in pattern.finditer(text)]
        if hits:
            matches.append(
                KeywordMatch(keyword=keyword, count=len(hits), excerpts=[*map(_excerpt, hits[:_EXCERPTS])])
            )
    return matches


def _excerpt(hit: re.Match[str]) -> str:
    start, end = max(0, hit.start() - _AROUND), hit.end() + _AROUND
    return f"{'...' * (start > 0)}{' '.join(hit.string[start:end].split())}{'...' * (end < len(hit.string))}"


def _commits(transaction: Transaction, match: FileMatch, limit: int, scope: Scope | None) -> list[FileCommit]:
    where = Where()
    if scope:
        where.add(
            f"""EXISTS (SELECT 1 FROM repository_commits
            CROSS JOIN repositories ON repositories.key = repository_key
            WHERE commit_key = commits.key AND (git_dir = ? OR {under("top")}))""",
            scope.git_dir,
            *[scope.folder] * 3,
        )
    direct = listed(path for path, is_direct in match.paths.items() if is_direct)
    rows = transaction.run(
        f"""SELECT key, max(path {AMONG}) FROM commit_files CROSS JOIN commits ON key = commit_key
        WHERE path {AMONG} AND {match.in_repository} AND {where}
        GROUP BY key ORDER BY authored_at DESC, commit_hash""",
        (direct, listed(match.paths), *where.parameters),
    )
    standing = (
        row
        for row in rows
        if not transaction.value(f"SELECT {SUPERSEDED} FROM commits WHERE key = ?", row[:1])
    )
    commits = [
        _file_commit(transaction, transaction.get_one(Commit, key), d) for key, d in islice(standing, limit)
    ]
    rows.close()
    return commits


def _file_commit(transaction: Transaction, commit: Commit, is_direct: bool) -> FileCommit:
    linked = transaction.column(
        """SELECT conversation_id FROM links JOIN conversations ON conversations.key = conversation_key
        WHERE commit_key = ? ORDER BY confidence DESC, conversation_id""",
        (commit.key,),
    )
    relevance: Literal["direct", "indirect"] = "direct" if is_direct else "indirect"
    return FileCommit(commit=commit_row(transaction, commit), relevance=relevance, conversation_ids=linked)
