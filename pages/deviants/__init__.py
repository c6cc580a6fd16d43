"""The deviants page: peer groups on the map and by their indices, a panel for one area, and a card for each group."""
