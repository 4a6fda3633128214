"""Tables that are spread over the partitions of a Dask collection.

Dask is optional, so it is imported only once a collection has been seen.
"""
