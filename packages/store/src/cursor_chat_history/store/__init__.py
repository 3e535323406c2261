"""A local, searchable archive of AI coding conversations and the commits they produced."""
