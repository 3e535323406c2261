"""Running git and reading its output, and finding checkouts on disk. Nothing here reads the store."""
