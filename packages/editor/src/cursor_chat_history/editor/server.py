"""The language server. Besides hovers, it answers three requests of the extension's."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.uris import to_fs_path, uri_scheme

from cursor_chat_history.editor import hover
from cursor_chat_history.editor.keeping_up import SyncStarter
from cursor_chat_history.editor.lines import LineReasons, OpenFiles
from cursor_chat_history.linker import History
from cursor_chat_history.linker.git.checkouts import real_path
from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.code_lines import lines_of
from cursor_chat_history.store.paths import log_fault, log_path
from cursor_chat_history.store.words import printable

REASONS = "chatHistory/reasons"
"""Takes a `uri` and a `line`, counted from 0, and gives the hint, the hover and the conversation."""
CONVERSATION = "chatHistory/conversation"
"""Takes the same, and gives the conversation and the message, even if they hold no reason."""
SAVED_LINES = "chatHistory/savedLines"
"""Takes a `uri`, a `start` and an `end`, counted from 0, and gives those of the saved file, from 1."""
HISTORY_CHANGED = "chatHistory/changed"

_Answer = TypeVar("_Answer")


class _AnsweringProtocol(LanguageServerProtocol):
    """Answers a request that cannot be read, such as one about line -1. pygls leaves the editor waiting."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise


class ReasonServer(LanguageServer):
    """Tells why lines are there. Where it cannot, it says nothing, and logs the cause once."""

    def __init__(self, history: History, version: str, sync_command: Sequence[str]) -> None:
        # With whole texts, lines are counted as git counts them and not as Python does.
        super().__init__(
            "chat-history",
            version,
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            protocol_cls=_AnsweringProtocol,
        )
        self.shows_escapes = False
        self.is_for_extension = False
        self._files = OpenFiles(history)
        # One question at a time, so that one which is cancelled while it waits is never begun.
        self._worker = ThreadPoolExecutor(1)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._sync_starter = SyncStarter(history, sync_command, self._tell_of_new_history)
        self._logged: set[str] = set()

    async def reasons(self, uri: str, line: int) -> LineReasons | None:
        return await self._ask(uri, lambda file, texts: self._files.reasons_for(file, texts, line + 1))

    async def saved_lines(self, uri: str, start: int, end: int) -> tuple[int, int] | None:
        return await self._ask(
            uri, lambda file, texts: self._files.saved_lines(file, texts, start + 1, end + 1)
        )

    async def prepare(self, uri: str) -> None:
        await self._ask(uri, lambda file, _: self._files.prepare(file))

    async def _ask(self, uri: str, question: Callable[[str, list[str]], _Answer]) -> _Answer | None:
        """Put a question about a document, by its file and its lines as the editor has them."""
        path = to_fs_path(uri) if uri_scheme(uri) == "file" else None
        if path is None:
            return None
        file = real_path(path)
        self._loop = asyncio.get_running_loop()
        try:
            texts = lines_of(self.workspace.get_text_document(uri).source)
            return await self._loop.run_in_executor(self._worker, question, file, texts)
        except (HistoryError, OSError) as error:
            self._log_once(str(error))
        except Exception as error:
            if self._log_once(
                f"A fault of ours ({type(error).__name__}). Please report it with {log_path()}."
            ):
                log_fault("answering an editor", error)
        finally:
            self._sync_starter.note_question(os.path.dirname(file))
        return None

    def _log_once(self, message: str) -> bool:
        """Write a line in the editor's log, unless it has been written. Returns whether it was new."""
        if message in self._logged:
            return False
        self._logged.add(message)
        line = " ".join(printable(message).split())
        self.window_log_message(types.LogMessageParams(type=types.MessageType.Info, message=line))
        return True

    def _tell_of_new_history(self) -> None:
        if self._loop and self.is_for_extension and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.protocol.notify, HISTORY_CHANGED)


def serve_stdio(history: History, version: str, sync_command: Sequence[str]) -> None:
    """Serve on standard input and output until the editor closes them."""
    server = ReasonServer(history, version, sync_command)
    server.feature(types.INITIALIZE)(_note_client)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_prepare)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_prepare)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(REASONS)(_reasons)
    server.feature(CONVERSATION)(_conversation)
    server.feature(SAVED_LINES)(_saved_lines)
    server.start_io()


def _note_client(ls: ReasonServer, params: types.InitializeParams) -> None:
    name = params.client_info.name if params.client_info else ""
    documents = params.capabilities.text_document
    formats = documents.hover.content_format if documents and documents.hover else None
    # Neovim asks for Markdown, and shows its backslashes. Helix takes even plain text for Markdown.
    ls.shows_escapes = name == "Neovim" or (
        name != "helix" and types.MarkupKind.Markdown not in (formats or ())
    )
    ls.is_for_extension = name == "chat-history"


async def _prepare(
    ls: ReasonServer, params: types.DidOpenTextDocumentParams | types.DidSaveTextDocumentParams
) -> None:
    await ls.prepare(params.text_document.uri)


async def _hover(ls: ReasonServer, params: types.HoverParams) -> types.Hover | None:
    found = await ls.reasons(params.text_document.uri, params.position.line)
    if not (found and found.origin.reasons):
        return None
    if ls.shows_escapes:
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, hover.as_plain_text(found)))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, hover.as_markdown(found)))


async def _reasons(ls: ReasonServer, params: Any) -> dict[str, object] | None:
    found = await ls.reasons(str(params.uri), int(params.line))
    if not (found and found.origin.reasons):
        return None
    return {
        "hint": hover.hint_of(found),
        "markdown": hover.as_markdown(found),
        "conversation": _own_conversation(found),
    }


async def _conversation(ls: ReasonServer, params: Any) -> dict[str, object] | None:
    found = await ls.reasons(str(params.uri), int(params.line))
    return _own_conversation(found) if found else None


async def _saved_lines(ls: ReasonServer, params: Any) -> list[int] | None:
    lines = await ls.saved_lines(str(params.uri), int(params.start), int(params.end))
    return list(lines) if lines else None


def _own_conversation(found: LineReasons) -> dict[str, object] | None:
    """Describe a line's conversation, if its messages are on this machine."""
    conversation = found.conversation
    if conversation is None or conversation.shared_by:
        return None
    is_with_its_agent = not (conversation.imported or conversation.source_missing)
    return {
        "id": conversation.conversation_id,
        "message": found.origin.turn.message_number if found.origin.turn else None,
        "isInCursor": conversation.agent == "cursor" and is_with_its_agent,
    }
