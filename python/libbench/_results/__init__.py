"""Results, as Python objects."""
