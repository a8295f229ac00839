"""The commands of `corrobit-node`, a module for each."""
