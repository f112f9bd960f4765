"""A job's input as columns: `stored` cuts a collection into `parts`, and `on_files` cuts files."""
