"""The flows page: arcs on the map, a panel for one node, and tabs on the forecast and its factors."""
