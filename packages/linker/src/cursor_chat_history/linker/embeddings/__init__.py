"""Search by meaning: the model, the index of its vectors, and the comparison with a query."""
