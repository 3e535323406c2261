"""Writing to the store. These modules import SQLModel, so a question never loads them."""
