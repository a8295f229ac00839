"""What keeping data private costs, on faults that KDDI injected into five routers and labelled."""
