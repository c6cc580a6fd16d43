"""Parsers that turn columns of text into values."""
