"""Naming failures from bits, with a model trained on artificial data alone."""
