"""Tests of a federation: timed lines, readings and actions, with the pages that they must give."""
