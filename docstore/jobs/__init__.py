"""mapReduce in the background: each job's record in the store, its thread, and whose turn it is."""
