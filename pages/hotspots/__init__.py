"""The hot-spot page: a map of clusters, a panel for the selected cluster, and diagnostic tabs."""
