"""Keeps AI coding conversations and links them to the commits and lines they produced."""
