"""Results under their keys. Each is a pure function of its key, so a damaged one is made again."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..files import DamagedError, read_arrays, read_json, write_arrays, write_json

Record = dict[str, Any]

log = logging.getLogger(__name__)


def remembered(path: Path, make: Callable[[], Record]) -> Record:
    """The record in this JSON or HDF5 file, made first if need be, with the CPU time that took."""
    read, write = (read_json, write_json) if path.suffix == ".json" else (read_arrays, write_arrays)
    try:
        return read(path)
    except FileNotFoundError:
        pass
    except DamagedError as error:
        log.warning("%s; making it again", error)
    start = time.process_time()
    record = make()
    write(path, {"cpu_seconds": time.process_time() - start} | record)
    return read(path)  # so that a first run sees exactly what a rerun would
