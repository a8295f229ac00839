"""Where a node's lines and readings come from: a file for each kind, listed in `settings.KINDS`."""
