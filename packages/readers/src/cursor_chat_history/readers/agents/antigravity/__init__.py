"""Google Antigravity: its editor, its desktop application and its command line."""
