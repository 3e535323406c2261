"""Keeping each commit's links up to date: which commits to look at, and gathering their evidence."""
