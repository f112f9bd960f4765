"""An embedded document database, built around MongoDB's mapReduce."""
