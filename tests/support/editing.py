"""An editor's side of the language server: pygls's own client, talking to the real program."""

import asyncio
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from support.program import PROGRAM


class Editor:
    def __init__(self, client):
        self.client = client
        self.log = []
        self.news = asyncio.Event()
        self._version = 0
        client.feature(types.WINDOW_LOG_MESSAGE)(lambda params: self.log.append(params.message))
        client.feature("chatHistory/changed")(lambda params: self.news.set())

    def open(self, file):
        text = file.read_bytes().decode()
        item = types.TextDocumentItem(file.as_uri(), "plaintext", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def change(self, file, text):
        self._version += 1
        document = types.VersionedTextDocumentIdentifier(self._version, file.as_uri())
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def ask_hover(self, file, line, **options):
        """Lines are counted from 1."""
        params = types.HoverParams(types.TextDocumentIdentifier(file.as_uri()), types.Position(line - 1, 0))
        return self.client.protocol.send_request_async(types.TEXT_DOCUMENT_HOVER, params, **options)

    async def hover(self, file, line):
        found = await self.ask_hover(file, line)
        return found and found.contents.value

    async def hover_until(self, file, line, words):
        async with asyncio.timeout(60):
            while words not in (await self.hover(file, line) or ""):
                await asyncio.sleep(0.1)

    async def request(self, method, file, **params):
        return await self.client.protocol.send_request_async(method, {"uri": file.as_uri(), **params})


@asynccontextmanager
async def editing(*files, name="Neovim", formats=("markdown", "plaintext")):
    """Start the server for a client of this name, with these files open. It must end cleanly."""
    client = LanguageClient(name, "1")
    editor = Editor(client)
    await client.start_io(PROGRAM, "lsp")
    hover = types.HoverClientCapabilities(content_format=list(map(types.MarkupKind, formats)))
    capabilities = types.ClientCapabilities(text_document=types.TextDocumentClientCapabilities(hover=hover))
    try:
        await client.initialize_async(
            types.InitializeParams(capabilities, client_info=types.ClientInfo(name))
        )
        client.initialized(types.InitializedParams())
        for file in files:
            editor.open(file)
        yield editor
        await client.shutdown_async(None)
    finally:
        client.exit(None)
        await client.stop()
