"""Certified Bayesian fits of the proton's parton distributions."""

import os
import sys

__version__ = "0.2.0"

# A fit uses one thread: threaded sums are not reproducible, and Snakemake fills the cores.
for _pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PJRT_NPROC"):
    os.environ[_pool] = "1"
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ["JAX_ENABLE_X64"] = "1"
if "jax" in sys.modules:  # it has read the environment already
    sys.modules["jax"].config.update("jax_enable_x64", True)
# The jobs that this process starts inherit these. glibc would hand each large array's memory back
# to the system, and fault it in again for the next (mallopt(3)).
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**27))
os.environ["GFORTRAN_UNBUFFERED_PRECONNECTED"] = "y"  # or hoppet's banners cannot be silenced
