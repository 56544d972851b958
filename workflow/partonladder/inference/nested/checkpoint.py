"""Save a sampler part-way, and bring it back only if it is whole and ours."""

import io
import logging
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...files import atomic, digest
from ...likelihood.target import Target

if TYPE_CHECKING:
    from .samplers import StaticSampler

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    """A file that holds the digest of `key`, the digest of a pickled sampler, and that pickle.

    The likelihood holds machine code, so it is left out of the pickle and built afresh.
    """

    path: Path
    key: str  # identifies the run's inputs
    seconds: float = 60.0  # between saves

    def save(self, sampler: "StaticSampler") -> None:
        """Write it atomically."""

        class Pickler(pickle.Pickler):
            def persistent_id(self, item: Any) -> str | None:
                # This sees every number in the sampler, and `isinstance` is slow for an ABC.
                return "target" if Target in type(item).__mro__ else None

        buffer = io.BytesIO()
        Pickler(buffer).dump(sampler)
        state = buffer.getvalue()
        header = digest(self.key) + digest(state)
        with atomic(self.path) as temporary:
            temporary.write_bytes(header.encode() + state)

    def load(self, target: Target) -> "StaticSampler | None":
        """The sampler, or None if there is none to trust."""

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, _: Any) -> Target:
                return target

        if not self.path.exists():
            return None
        expected_key = digest(self.key).encode()
        stored = io.BytesIO(self.path.read_bytes())
        key = stored.read(len(expected_key))
        checksum = stored.read(len(expected_key))
        state = stored.read()
        if checksum != digest(state).encode():
            log.warning("discarding the checkpoint %s: it is truncated or damaged", self.path)
            return None
        if key != expected_key:
            log.warning("discarding the checkpoint %s: it is from other inputs", self.path)
            return None
        sampler: StaticSampler = Unpickler(io.BytesIO(state)).load()
        log.warning("resuming from the checkpoint at iteration %d", sampler.it)
        return sampler
