"""Demonstrations, with real processes on free ports."""
