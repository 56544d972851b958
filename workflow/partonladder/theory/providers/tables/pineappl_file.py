"""Read a PineAPPL file (Carrazza et al., arXiv:2008.12789) as sums over PDFs at its own scales.

An FK table is the same kind of file, with the one scale q0 and no power of αs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....errors import InputError
from ...fk import FLAVOURS, Table
from ...operator import HARD_PARTONS, HARD_PIDS
from ...silence import quietly
from .description import MALFORMED, ORDERS, Description, from_pineappl

FIRST_BYTES = (b"\x04\x22\x4d\x18", b"PineAPPL")  # with and without LZ4's compression
PROTON_PID = 2212
GLUON_PID = 21  # some files have 0
ABSENT_PIDS = (22, 6, -6)  # the photon and top are not partons of ours
QCD_ORDERS = 3  # LO, NLO and NNLO. No fit is of a higher order


class Subgrid(NamedTuple):
    """One channel's weights at one order and scale."""

    power: int  # of αs
    partons: np.ndarray  # [hard parton] for each hadron: the channel's factors
    weights: np.ndarray  # [x] for each hadron, on x·f


@dataclass(frozen=True)
class Term:
    """The part of one bin that has the same scale and the same x nodes."""

    q: float  # GeV
    x: tuple[np.ndarray, ...]  # for each hadron
    subgrids: list[Subgrid]

    def weights(self, alpha_s: float) -> np.ndarray:
        """On x·f, with the axes [hard parton, x] for each hadron."""
        partons = np.array([alpha_s**each.power * each.partons for each in self.subgrids])
        weights = np.array([each.weights for each in self.subgrids])
        summed = np.tensordot(partons, weights, (0, 0))
        return summed if len(self.x) == 1 else summed.transpose(0, 2, 1, 3)

    def trimmed(self) -> "Term":
        """Without the nodes that have no weight, which reach down to x = 2e-7 in most files."""
        filled = np.any([each.weights != 0 for each in self.subgrids], axis=0)
        used = [np.unique(indices) for indices in np.nonzero(filled)]
        subgrids = [each._replace(weights=each.weights[np.ix_(*used)]) for each in self.subgrids]
        return Term(self.q, tuple(x[at] for x, at in zip(self.x, used, strict=True)), subgrids)


def _open(path: Path) -> Any:
    from pineappl.grid import Grid  # most fits never need it
    from pineappl.pids import PidBasis

    with path.open("rb") as file:
        if not file.read(8).startswith(FIRST_BYTES):
            raise InputError(f"{path} is neither a PineAPPL nor an HDF5 file")
    try:
        with quietly():  # on a damaged file, PineAPPL prints Rust's backtrace
            grid = Grid.read(str(path))
            grid.rotate_pid_basis(PidBasis.Pdg)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path} is not a readable PineAPPL file: {reason}") from error
    return grid


class PineapplFile:
    """A grid or an FK table. Only its orders in QCD count, at the central scales."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = _open(path)
        self.bins = int(self._file.bins())
        self.hadrons = len(self._file.convolutions)
        self._check_kind()
        self.q0 = self._input_scale()  # None in a grid
        self.is_fk_table = self.q0 is not None

    def _input_scale(self) -> float | None:
        if [order.as_tuple() for order in self._file.orders()] != [(0, 0, 0, 0, 0)]:
            return None
        squared_scales = self._file.evolve_info(np.array([True])).fac1
        if not len(squared_scales):
            raise InputError(f"{self.path} is empty")
        return float(np.sqrt(squared_scales[0])) if len(squared_scales) == 1 else None

    def _check_kind(self) -> None:
        for hadron in self._file.convolutions:
            kind = hadron.convolution_types
            if abs(hadron.pid) != PROTON_PID or kind.polarized or kind.time_like:
                raise InputError(f"{self.path} does not act on the unpolarised PDF of a proton")
        axes = [(type(axis).__name__, axis[0]) for axis in self._file.kinematics]
        if axes not in ([("Scale", 0), ("X", 0)], [("Scale", 0), ("X", 0), ("X", 1)]):
            raise InputError(f"{self.path} must have one scale, and one or two PDFs")

    @property
    def description(self) -> Description:
        """What its makers left in it."""
        try:
            return from_pineappl(dict(self._file.metadata), np.array(self._file.bin_limits()))
        except MALFORMED as error:
            raise InputError(
                f"{self.path}: the cards in its metadata cannot be read: {error!r}"
            ) from error

    @property
    def sizes(self) -> tuple[float, ...]:
        """Each bin's value is its cross section over this."""
        return tuple(map(float, self._file.bin_normalizations()))

    @property
    def filled_order(self) -> str:
        """The highest that has any weights. A grid may list an order that was never computed."""
        places = list(np.ndindex(self.bins, len(self._channels)))
        lowest = min(self.powers.values(), default=0)
        filled = [
            power - lowest
            for order, power in self.powers.items()
            if not all(self._file.subgrid(order, *place).is_empty() for place in places)
        ]
        return ORDERS[max(filled, default=0)]

    @cached_property
    def powers(self) -> dict[int, int]:
        """The power of αs in each order that counts, by the order's index.

        Electroweak corrections are left out, since they need a photon PDF.
        """
        from pineappl.boc import Order

        orders = self._file.orders()
        counts = Order.create_mask(orders, QCD_ORDERS, 0, False)
        return {int(i): int(orders[i].as_tuple()[0]) for i in np.flatnonzero(counts)}

    @cached_property
    def has_top(self) -> bool:
        """Whether a channel starts from a top quark."""
        channels = self._file.channels()
        return any(6 in map(abs, pids) for channel in channels for pids, _ in channel)

    @cached_property
    def _channels(self) -> list[np.ndarray]:
        """Each channel's factors, on the partons of a proton."""
        is_antiproton = [hadron.pid < 0 for hadron in self._file.convolutions]
        channels = []
        for channel in self._file.channels():
            factors = np.zeros((len(HARD_PIDS),) * self.hadrons)
            for listed, factor in channel:
                pids = [pid or GLUON_PID for pid in listed]
                if unknown := set(pids) - {*HARD_PIDS, *ABSENT_PIDS}:
                    raise InputError(f"{self.path}: unknown parton id {min(unknown)}")
                if set(pids) <= set(HARD_PIDS):
                    factors[tuple(map(HARD_PIDS.index, pids))] += factor
            channels.append(np.flip(factors, tuple(np.flatnonzero(is_antiproton))))
        return channels

    def _subgrids(self, index: int) -> Iterator[tuple[float, list[np.ndarray], Subgrid]]:
        """Those of one bin that are not empty, each with its Q and its x nodes."""
        bin_size = self._file.bin_normalizations()[index]
        for order, power in self.powers.items():
            for channel, partons in enumerate(self._channels):
                stored = self._file.subgrid(order, index, channel)
                if not partons.any() or stored.is_empty():
                    continue
                q2, *x = map(np.array, stored.node_values)
                # PineAPPL's weights act on f, and are not yet divided by the bin's size.
                fractions = x[0] if self.hadrons == 1 else np.outer(*x)
                weights = stored.to_array(stored.shape) / (fractions * bin_size)
                if not np.isfinite(weights).all():
                    raise InputError(f"{self.path}: a weight in bin {index + 1} is not finite")
                for scale, at_scale in zip(np.sqrt(q2).tolist(), weights, strict=True):
                    if at_scale.any():
                        yield scale, x, Subgrid(power, partons, at_scale)

    def terms(self, index: int) -> list[Term]:
        """Those whose sum is one bin's cross section."""
        alike: dict[tuple[float, tuple[bytes, ...]], Term] = {}
        for q, x, subgrid in self._subgrids(index):
            key = q, tuple(nodes.tobytes() for nodes in x)
            alike.setdefault(key, Term(q, tuple(x), [])).subgrids.append(subgrid)
        return [term.trimmed() for term in alike.values()]

    @property
    def table(self) -> Table:
        """A deep-inelastic FK table's weights on its own nodes. There is no bottom at q0."""
        terms = [(index, term) for index in range(self.bins) for term in self.terms(index)]
        x = np.unique([node for _, term in terms for node in term.x[0]])
        weights = np.zeros((self.bins, len(HARD_PARTONS), len(x)))
        for index, term in terms:
            weights[index][:, np.searchsorted(x, term.x[0])] += term.weights(alpha_s=1.0)
        return Table(x, weights[:, [HARD_PARTONS.index(flavour) for flavour in FLAVOURS]])
