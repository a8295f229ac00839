"""Standing in for the coordinator, to find what another implementation of a node gets wrong."""
