"""What only the page needs to read, from the store, from git and from the disk."""
