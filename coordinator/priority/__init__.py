"""Business priority: which of the supported failures matters most."""
