"""One module for each screen. Each asks `History`, and hands the answer to its template."""
