"""Dataset import: drafts, column mapping, updates and the public examples."""
