"""Builders that turn parsed tables into the parts of a `Dataset`."""
