"""The tables, and how a file of any earlier release comes to have them."""
