"""Why a line, a file or a commit is the way it is. Nothing here writes to the store."""
