"""Closure tests: plant a truth, fit it as real data would be fitted, and gate on the outcome."""
