"""BSON values: their bytes, types, order, equality and arithmetic."""
