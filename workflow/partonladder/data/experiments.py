"""Which datasets make up one experiment. They share a tolerance, and are held out together."""

from collections.abc import Sequence

from ..config import Config, DatasetConfig
from ..errors import InputError
from ..names import choose, folded

# Where nnpdf-data's prefix is not what people call the experiment.
KNOWN_AS = {"dye605": "E605", "dye866": "E866", "dye906": "SeaQuest"}
KNOWN_AS |= {"lhcb": "LHCb", "nutev": "NuTeV"}


def _stated(entry: DatasetConfig) -> str:
    """Empty for a table that names none."""
    name = entry.experiment or (entry.nnpdf or "").partition("_")[0]
    return KNOWN_AS.get(folded(name), name)


def experiments(entries: Sequence[DatasetConfig]) -> dict[str, list[int]]:
    """The places of each one's datasets, in the config's order.

    A table that names no experiment is one of its own, whatever it is called: no name may change a
    number.
    """
    spellings = {folded(name): name for name in map(_stated, reversed(entries)) if name}
    members: dict[str, list[int]] = {}
    for place, entry in enumerate(entries):
        if stated := _stated(entry):
            name = spellings[folded(stated)]
        else:
            name = entry.label
            while folded(name) in spellings or name in members:
                name += " (table)"
        members.setdefault(name, []).append(place)
    return members


def experiment_numbers(entries: Sequence[DatasetConfig]) -> list[int]:
    """For each dataset, its experiment's place among them."""
    groups = enumerate(experiments(entries).values())
    number_of = {place: number for number, places in groups for place in places}
    return [number_of[place] for place in range(len(entries))]


def earlier_parts(config: Config) -> dict[str, list[int]]:
    """The places of the datasets in each part of `studies.future`."""
    known = {entry.label: [place] for place, entry in enumerate(config.datasets)}
    known |= experiments(config.datasets)
    parts = {}
    for part, names in config.studies.future.items():
        kind = f"experiment or dataset in studies.future.{part}:"
        parts[part] = sorted({i for name in names for i in known[choose(kind, name, known)]})
        if len(parts[part]) == len(config.datasets):
            raise InputError(f"studies.future.{part} has all the data, and leaves none to predict")
    return parts
