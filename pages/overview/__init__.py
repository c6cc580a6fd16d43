"""The home page: one week on the map, the signals, and the headline of each other analysis."""
