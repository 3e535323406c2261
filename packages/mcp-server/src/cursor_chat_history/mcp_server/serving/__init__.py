"""The MCP server."""

from cursor_chat_history.mcp_server.serving.server import build_server, serve_stdio

__all__ = ["build_server", "serve_stdio"]
