"""Reads coding agents' history, captures it live and links it to git commits."""
