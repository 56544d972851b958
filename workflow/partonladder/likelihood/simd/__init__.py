"""Compile a small JAX function so that each SIMD lane of the CPU runs one chain.

XLA spends most of a small likelihood's time between its kernels. Here the traced function becomes
one straight run of vector instructions; JAX still does the tracing and the derivatives.

The rest of the library imports only the names below. docs/architecture.md has a map of the modules.
"""

from .program import Program, Shared, compile_map, compile_rows
from .xla import compile_with_xla

__all__ = ["Program", "Shared", "compile_map", "compile_rows", "compile_with_xla"]
