"""Cline, and Roo Code and Kilo Code, which began as forks of it."""
