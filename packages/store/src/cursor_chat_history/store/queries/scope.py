"""Keeping an answer to one project, so that its agent is not handed another's words."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.queries.projects import as_folder
from cursor_chat_history.store.queries.sql import Where, under


@dataclass(frozen=True)
class Scope:
    """A project: a checkout's top with its repository's git directory, or a plain folder."""

    folder: str
    git_dir: str | None = None

    def repository_key(self, transaction: Transaction) -> int | None:
        key: int | None = transaction.value("SELECT key FROM repositories WHERE git_dir = ?", (self.git_dir,))
        return key

    def condition(self, transaction: Transaction) -> Where:
        """On the table `conversations`."""
        repository = self.repository_key(transaction)
        choices = Where()
        choices.add("repository_key = ?", repository)
        for folder in {self.folder, as_folder(os.path.realpath(self.folder)) or self.folder}:
            choices.add(under("workspace_root"), *[folder] * 3)
            # It edited this project from above it, or from no project at all.
            choices.add(
                f"""(repository_key IS NULL
                    OR substr(?, 1, length(workspace_root) + 1) = workspace_root || '/')
                AND conversations.key IN (
                    SELECT conversation_key FROM files CROSS JOIN conversation_files ON file_key = files.key
                    WHERE kind = 'edited' AND ({under("location")} OR files.repository_key = ?))""",
                *[folder] * 4,
                repository,
            )
        # It made a commit of this history in another clone, or the user linked it to one.
        choices.add(
            """conversations.key IN (
                SELECT conversation_key FROM links CROSS JOIN repository_commits USING (commit_key)
                CROSS JOIN conversations AS maker ON maker.key = conversation_key
                WHERE +repository_commits.repository_key = ? AND NOT uncertain
                AND (status = 'manual' OR links.repository_key = maker.repository_key))""",
            repository,
        )
        where = Where()
        where.add(f"coalesce({' OR '.join(choices.conditions)}, 0)", *choices.parameters)
        return where

    def among(self, transaction: Transaction, keys: Iterable[int]) -> set[int]:
        """Those of these conversations that are the project's."""
        where = self.condition(transaction)
        query = f"SELECT key FROM conversations WHERE key {AMONG} AND {where}"
        return set(transaction.column(query, [listed(keys), *where.parameters]))


def narrowed(transaction: Transaction, where: Where, scope: Scope | None) -> tuple[Where, int | None]:
    """The conditions within the scope, and how many conversations meet them outside it."""
    if scope is None:
        return where, None
    inside = scope.condition(transaction)
    query = f"SELECT count(*) FROM conversations WHERE {where} AND NOT {inside}"
    parameters = [*where.parameters, *inside.parameters]
    return Where([*where.conditions, *inside.conditions], parameters), transaction.value(query, parameters)
