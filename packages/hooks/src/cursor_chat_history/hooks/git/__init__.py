"""Reading repositories. Nothing here writes to one, takes its locks or reaches its remotes."""
