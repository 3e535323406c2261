"""Exporting conversations, and importing an export or another store."""
