"""Reading what an import brings: our own JSON export, or a conversation in another store.

A store's conversation is read as it is kept there, so that nothing is lost on its way into ours.
"""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from cursor_chat_history.linker.disclosure.withheld import SharingChoice
from cursor_chat_history.linker.linking.manual_links import ManualChoice
from cursor_chat_history.linker.stored_repositories import KnownHistory
from cursor_chat_history.linker.transfer.json_format import ExportedConversation, ExportedPath
from cursor_chat_history.store import (
    Edit,
    InvalidInputError,
    Message,
    Role,
    ShownEdit,
    ShownMessage,
    Tokens,
    ToolKind,
    Touch,
    Transcript,
)
from cursor_chat_history.store.dates import from_ms, to_ms
from cursor_chat_history.store.message_ids import message_range
from cursor_chat_history.store.paths import after_moves, as_folder
from cursor_chat_history.store.sqlite import Database, ReadTransaction, columns_of, read
from cursor_chat_history.store.write import prepare
from cursor_chat_history.store.write.conversations import Capture
from cursor_chat_history.store.write.messages import hooked_edits, stored_content
from cursor_chat_history.store.write.prepare import (
    MessageContent,
    PreparedTranscript,
    StoredClaim,
    StoredEdit,
)


@dataclass
class CopiedConversation:
    """A conversation from another machine, ready to be merged into the store."""

    prepared: PreparedTranscript
    hooked_edits: Sequence[tuple[int, StoredEdit]] = ()
    """The edits that only a hook reported, each with its time."""
    hooked_claims: Sequence[StoredClaim] = ()
    summaries: Mapping[str, object] = field(default_factory=dict)
    """All that is known of a conversation with no messages, such as the TypeScript program kept."""


class _ConversationColumns(NamedTuple):
    key: int
    agent: str
    format: str
    workspace_root: str | None
    title: str | None
    ai_summary: str | None
    first_message: str | None
    summary: str | None
    searchable_text: str | None
    extra_terms: str | None
    branch: str | None
    model: str | None
    created_at: datetime
    updated_at: datetime
    forked_at: int | None


class _MessageColumns(NamedTuple):
    id: int
    digest: int
    role: Role
    time: datetime
    time_inferred: bool
    tool: str | None
    tool_kind: ToolKind | None
    subagent: str | None
    undone: bool
    input: int | None
    output: int
    cached: int


def read_export(path: Path) -> list[ExportedConversation]:
    """Read what `export --format json` wrote, or the one conversation that `show --json` did."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        if text.lstrip().startswith("{"):
            text = f"[{text}]"
        return TypeAdapter(list[ExportedConversation]).validate_json(text)
    except UnicodeDecodeError:
        cause = "it is not text"
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['msg']} at {'.'.join(map(str, first['loc']))}".removesuffix(" at ")
    raise InvalidInputError(
        f"{path} is neither a store nor a JSON export of ours: {cause}. `export -o FILE.json` makes one."
    )


def histories_in(everything: Iterable[ExportedConversation]) -> list[KnownHistory]:
    """Gather what an export tells of each project. Up to release 0.6.0, that was only its linked commits."""
    histories: dict[str, KnownHistory] = {}
    for exported in everything:
        top = _project_of(exported)
        known = exported.repository
        if top and top not in histories:
            described = (known.origin, known.tips, known.commits) if known else (None, [], [])
            histories[top] = KnownHistory(top, *described, linked=[])
        if top:
            histories[top].linked.extend(exported.conversation.commits)
    return list(histories.values())


def withheld_in(exported: ExportedConversation) -> list[SharingChoice]:
    """Give the choices to withhold that an exported conversation carries."""
    conversation_id = exported.conversation.conversation_id
    return [
        SharingChoice(each.name, conversation_id, True, to_ms(each.chosen_at)) for each in exported.withheld
    ]


def link_choices_in(exported: ExportedConversation) -> list[ManualChoice]:
    """Give the links that the user made or removed by hand in an exported conversation."""
    return [
        ManualChoice(
            exported.conversation.conversation_id,
            choice.is_linked,
            choice.confidence,
            choice.files,
            choice.commit_hash,
            choice.author,
            choice.message,
            to_ms(choice.committed_at),
        )
        for choice in exported.manual_links
    ]


def _project_of(exported: ExportedConversation) -> str | None:
    """Give the other machine's folder that the conversation's relative paths are taken from."""
    return exported.repository.top if exported.repository else exported.conversation.workspace_root


class ExportReader:
    """Turns one exported conversation back into what the store records, with this machine's paths."""

    def __init__(self, exported: ExportedConversation, moved: Mapping[str, str]) -> None:
        self._exported = exported
        self._moved = moved
        self._top = after_moves(_project_of(exported) or "/", moved)
        self._paths: dict[int | None, list[ExportedPath]] = defaultdict(list)
        for used in exported.places:
            self._paths[used.message_number].append(used)

    def transcript(self) -> Transcript:
        about = self._exported.conversation
        return Transcript(
            about.conversation_id,
            about.agent,
            list(map(self._message, self._exported.messages)),
            workspace=about.workspace_root and after_moves(about.workspace_root, self._moved),
            other_projects=[after_moves(folder, self._moved) for folder in self._exported.visited],
            title=about.title,
            ai_summary=about.ai_generated_summary,
            branch=about.branch,
            model=about.model,
            created_at=about.created_at,
            updated_at=about.updated_at,
            format=about.format,
        )

    def captures(self) -> list[Capture]:
        """Give the edits that only a hook reported."""
        about = self._exported.conversation
        return [
            Capture(
                conversation_id=about.conversation_id,
                agent=about.agent,
                event="import",
                is_copy=True,
                time=edit.time,
                edits=[self._edit(edit, self._exported.places)],
            )
            for edit in self._exported.hooked_edits
        ]

    def _message(self, message: ShownMessage) -> Message:
        paths = self._paths[message.number]
        located = [(after_moves(used.location, self._moved), used.kind) for used in paths]
        return Message(
            message.role,
            message.text,
            None if message.time_inferred else message.time,
            tool=message.tool,
            tool_kind=message.tool_kind or ("other" if message.role == "tool" else None),
            output=message.output or "",
            arguments=message.arguments or "",
            failed=bool(message.failed),
            refused=bool(message.refused),
            undone=bool(message.undone),
            subagent=message.subagent,
            edits=[self._edit(edit, paths) for edit in message.edits or ()],
            touches=[Touch(path, kind) for path, kind in located if kind != "edit" and kind != "folder"],
            other_folders=[path for path, kind in located if kind == "folder"],
            saw_private=message.number in self._exported.saw_private,
        )

    def _edit(self, edit: ShownEdit, paths: Iterable[ExportedPath]) -> Edit:
        """Give an edit its whole path here. The exported one is from the top of the file's own repository."""
        edited = (used.location for used in paths if used.kind == "edit")
        location = next((name for name in edited if name.endswith(f"/{edit.path}")), edit.path)
        is_absolute = as_folder(location) is not None
        path = after_moves(location, self._moved) if is_absolute else posixpath.join(self._top, location)
        hunks = list(filter(None, edit.hunks or ()))
        return Edit(posixpath.normpath(path), edit.added, edit.removed, edit.action, hunks=hunks)


def copy_conversation(
    store: Database, conversation_id: str, moved_folders: Mapping[str, str]
) -> CopiedConversation:
    """Read a conversation from another store. `moved_folders` says where its folders are on this machine."""
    with read(store) as transaction:
        columns = columns_of(_ConversationColumns, "conversations")
        query = f"SELECT {columns} FROM conversations WHERE conversation_id = :id"
        row = transaction.only(_ConversationColumns, query, id=conversation_id)
        messages = _read_messages(transaction, row.key)
        contents = [
            _moved_content(stored_content(transaction, message.id), moved_folders) for message in messages
        ]
        transcript = _transcript_without_messages(transaction, conversation_id, row)
        transcript.moved_folders = moved_folders
        transcript.messages = list(map(_as_message, messages, contents))
        prepared = PreparedTranscript.of_stored(
            transcript,
            contents,
            times=[to_ms(message.time) for message in messages],
            digests=[message.digest for message in messages],
        )
        prepared.is_undated = transaction.exists(
            "SELECT 1 FROM edits WHERE conversation_key = :key AND undated", key=row.key
        )
        copied = CopiedConversation(
            prepared,
            _hooked_edits(transaction, row.key, moved_folders),
            _moved_claims(_hooked_claims(transaction, row.key), moved_folders),
        )
    if not messages:
        kept = ("first_message", "summary", "searchable_text", "extra_terms")
        copied.summaries = {name: getattr(row, name) for name in kept}
    return copied


def _transcript_without_messages(
    transaction: ReadTransaction, conversation_id: str, row: _ConversationColumns
) -> Transcript:
    def files(*kinds: str) -> list[str]:
        return transaction.column(
            str,
            """SELECT location FROM conversation_files CROSS JOIN files ON files.key = file_key
            WHERE conversation_key = :key AND kind IN :kinds""",
            key=row.key,
            kinds=kinds,
        )

    visited = transaction.column(
        str, "SELECT location FROM visits WHERE conversation_key = :key", key=row.key
    )
    return Transcript(
        conversation_id,
        row.agent,
        [],
        workspace=row.workspace_root,
        other_projects=[*visited, *files("edited", "read", "open", "shell")],
        title=row.title,
        ai_summary=row.ai_summary,
        branch=row.branch,
        model=row.model,
        created_at=from_ms(row.forked_at) if row.forked_at else row.created_at,
        updated_at=row.updated_at,
        format=row.format,
        relevant_files=files("attached"),
        attached_folders=files("folder"),
    )


def _read_messages(transaction: ReadTransaction, key: int) -> list[_MessageColumns]:
    first, last = message_range(key)
    return transaction.rows(
        _MessageColumns,
        """SELECT id, digest, role, time, time_inferred, tool, tool_kind, subagent, undone,
            input, token_counts.output, cached
        FROM messages
        LEFT JOIN token_counts ON message_id = id
        WHERE position BETWEEN :first AND :last
        ORDER BY position""",
        first=first,
        last=last,
    )


def _as_message(row: _MessageColumns, content: MessageContent) -> Message:
    return Message(
        row.role,
        content.text,
        None if row.time_inferred else row.time,
        tool=row.tool,
        tool_kind=row.tool_kind,
        subagent=row.subagent,
        undone=row.undone,
        saw_private=content.saw_private,
        tokens=None if row.input is None else Tokens(row.input, row.output, row.cached),
    )


def _hooked_edits(
    transaction: ReadTransaction, key: int, moved: Mapping[str, str]
) -> list[tuple[int, StoredEdit]]:
    return [
        (time, edit._replace(location=after_moves(edit.location, moved)))
        for time, edit in hooked_edits(transaction, key)
    ]


def _hooked_claims(transaction: ReadTransaction, key: int) -> list[StoredClaim]:
    return transaction.rows(
        StoredClaim,
        """SELECT location AS folder, started_at, ended_at, hash, subject
        FROM commit_claims
        LEFT JOIN files ON files.key = folder_key
        WHERE conversation_key = :key AND message_id IS NULL""",
        key=key,
    )


def _moved_content(content: MessageContent, moved: Mapping[str, str]) -> MessageContent:
    """Give a message's content with this machine's paths."""
    return replace(prepare.with_moved_folders(content, moved), claims=_moved_claims(content.claims, moved))


def _moved_claims(claims: Sequence[StoredClaim], moved: Mapping[str, str]) -> list[StoredClaim]:
    return [claim._replace(folder=claim.folder and after_moves(claim.folder, moved)) for claim in claims]
