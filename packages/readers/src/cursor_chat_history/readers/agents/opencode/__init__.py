"""OpenCode, and the current Kilo Code, which is built on it."""
