"""Everything that runs git, or looks into a repository."""
