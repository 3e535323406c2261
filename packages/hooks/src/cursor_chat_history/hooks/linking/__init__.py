"""Which conversations made which commits. `decision` holds the rules; `relinking` feeds them."""
