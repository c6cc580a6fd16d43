"""The analyses, the runner that caches them, and disclosure control."""
