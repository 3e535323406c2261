"""What `doctor` looks at. Each check says what it found and, if that is wrong, how to mend it."""
