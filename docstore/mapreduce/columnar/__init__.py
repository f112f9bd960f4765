"""A job's map on columns. `stored` and `on_files` cut its input into `parts`, which `mapper` maps."""
