"""`$text`. There are no stored terms: a search reads the options of its index, and scans the documents."""
