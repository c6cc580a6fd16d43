"""The data directory: paths, the cache, dataset versions and JSON records."""
