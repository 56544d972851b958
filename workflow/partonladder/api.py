"""Results in a notebook. docs/outputs.md has examples."""

from .results.reader import Results, load_fit

__all__ = ["Results", "load_fit"]
