"""From a block of log lines to the few that match a detector's patterns."""
