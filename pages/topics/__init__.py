"""The topics page: communities of similar areas or one topic on the map, and their composition in tabs."""
