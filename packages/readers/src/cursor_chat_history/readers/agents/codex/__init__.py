"""Codex: the command line, the IDE extension and the desktop app all write rollouts."""
