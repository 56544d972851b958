"""`shared` ties a source to that of another dataset. A misspelt one would tie nothing."""

from collections import Counter
from collections.abc import Sequence

from ..config import DatasetConfig
from ..errors import InputError
from .cells import column_name
from .dataset import Dataset
from .hepdata.selection import fits
from .uncertainties import without_unit


def _is_partnered(listed: str, shared: Sequence[str]) -> bool:
    """Whether an entry of a HEPData table's `shared` stands for one of these sources."""
    pattern = without_unit(column_name(listed))
    return any(fits(source.partition("_")[2], pattern) for source in shared)


def refuse_unshared(entries: Sequence[DatasetConfig], datasets: Sequence[Dataset]) -> None:
    """A pattern need not find a partner for every source that it fits, but for one at least."""
    own = [(entry, each) for entry, each in zip(entries, datasets, strict=True) if entry.shared]
    counts = Counter(source for _, dataset in own for source in dataset.shared_sources)
    for entry, dataset in own:
        alone = [source for source in dataset.shared_sources if counts[source] == 1]
        partnered = [source for source in dataset.shared_sources if counts[source] > 1]
        if alone and not (entry.hepdata and all(_is_partnered(s, partnered) for s in entry.shared)):
            others = [source for source in counts if source not in dataset.shared_sources]
            raise InputError(
                f"dataset {entry.label}: `shared` names {alone[0]}, which no other dataset shares."
                " A source needs the same name and kind, and a place in `shared`, in each."
                f" The others share: {', '.join(others[:20]) or 'nothing else'}"
            )
