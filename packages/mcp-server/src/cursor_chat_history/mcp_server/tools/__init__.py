"""The eight tools. They import the store's queries only when called, so the handshake need not wait."""
