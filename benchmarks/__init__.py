"""docstore beside its peers, in one run, with the results checked equal. `make bench` runs them all."""
