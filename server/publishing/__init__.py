"""Playlists, and the policy that restricts viewers to published settings."""
