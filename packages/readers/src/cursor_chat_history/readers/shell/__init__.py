"""What an agent's shell commands show of the files it changed and the commits it made."""
