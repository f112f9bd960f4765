"""Running steps on batches of columns."""
