"""Keeping each commit's links up to date.

`run` takes commits from the `backlog`. `cases` gathers a `Case` for each from git and from `queries`, and
`decide` turns that into links, by the rules in `evidence`.
"""
