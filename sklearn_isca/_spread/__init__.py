"""Tables that are spread over the partitions of a Dask collection."""
