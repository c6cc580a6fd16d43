"""One package for each page. `common` has what they share, and `registry` lists them."""
