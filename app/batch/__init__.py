"""Many recordings, each logged by a Dask worker."""
