"""MCP tools and prompts over a cursor-chat-history store."""
