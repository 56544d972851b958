"""Results in a notebook. docs/outputs.md has examples."""

from .export.sets import write_hessian_set, write_lhapdf
from .results.reader import Results, load_fit

__all__ = ["Results", "load_fit", "write_hessian_set", "write_lhapdf"]
