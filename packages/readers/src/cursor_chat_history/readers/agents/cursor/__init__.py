"""Cursor keeps chats in four places. One chat can be in several, and is taken from the richest."""
