"""Kernels for MongoDB's aggregation operators. Each gives None unless it is sure to agree with rows."""
