"""Reading and changing collections: indexes, plans, and the rules that every stored document obeys."""
