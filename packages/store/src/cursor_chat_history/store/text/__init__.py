"""Pure functions over the text of prompts, replies and code."""
