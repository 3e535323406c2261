"""Recording commits, which of them a branch leads to, and which are rewrites of others."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy.dialects.sqlite import insert
from sqlmodel import col, delete, func, or_, update

from cursor_chat_history.store.changes.log import COMMIT, Change
from cursor_chat_history.store.changes.recording import log_changes
from cursor_chat_history.store.commits.commit import Commit
from cursor_chat_history.store.commits.rewrites import successors
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables import commits as tables
from cursor_chat_history.store.database.writing import Writing, among, write
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.exclusions.standing import is_excluded
from cursor_chat_history.store.repositories.finding import SELECT_REPOSITORIES, Repository
from cursor_chat_history.store.repositories.recording import save_repository
from cursor_chat_history.store.text.folders import as_folder
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.times.instants import now_ms, to_ms

_Held = tables.RepositoryCommit


def record_commits(store: Database, folder: str, *commits: Commit) -> None:
    """Add commits of the repository whose top is `folder`. Repeating it changes nothing."""
    top = as_folder(folder)
    if not top:
        raise InvalidInputError(f"A repository is named by its absolute path, and {folder!r} is not one.")
    for commit in commits:
        if len(commit.hash) < 7 or commit.hash.strip("0123456789abcdef"):
            raise InvalidInputError(f"{commit.hash[:80]!r} is not a commit's hash in lower-case hexadecimal.")
    if is_excluded(store, top):
        return
    with write(store) as writing:
        repository = writing.row(Repository, f"{SELECT_REPOSITORIES} WHERE top = :top", top=top)
        repository = repository or save_repository(writing, f"{top}/.git", top, None)
        writing.change(tables.Repository, repository.key, followed=True)
        _save(writing, repository, commits, reachable=True)


def save_commits(
    store: Database, repository: Repository, commits: Sequence[Commit], *, reachable: bool
) -> None:
    with write(store) as writing:
        _save(writing, repository, commits, reachable=reachable)


def set_reachable(store: Database, repository_key: int, hashes: Collection[str], reachable: bool) -> None:
    """Note whether a branch of the repository leads to these commits."""
    if not hashes:
        return
    with write(store) as writing:
        keys = writing.column(int, "SELECT key FROM commits WHERE commit_hash IN :hashes", hashes=hashes)
        is_chosen = col(_Held.commit_key).in_(among(keys))
        # Adding 0 keeps the planner from walking all of the repository's commits.
        is_here = col(_Held.repository_key) + 0 == repository_key
        writing.run(update(_Held).where(is_chosen, is_here).values(reachable=reachable))


def set_branch(store: Database, commit_hash: str, branch: str) -> None:
    with write(store) as writing:
        writing.run(update(tables.Commit).filter_by(commit_hash=commit_hash).values(branch=branch))


def record_rewrites(store: Database, pairs: Iterable[tuple[str, str]]) -> None:
    """Note pairs of an old hash and a new one. The new commit, and all made from it, count as changed."""
    rewrites = [{"old_hash": old, "new_hash": new} for old, new in pairs if old != new]
    if not rewrites:
        return
    with write(store) as writing:
        for rewrite in rewrites:
            if writing.run(insert(tables.Rewrite).on_conflict_do_nothing(), rewrite).rowcount:
                log_changes(writing, _changes_of(writing, successors(writing, rewrite["new_hash"])))


def _changes_of(writing: Writing, hashes: list[str]) -> list[Change]:
    return writing.rows(
        Change,
        """SELECT :kind AS kind, key, repository_key, NULL AS since, 0 AS position
        FROM commits
        CROSS JOIN repository_commits ON commit_key = key
        WHERE commit_hash IN :hashes""",
        kind=COMMIT,
        hashes=hashes,
    )


def _save(writing: Writing, repository: Repository, commits: Sequence[Commit], *, reachable: bool) -> None:
    if not commits:
        return
    _save_rows(writing, repository, commits)
    query = "SELECT commit_hash, key FROM commits WHERE commit_hash IN :hashes"
    keys = writing.mapping(str, int, query, hashes=[commit.hash for commit in commits])
    writing.run(delete(tables.CommitFile).where(col(tables.CommitFile.commit_key).in_(among(keys.values()))))
    files = [
        {"commit_key": keys[commit.hash], **file._asdict()} for commit in commits for file in commit.files
    ]
    writing.add_all(tables.CommitFile, files, "IGNORE")
    holding = insert(_Held)
    holding = holding.on_conflict_do_update(
        set_={"reachable": or_(_Held.reachable, holding.excluded.reachable)}
    )
    held = [
        {
            "commit_key": keys[commit.hash],
            "repository_key": repository.key,
            "committed_at": to_ms(commit.committed_at),
            "reachable": reachable,
        }
        for commit in commits
    ]
    writing.run(holding, held)
    log_changes(writing, (Change(COMMIT, key, repository.key) for key in keys.values()))


def _save_rows(writing: Writing, repository: Repository, commits: Sequence[Commit]) -> None:
    adding = insert(tables.Commit)
    # A deepened clone shows a commit's true parents, and an imported row has only a subject and one date.
    corrected = {
        "repo_path": func.coalesce(func.nullif(tables.Commit.repo_path, ""), adding.excluded.repo_path),
        "parents": adding.excluded.parents,
        "committed_at": adding.excluded.committed_at,
        "message": adding.excluded.message,
        "branch": func.coalesce(tables.Commit.branch, adding.excluded.branch),
    }
    rows = [
        {
            "commit_hash": commit.hash,
            "repo_path": repository.top,
            "branch": commit.branch,
            "author": commit.author,
            "parents": list(commit.parents),
            "authored_at": to_ms(commit.authored_at),
            "committed_at": to_ms(commit.committed_at),
            "created_at": now_ms(),
            "message": redact(commit.message, typed=False),
        }
        for commit in commits
    ]
    writing.run(adding.on_conflict_do_update(index_elements=["commit_hash"], set_=corrected), rows)
