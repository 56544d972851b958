"""Machine code for this processor, from LLVM, kept on disk."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import jax
import llvmlite.binding as llvm
import numpy as np

from ...files import digest, remembered
from .emit import Emitter
from .graph import Graph
from .lower import lower, traced_numbers
from .primitives import UnsupportedError
from .program import RowFunction, Shared

LARGEST_GRAPH = 400_000  # beyond this many traced numbers XLA's loops beat unrolled code


@cache
def host_processor() -> dict[str, str]:
    """The name and the instruction sets of this machine's."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}


def _machine(optimised: bool = False) -> llvm.TargetMachine:
    processor = host_processor()
    level = 2 if optimised else 0
    return llvm.Target.from_default_triple().create_target_machine(**processor, opt=level, jit=True)


class LaneProgram:
    """A program as machine code for this processor."""

    def __init__(self, code: bytes, dtype: type) -> None:
        self._dtype = dtype
        self._width = int.from_bytes(code[:4], "little")
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code[4:]))
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, ctypes.c_int64)
        self._run = signature(self._engine.get_function_address("run"))

    def __call__(self, shared: Shared, rows: np.ndarray) -> np.ndarray:
        arrays = [shared[key] for key in sorted(shared)] or [[]]
        flat: np.ndarray = np.concatenate(arrays, axis=None, dtype=self._dtype)
        rows = np.ascontiguousarray(rows, self._dtype)
        out: np.ndarray = np.empty((len(rows), self._width), self._dtype)
        self._run(flat.ctypes.data, rows.ctypes.data, out.ctypes.data, len(rows))
        return out


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Each collection would walk the growing graph, and all of JAX, to free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_no_garbage_collection()
def _machine_code(
    step: RowFunction, shared: Shared, width: int, double: bool, optimised: bool
) -> bytes:
    """The width of an output row, then the object file."""
    graph = Graph(double)
    # The shared arrays lie end to end in memory, in the order of their keys.
    args = []
    offset = 0
    for key in sorted(shared):
        size = np.size(shared[key])
        nodes = [graph.node("shared", detail=offset + i) for i in range(size)]
        args.append(np.array(nodes, dtype=object).reshape(np.shape(shared[key])))
        offset += size
    row = np.array([graph.node("input", detail=i) for i in range(width)])
    examples = {key: np.asarray(value, float) for key, value in shared.items()}
    traced = jax.make_jaxpr(step)(examples, np.zeros(width))
    if traced_numbers(traced) > LARGEST_GRAPH:
        raise UnsupportedError("very many operations")
    (outputs,) = lower(traced, [*args, row])
    vector_bytes = 64 if "+avx512f" in host_processor()["features"] else 32
    is_x86 = llvm.get_process_triple().startswith("x86_64")
    emitter = Emitter(double, vector_bytes, flush_subnormals=is_x86)
    module = llvm.parse_assembly(emitter.module(width, list(outputs)))
    return len(outputs).to_bytes(4, "little") + bytes(_machine(optimised).emit_object(module))


def compile_lanes(
    step: RowFunction,
    shared: Shared,
    width: int,
    double: bool,
    cached: Path | None,
    optimised: bool = True,
) -> LaneProgram:
    """Raises UnsupportedError for a function that only XLA compiles."""
    shapes = {key: np.shape(value) for key, value in shared.items()}
    variant = digest([host_processor(), shapes, width, double, optimised])
    path = cached and cached.with_name(f"{cached.name}-{variant}.code")
    code = remembered(path, lambda: _machine_code(step, shared, width, double, optimised))
    return LaneProgram(code, np.float64 if double else np.float32)
