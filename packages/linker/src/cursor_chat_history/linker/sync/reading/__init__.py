"""Reading the agents' histories into the store: what is due, in which order, and in which process."""
