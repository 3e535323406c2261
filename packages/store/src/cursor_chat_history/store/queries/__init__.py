"""Every question that a command or a tool asks, apart from search."""
