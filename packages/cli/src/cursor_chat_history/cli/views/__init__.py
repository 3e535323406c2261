"""How answers look: as lines for a terminal, as Markdown, and a few as JSON."""
