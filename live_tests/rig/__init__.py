"""Runs the real command lines of coding agents against a scripted model, with no account and no network."""
