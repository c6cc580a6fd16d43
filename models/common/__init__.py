"""Code that several analyses use."""
