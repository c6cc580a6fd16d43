"""The data page: the report and versions of a dataset, or the import of new files."""
