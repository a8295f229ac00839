"""The commands of `corrobit-sim`, a module for each."""
