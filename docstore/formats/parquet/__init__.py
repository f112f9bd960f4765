"""Parquet, through Polars."""
