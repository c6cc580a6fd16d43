"""The page definition, the view state, and the callbacks that all analysis pages use."""
