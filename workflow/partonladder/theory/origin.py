"""Where each dataset's prediction comes from, and which C-factors it has."""

from collections.abc import Mapping
from typing import NamedTuple

from ..config import Config, DatasetConfig, TheoryConfig
from .layout import c_factor_file, factors_on_nlo, table_names
from .providers.choice import BUILT_IN_DIS, BUILT_IN_DRELL_YAN, provider_for
from .providers.tables.provider import Checked
from .settings import Settings

OWN_FACTORS = "own"  # stands for the user's files, whose names are in no result's key


class Origin(NamedTuple):
    """Its fields are columns of datasets.csv."""

    theory: str  # such as "NLO grids"
    factors: str  # their kinds, such as "NRM QCD"; empty if there are none


def origin_of(entry: DatasetConfig, theory: TheoryConfig) -> Origin:
    """This opens the dataset's tables, and refuses those that do not fit it or the theory."""
    folder = theory.folder
    provider = provider_for(entry, folder)
    if provider is BUILT_IN_DIS:
        return Origin(f"built-in {theory.order.upper()} DIS", "")
    if provider is BUILT_IN_DRELL_YAN:
        kinds = factors_on_nlo(entry, folder, theory.order)
        for kind in kinds:
            for table in table_names(entry):
                c_factor_file(folder, kind, table)  # refuses a missing one
        return Origin("built-in NLO Drell-Yan", " ".join(kinds))
    checked = Checked.of(entry, folder, Settings.of(theory))
    sorts = {
        f"{file.order or ''} {'FK tables' if file.is_fk_table else 'grids'}".strip()
        for file in checked.assembly.files
    }
    kinds = checked.factors.kinds + (
        [OWN_FACTORS] if entry.factor_files + entry.grid_factor_files else []
    )
    return Origin(" and ".join(sorted(sorts)), " ".join(kinds))


def origins(config: Config) -> dict[str, Origin]:
    """By the datasets' labels."""
    return {entry.label: origin_of(entry, config.theory) for entry in config.datasets}


def in_words(by_label: Mapping[str, Origin]) -> list[str]:
    """A line for each origin, which lists its datasets."""
    labels: dict[Origin, list[str]] = {}
    for label, origin in by_label.items():
        labels.setdefault(origin, []).append(label)
    return [
        f"Theory: {theory}{factors and f' with the factors {factors}'}, for {', '.join(its)}."
        for (theory, factors), its in labels.items()
    ]
