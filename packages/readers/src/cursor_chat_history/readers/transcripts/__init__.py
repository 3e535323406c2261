"""Building a transcript out of what any agent does: tool calls, subagents and shell commands."""
