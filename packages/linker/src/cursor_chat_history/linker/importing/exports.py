"""Reading our own JSON export back."""

import json
import posixpath
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cursor_chat_history.linker.export import ExportedConversation
from cursor_chat_history.store import Edit, InvalidInputError, Message, ShownEdit, ShownMessage, Transcript
from cursor_chat_history.store.importing import Choice
from cursor_chat_history.store.text import after_moves, as_folder
from cursor_chat_history.store.times import to_ms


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
    raise InvalidInputError(f"{path} is neither a store nor a JSON export of ours: {cause}.")


def as_transcript(exported: ExportedConversation, top: str | None, moved: Mapping[str, str]) -> Transcript:
    """`top` is the folder of this machine that its relative paths are taken from."""
    about = exported.conversation
    return Transcript(
        about.conversation_id,
        about.agent,
        [_as_message(message, top, moved) for message in exported.messages],
        workspace=top,
        title=about.title,
        ai_summary=about.ai_generated_summary,
        branch=about.branch,
        model=about.model,
        created_at=about.created_at,
        updated_at=about.updated_at,
        format=about.format,
    )


def as_edit(edit: ShownEdit, top: str | None, moved: Mapping[str, str]) -> Edit:
    is_absolute = as_folder(edit.path) is not None
    path = after_moves(edit.path, moved) if is_absolute else posixpath.join(top or "/", edit.path)
    return Edit(posixpath.normpath(path), edit.added, edit.removed, edit.action)


def choices_of(exported: ExportedConversation) -> list[Choice]:
    return [
        Choice(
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


def _as_message(message: ShownMessage, top: str | None, moved: Mapping[str, str]) -> Message:
    is_call = message.role == "tool"
    return Message(
        message.role,
        message.text,
        None if message.time_inferred else message.time,
        tool=message.tool,
        tool_kind=message.tool_kind or ("other" if is_call else None),
        output=message.output or "",
        failed=bool(message.failed),
        undone=bool(message.undone),
        subagent=message.subagent,
        edits=[as_edit(edit, top, moved) for edit in message.edits or ()],
    )
