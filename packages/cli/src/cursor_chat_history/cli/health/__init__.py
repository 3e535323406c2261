"""What `doctor` finds in the store and the sources."""
