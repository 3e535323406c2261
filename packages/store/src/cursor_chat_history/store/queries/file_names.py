"""Which stored files a name means: the file in every worktree, under every name that it has had."""

import posixpath
from dataclasses import dataclass
from typing import NamedTuple

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.file_lines import FileName
from cursor_chat_history.store.queries.sql import containing, under
from cursor_chat_history.store.search.terms import check_size


class Involvement(NamedTuple):
    is_direct: bool
    edited: bool
    updated_at: int


@dataclass(frozen=True)
class FileMatch:
    """A file is `direct` if it is the very one named, and not merely inside that folder or so ending."""

    files: dict[int, bool]
    paths: dict[str, bool]
    repository_key: int | None

    def conversations(self, transaction: Transaction) -> dict[int, Involvement]:
        """Those that worked with the file, or that are linked by hand to a commit for it."""
        direct = listed(key for key, is_direct in self.files.items() if is_direct)
        rows = transaction.rows(
            f"""SELECT conversation_key, max(is_direct), max(edited), updated_at FROM (
                SELECT conversation_key, file_key {AMONG} AS is_direct, kind IN ('edited', 'shell') AS edited
                FROM conversation_files WHERE file_key {AMONG} AND kind != 'workspace'
                UNION ALL SELECT conversation_key, 1, 1 FROM commit_files CROSS JOIN links USING (commit_key)
                CROSS JOIN link_files ON link_key = links.key AND link_files.path = commit_files.path
                WHERE commit_files.path {AMONG} AND links.repository_key IS NULL AND {self.in_repository}
            ) CROSS JOIN conversations ON key = conversation_key GROUP BY 1""",
            (direct, listed(self.files), listed(self.paths)),
        )
        return {key: Involvement(*involvement) for key, *involvement in rows}

    @property
    def in_repository(self) -> str:
        """A condition on `commit_files`."""
        held = f"""EXISTS (SELECT 1 FROM repository_commits AS held
            WHERE held.commit_key = commit_files.commit_key
            AND held.repository_key = {self.repository_key})"""
        return held if self.repository_key else "1"


def match_file(transaction: Transaction, name: FileName) -> FileMatch:
    check_size([name.given])
    repository = transaction.value("SELECT key FROM repositories WHERE git_dir = ?", (name.git_dir,))
    paths = _former_names(transaction, repository, name.path) if repository and name.path else []
    files = dict(
        transaction.rows(
            f"""SELECT key, 0 FROM files WHERE {under("location")} UNION ALL
            SELECT key, 1 FROM files WHERE location = ? OR (+repository_key = ? AND path {AMONG})""",
            (*[name.location] * 4, repository, listed(paths)),
        )
    )
    exact = FileMatch(files, dict.fromkeys(paths, True), repository)
    query = f"SELECT 1 FROM commit_files WHERE path {AMONG} AND {exact.in_repository}"
    if name.exists or files or name.given == name.location or transaction.value(query, (listed(paths),)):
        return exact
    return _by_ending(transaction, name.given)


def _former_names(transaction: Transaction, repository_key: int, path: str) -> list[str]:
    return transaction.column(
        """WITH RECURSIVE named (name, until) AS (VALUES (?, 1 << 62) UNION
            SELECT old_path, committed_at FROM named CROSS JOIN commit_files ON path = name
            CROSS JOIN repository_commits USING (commit_key)
            WHERE repository_key = ? AND old_path NOT NULL AND committed_at <= until)
        SELECT DISTINCT name FROM named""",
        (path, repository_key),
    )


def _by_ending(transaction: Transaction, given: str) -> FileMatch:
    """A relative name that the current project does not have is looked for in all of them."""
    given = posixpath.normpath(given)
    rows = transaction.rows(
        """SELECT key, path, path IS ?1 OR EXISTS (
            SELECT 1 FROM conversations
            WHERE workspace_root = substr(location, 1, length(location) - length(?1) - 1))
        FROM files WHERE name = ?2 AND location LIKE ?3 ESCAPE '^'""",
        (given, posixpath.basename(given), containing(f"/{given}")[:-1]),
    )
    inside = "SELECT key, path, 0 FROM files WHERE location LIKE ? ESCAPE '^'"
    rows = rows or transaction.rows(inside, (containing(f"/{given}/"),))
    paths = {path: False for _, path, _ in rows if path} | {given: True}
    return FileMatch({key: is_direct for key, _, is_direct in rows}, paths, None)
