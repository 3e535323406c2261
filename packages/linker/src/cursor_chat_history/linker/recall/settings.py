"""Where the user has turned recall on or off."""

from typing import NamedTuple

from cursor_chat_history.store.sqlite import Database, read


class RecallSettings(NamedTuple):
    """What the user chose for one repository, and by which rules its answers were prepared."""

    repository_key: int
    git_dir: str
    top: str
    enabled: bool
    with_shared: bool
    rules_version: int


def recall_settings(store: Database) -> list[RecallSettings]:
    """List the repositories where the user has turned recall on or off."""
    with read(store) as transaction:
        return transaction.rows(
            RecallSettings,
            """SELECT repository_key, git_dir, top, enabled, with_shared, rules_version
            FROM recall_settings
            JOIN repositories ON repositories.key = repository_key""",
        )
