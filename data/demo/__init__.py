"""The simulated demo dataset."""
