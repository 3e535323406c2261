"""One module for each screen. Each asks `History` or `web.data`, and hands the answer to its template."""
