"""Comparing selectors over many seeded runs: the papers' experiments."""
