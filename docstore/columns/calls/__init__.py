"""Calling Python for each distinct value of a column, where no kernel does the work."""
