"""The spatial prediction page: observed and estimated rates on the map, and the held-out scores."""
