"""Letting a client ask `server/discover` and still choose the older handshake.

A client that tires of waiting for the answer sends `initialize` to the same process. The SDK has by then
settled on the newer protocol, and would refuse it. So that question gets a connection of its own.
"""

from collections.abc import AsyncIterable
from typing import TYPE_CHECKING, Any, TypeAlias

import anyio
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCRequest

if TYPE_CHECKING:
    from mcp.shared._stream_protocols import WriteStream

_Received: TypeAlias = SessionMessage | Exception


async def serve_connection(
    server: Server[Any], incoming: AsyncIterable[_Received], outgoing: "WriteStream[SessionMessage]"
) -> None:
    to_server, from_client = anyio.create_memory_object_stream[_Received]()
    async with anyio.create_task_group() as tasks, to_server:
        tasks.start_soon(server.run, from_client, outgoing, server.create_initialization_options())
        is_settled = False
        async for received in incoming:
            method = _requested_method(received)
            if method == "server/discover" and not is_settled:
                await outgoing.send(await _answer_apart(server, received))
                continue
            if method:
                is_settled = True
            await to_server.send(received)


def _requested_method(received: _Received) -> str | None:
    if isinstance(received, SessionMessage) and isinstance(received.message, JSONRPCRequest):
        return received.message.method
    return None


async def _answer_apart(server: Server[Any], request: _Received) -> SessionMessage:
    to_server, from_client = anyio.create_memory_object_stream[_Received]()
    to_client, from_server = anyio.create_memory_object_stream[SessionMessage]()
    async with from_server, anyio.create_task_group() as tasks:
        tasks.start_soon(server.run, from_client, to_client, server.create_initialization_options())
        await to_server.send(request)
        answer = await from_server.receive()
        to_server.close()  # which ends that connection
    return answer
