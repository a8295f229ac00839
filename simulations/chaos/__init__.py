"""Real processes under load and under faults, compared with an undisturbed replay."""
