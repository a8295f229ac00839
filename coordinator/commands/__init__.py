"""The commands of `corrobit`, a module for each group."""
