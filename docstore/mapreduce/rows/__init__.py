"""The row engine: map each document, combine and merge by key, in this process, on cores or on a cluster."""
