"""Turning answers into HTML: the templates, the stylesheet, the script, and what those call."""
