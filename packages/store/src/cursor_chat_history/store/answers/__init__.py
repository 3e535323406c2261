"""What queries return. Commands and tools print the same values, as JSON with camelCase names."""
