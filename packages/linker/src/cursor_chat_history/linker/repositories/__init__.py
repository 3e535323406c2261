"""Keeping the store in step with repositories: which is which, where their files are, and their commits."""
