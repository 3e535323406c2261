"""Reading our own JSON export back, for an import."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cursor_chat_history.linker.disclosure.withheld import SharingChoice
from cursor_chat_history.linker.linking.manual_links import ManualChoice
from cursor_chat_history.linker.stored_repositories import KnownHistory
from cursor_chat_history.linker.transfer.json_format import ExportedConversation, ExportedPath
from cursor_chat_history.store import (
    Edit,
    InvalidInputError,
    Message,
    ShownEdit,
    ShownMessage,
    Touch,
    Transcript,
)
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.paths import after_moves, as_folder
from cursor_chat_history.store.write.conversations import Capture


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
