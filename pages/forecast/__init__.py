"""The forecast page: the next four weeks on the map, a fan chart for one area, and the backtest."""
