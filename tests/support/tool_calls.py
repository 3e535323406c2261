"""Calling the tools through the SDK's own client, with the server in the test's process."""

import asyncio
import json
from functools import lru_cache

from mcp import Client

from cursor_chat_history.cli.startup import BACKGROUND_SYNC
from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.mcp_server.server import build_server
from cursor_chat_history.store.paths import store_path


@lru_cache(maxsize=1)
def _server_for(path):
    """Give the test's own server. Building one takes longer than a call does."""
    return build_server(users_history(path), "0", BACKGROUND_SYNC)


def ask(question, **options):
    async def session():
        async with Client(_server_for(store_path()), **options) as client:
            return await question(client)

    return asyncio.run(session())


def call(tool, arguments=None, **options):
    return ask(lambda client: client.call_tool(tool, arguments or {}), **options)


def data(tool, arguments=None, **options):
    result = call(tool, arguments, **options)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content
