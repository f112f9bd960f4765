"""Geo queries. There are no stored cells: a query scans the documents, and reads each one's shapes."""
