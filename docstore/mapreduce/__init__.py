"""mapReduce: `spec` says what to do, `engine` does it, and `phases` is what a language must offer."""
