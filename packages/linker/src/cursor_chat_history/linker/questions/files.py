"""Why a file, or some lines of it, are the way they are."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import BlamedLine, blame
from cursor_chat_history.linker.git.checkouts import Checkouts, Located
from cursor_chat_history.linker.questions.commits import described_by_git, refuse_excluded, stored_commit
from cursor_chat_history.linker.questions.keywords import keyword_matches
from cursor_chat_history.linker.questions.line_origins import line_origins
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import FileCommit, FileContext, FileConversation, LineOrigin
from cursor_chat_history.store.links import (
    FileMatch,
    FileName,
    Involvement,
    file_commit,
    file_commits,
    file_conversation,
    file_involvements,
    match_file,
)
from cursor_chat_history.store.search import Scope, check_size, ids_in_scope


class FileAnswer(NamedTuple):
    context: FileContext
    code: Sequence[BlamedLine]
    """The lines that were asked about, with a few neighbours. Empty for a whole file."""


def why_file(
    store: Store,
    name: FileName,
    lines: tuple[int, int] | None,
    keywords: Sequence[str],
    limit: int | None,
    scope: Scope | None,
) -> FileAnswer:
    """With `lines`, give only the conversations and commits behind those. `keywords` filter conversations."""
    check_size(keywords)
    match = match_file(store, name)
    code: list[BlamedLine] = []
    origins = None
    if lines:
        located = Checkouts().locate(name.location)
        code = blame(name.location, located, *lines)
        if located:
            refuse_excluded(store, located.checkout)
        origins = line_origins(store, match, code, *lines)
        writers = dict.fromkeys(origin.conversation_id for origin in origins if origin.conversation_id)
        involved = [Involvement(conversation_id) for conversation_id in writers]
        commits = _commits_of(store, located, origins)
    else:
        involved = file_involvements(store, match)
        commits = file_commits(store, match, limit, scope)
    elsewhere = None
    if scope:
        everywhere = len(involved)
        involved = _keep_to_scope(store, scope, involved, origins or [], commits)
        elsewhere = everywhere - len(involved)
    conversations = _conversations(store, involved, None if lines else match, keywords)
    context = FileContext(
        file_path=name.given,
        lines=origins,
        conversations=list(islice(conversations, limit)),
        commits=commits,
        total_conversations=len(involved),
        elsewhere=elsewhere,
    )
    return FileAnswer(context, code)


def _commits_of(store: Store, located: Located | None, origins: list[LineOrigin]) -> list[FileCommit]:
    hashes = list(dict.fromkeys(origin.commit_hash for origin in origins if origin.commit_hash))
    found = {}
    for commit_hash in hashes:
        commit = stored_commit(store, commit_hash)
        if commit:
            found[commit_hash] = file_commit(store, commit.key)
    unstored = [commit_hash for commit_hash in hashes if commit_hash not in found]
    if located and unstored:
        for commit_hash, row in described_by_git(located.checkout, unstored).items():
            found[commit_hash] = FileCommit(commit=row, relevance="direct", conversation_ids=[])
    return [found[commit_hash] for commit_hash in hashes]


def _keep_to_scope(
    store: Store,
    scope: Scope,
    involved: list[Involvement],
    origins: list[LineOrigin],
    commits: list[FileCommit],
) -> list[Involvement]:
    """Take other projects' conversations out of the lines and the commits, and give the rest."""
    named = {involvement.conversation_id for involvement in involved}
    named.update(name for commit in commits for name in commit.conversation_ids)
    inside = ids_in_scope(store, scope, named)
    for commit in commits:
        commit.conversation_ids = [name for name in commit.conversation_ids if name in inside]
    for origin in origins:
        if origin.conversation_id and origin.conversation_id not in inside:
            origin.conversation_id = None
            origin.turn = None
            origin.explanation = "What is known of this is in a conversation of another project."
    return [involvement for involvement in involved if involvement.conversation_id in inside]


def _conversations(
    store: Store, involved: list[Involvement], match: FileMatch | None, keywords: Sequence[str]
) -> Iterator[FileConversation]:
    keywords = [keyword for keyword in keywords if keyword.strip()]
    for involvement in involved:
        matches = keyword_matches(store, involvement.conversation_id, keywords) if keywords else None
        if matches or not keywords:
            conversation = file_conversation(store, involvement, match)
            conversation.keyword_matches = matches
            yield conversation
