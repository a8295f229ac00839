"""Examples, replay, experiments and benchmarks, all through the real engine."""
