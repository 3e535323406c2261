"""Who wrote the lines that are in a file now, and what became of each conversation's lines."""
