"""Many recordings, each logged by a local process or a Dask worker."""
