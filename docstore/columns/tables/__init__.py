"""The one way from documents to a table, for `to_polars()`, `to_pandas()`, Arrow and Parquet.

`columns/table_sources.py` makes a `Table` of a query's stored columns, or of any documents. `typed.py` gives
each of its fields one Arrow type, and `flattening.py` gives the dotted columns that pandas gets."""
