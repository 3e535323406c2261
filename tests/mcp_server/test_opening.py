"""How clients open a connection, message by message."""

import json
import subprocess

from support.claude_chats import ClaudeChat
from support.program import PROGRAM, run

CLIENT = {"name": "a client", "version": "1"}
ENVELOPE = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": CLIENT,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}


def results(*messages):
    """Send them all at once, as they have piled up by the time that a slow server starts."""
    with subprocess.Popen([PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        server.stdin.flush()
        answers = [json.loads(server.stdout.readline()) for message in messages if "id" in message]
    assert server.returncode == 0
    return {answer["id"]: answer["result"] for answer in answers}


def test_a_client_that_tires_of_discover_can_still_initialize():
    handshake = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
    answered = results(
        {"id": 1, "method": "server/discover", "params": ENVELOPE},
        {"method": "notifications/cancelled", "params": {"requestId": 1}},
        {"id": 2, "method": "initialize", "params": handshake},
        {"method": "notifications/initialized"},
        {"id": 3, "method": "tools/list"},
    )
    assert (answered[2]["protocolVersion"], len(answered[3]["tools"])) == ("2025-11-25", 8)


def test_a_client_that_waits_for_discover_goes_on_in_the_newer_protocol():
    answered = results(
        {"id": 1, "method": "server/discover", "params": ENVELOPE},
        {"id": 2, "method": "tools/list", "params": ENVELOPE},
    )
    assert ("2026-07-28" in answered[1]["supportedVersions"], len(answered[2]["tools"])) == (True, 8)


def test_a_client_that_can_ask_only_by_url_gets_the_preview_of_a_link(repo, empty_store):
    chat = ClaudeChat(repo.path).prompt("Round each line")
    arguments = {"conversationId": chat.id, "commitHash": repo.commit("Round", {"cart.py": "total = 1\n"})}
    run("sync", cwd=repo.path)
    capabilities = {"elicitation": {"url": {}}}
    handshake = {"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": CLIENT}
    answered = results(
        {"id": 1, "method": "initialize", "params": handshake},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "link_conversation_commit", "arguments": arguments},
        },
    )
    assert answered[2]["structuredContent"]["status"] == "preview"
