"""What the two readings leave out: wrappers, copies, the trace, errors, crashes, Dask and disk."""
