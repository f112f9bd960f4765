"""Reading and changing collections: indexes, access paths, and the rules that every stored document obeys."""
