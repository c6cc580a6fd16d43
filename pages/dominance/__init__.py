"""The dominance page: a map beside the heatmap of coefficients, a panel for one area, and diagnostics in tabs."""
