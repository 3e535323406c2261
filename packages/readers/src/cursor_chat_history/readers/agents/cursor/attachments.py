"""The files and folders that were attached to a prompt or a chat in Cursor's editor."""

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.formats.editor_windows import uri_path, uri_paths
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.loose_json import list_at
from cursor_chat_history.store import Touch


def selected_files(context: wire.Context, workspace: str | None) -> list[Touch]:
    """The files in a context. One that Cursor added merely because it was open was seen, but not chosen."""
    touches = []
    for selection in (*context.file_selections, *context.selections):
        path = uri_path(selection.uri, workspace)
        if path:
            touches.append(Touch(path, "open" if selection.added_without_mention else "attached"))
    return touches


def selected_folders(context: wire.Context, workspace: str | None) -> list[str]:
    return uri_paths((folder.uri or folder.relative_path for folder in context.folder_selections), workspace)


def bubble_files(bubble: wire.Bubble, workspace: str | None) -> list[Touch]:
    """The files that went with a prompt."""
    chunks = [chunk.relative_workspace_path for chunk in fit_each(bubble.code_chunks, wire.CodeChunk)]
    seen = uri_paths(chunks + list_at(bubble.relevant_files), workspace)
    selected = selected_files(fit(bubble.context, wire.Context), workspace)
    return selected + [Touch(path, "open") for path in seen]


def bubble_folders(bubble: wire.Bubble, workspace: str | None) -> list[str]:
    """The folders that went with a prompt."""
    selected = selected_folders(fit(bubble.context, wire.Context), workspace)
    return selected + uri_paths(list_at(bubble.attached_folders), workspace)
