"""The SQLite file: its tables, connections and transactions. Nothing here is for other packages."""
