"""Pure builders of the Dash components, charts and map layers that pages share."""
