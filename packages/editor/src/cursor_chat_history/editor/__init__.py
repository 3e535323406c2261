"""The reason for a line, in the editor: a language server, and an extension for Cursor and VS Code."""
