"""One reader for each place where an agent keeps its history. `contract` says what a reader is."""
