"""Reading what has been shared. A conversation that we hold speaks for itself, so its parts are left out."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cursor_chat_history.store.answers.links import ConversationRow, Reason
from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import read
from cursor_chat_history.store.times.instants import from_ms

IS_NOT_HELD = """NOT EXISTS (
    SELECT 1 FROM conversations AS held WHERE held.conversation_id = shared_parts.conversation_id)"""


class SharedPart(NamedTuple):
    key: int
    conversation_id: str
    agent: str
    shared_by: str
    commit_hash: str
    """The commit that its note is on. A rebase or a squash may have put its lines into another."""
    path: str
    time: int
    checksums: list[str]
    is_moved: bool


class SharedTotals(NamedTuple):
    writers: list[str]
    commits: int
    conversations: int
    skipped: dict[str, int]
    """How many notes, for each cause."""


class _Quote(NamedTuple):
    text: str
    speaker: str
    message_number: int


class _Stored(NamedTuple):
    ref: str
    commit_hash: str
    blob: str


def has_shared_parts(store: Database, repository_key: int) -> bool:
    with read(store) as reading:
        return reading.exists("SELECT 1 FROM shared_notes WHERE repository_key = :key", key=repository_key)


def is_shared(store: Database, conversation_id: str) -> bool:
    with read(store) as reading:
        return reading.exists("SELECT 1 FROM shared_parts WHERE conversation_id = :id", id=conversation_id)


def shared_parts(
    store: Database, repository_key: int, paths: Collection[str], *, with_held: bool = False
) -> list[SharedPart]:
    """List the parts of these files, oldest first."""
    with read(store) as reading:
        return reading.rows(
            SharedPart,
            f"""SELECT shared_parts.key, conversation_id, agent, shared_by, commit_hash,
                path, time, checksums, is_moved
            FROM shared_parts
            CROSS JOIN shared_notes ON shared_notes.key = note_key
            WHERE path IN :paths AND repository_key = :repository AND (:with_held OR {IS_NOT_HELD})
            ORDER BY time, shared_parts.key""",
            paths=list(paths),
            repository=repository_key,
            with_held=with_held,
        )


def quotes_of(store: Database, part: SharedPart) -> list[Reason]:
    query = "SELECT text, speaker, message_number FROM shared_quotes WHERE part_key = :key ORDER BY key"
    with read(store) as reading:
        quotes = reading.rows(_Quote, query, key=part.key)
    return [Reason.model_validate({**quote._asdict(), "passage": quote.text}) for quote in quotes]


def shared_row(parts: Sequence[SharedPart]) -> ConversationRow:
    """Describe a conversation by some of its parts, which are all that we know of it."""
    return ConversationRow(
        conversation_id=parts[0].conversation_id,
        agent=parts[0].agent,
        workspace_root=None,
        project_name=None,
        title=None,
        summary=None,
        ai_summary=None,
        relevant_files=[],
        attached_folders=[],
        captured_files=sorted({part.path for part in parts}),
        searchable_text=None,
        created_at=from_ms(min(part.time for part in parts)),
        updated_at=from_ms(max(part.time for part in parts)),
        last_hook_event=None,
        shared_by=parts[0].shared_by,
    )


def stored_blobs(store: Database, repository_key: int) -> dict[str, dict[str, str]]:
    """Give the blob that each note was read from, by its ref and then by its commit."""
    query = "SELECT ref, commit_hash, blob FROM shared_notes WHERE repository_key = :repository"
    blobs: dict[str, dict[str, str]] = {}
    with read(store) as reading:
        for note in reading.each(_Stored, query, repository=repository_key):
            blobs.setdefault(note.ref, {})[note.commit_hash] = note.blob
    return blobs


def shared_totals(store: Database, repository_key: int, refs: Collection[str]) -> SharedTotals:
    notes = "repository_key = :repository AND ref IN :refs"
    parts = f"shared_notes JOIN shared_parts ON note_key = shared_notes.key WHERE {notes}"
    values = {"repository": repository_key, "refs": list(refs)}
    with read(store) as reading:
        return SharedTotals(
            writers=reading.column(str, f"SELECT DISTINCT shared_by FROM {parts} ORDER BY 1", **values),
            commits=reading.count(f"SELECT count(DISTINCT commit_hash) FROM {parts}", **values),
            conversations=reading.count(f"SELECT count(DISTINCT conversation_id) FROM {parts}", **values),
            skipped=reading.mapping(
                str,
                int,
                f"SELECT problem, count(*) FROM shared_notes WHERE {notes} AND problem NOT NULL GROUP BY 1",
                **values,
            ),
        )


def own_identities(store: Database) -> list[str]:
    with read(store) as reading:
        return reading.column(str, "SELECT identity FROM own_identities")
