"""Conversations as Markdown files, which an agent reads with its own file tools."""
