"""Loading and calling a vendor's own models, for the `classifier` detector."""
