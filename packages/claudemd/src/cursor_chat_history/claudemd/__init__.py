"""Per-folder CLAUDE.md timelines of what coding agents did."""
