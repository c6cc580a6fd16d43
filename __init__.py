"""Epicarta turns a health department's case data into answers on a map."""

__version__ = "0.3.0"
