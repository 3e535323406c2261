"""Telling an agent why the lines that it has just read are so. This runs inside it, and must stay quick."""
