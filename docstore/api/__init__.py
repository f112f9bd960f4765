"""The Python face: PyMongo's client, database, collection and cursor, and the shell's spellings."""
