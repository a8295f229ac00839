"""Federations that come with Corrobit, a folder each."""

from pathlib import Path

EXAMPLES = Path(__file__).parent
