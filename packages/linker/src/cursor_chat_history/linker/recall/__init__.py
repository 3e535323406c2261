"""Preparing, during a sync, what the recall hook may say of each file."""
