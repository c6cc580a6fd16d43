"""Layer tables, legends, and the two map renderers."""
