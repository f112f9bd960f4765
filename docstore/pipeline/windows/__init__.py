"""Window functions: a value for each document, worked out from its neighbours in a sorted partition."""
