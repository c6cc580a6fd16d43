"""The page of the toy analysis."""
