"""Mending a store: recovering a corrupt one, and redacting again under better rules."""
