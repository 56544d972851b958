"""Compare the data, their theory and the config with each other. No result depends on this."""

from collections.abc import Sequence

from ..config import Config
from ..data.checks import uncertainty_warnings
from ..data.dataset import Dataset
from ..data.hepdata.load import hepdata_warnings
from ..data.repeats import shared_files
from .checks import without_scale_variations
from .layout import EXTENSION, has_tables
from .origin import origins
from .providers.choice import provider_for, requests_by_provider
from .providers.interface import Request
from .providers.tables.assembly import Assembly
from .providers.tables.cards import check_one_evolution
from .providers.tables.provider import Tables
from .settings import Settings


def _check_evolutions(config: Config) -> None:
    folder = config.theory.folder
    if config.theory.mix_evolutions:
        return
    named = [entry for entry in config.datasets if entry.grid or has_tables(entry, folder)]
    files = [file for entry in named for file in Assembly.of(entry, folder).files]
    built_in = any(provider_for(entry, folder) != Tables(folder) for entry in config.datasets)
    check_one_evolution(files, others_use_ours=built_in)


def _unused_folder(config: Config) -> list[str]:
    """Its tables may be under names that nnpdf-data does not use."""
    folder = config.theory.folder
    if not folder or any(has_tables(entry, folder) for entry in config.datasets):
        return []
    if not any(folder.glob("*/*.pineappl*")):
        return []
    return [
        f"No dataset takes a table from {folder}. A table must be in grids/ or fastkernel/ as"
        f" NAME{EXTENSION}, under the name that nnpdf-data's metadata give it."
    ]


def check_tables(config: Config, datasets: Sequence[Dataset]) -> None:
    """What can be refused before any job. `datasets` must hold those with their own tables."""
    theories = (config.under(model.theory) for model in config.models)
    for own in {Settings.of(each.theory): each for each in (config, *theories)}.values():
        origins(own)
    _check_evolutions(config)
    folder = config.theory.folder
    by_label = {dataset.name: dataset for dataset in datasets}
    entries = [entry for entry in config.datasets if entry.own_tables]
    requests = [Request(entry, by_label[entry.label]) for entry in entries]
    Tables(folder).review(requests, Settings.of(config.theory))


def review(config: Config, datasets: Sequence[Dataset]) -> list[str]:
    """Refuse a theory that contradicts the data or the config, and return any warnings.

    Warnings name datasets and files, which no result's key holds, so they must not be stored.
    """
    warnings = shared_files(config)
    for entry, dataset in zip(config.datasets, datasets, strict=True):
        warnings += uncertainty_warnings(dataset) + hepdata_warnings(entry)
    if config.theory.scale_variations and (fixed := without_scale_variations(config)):
        warnings.append(
            "theory.scale_variations gives no uncertainty to the datasets that tables predict: "
            + ", ".join(fixed)
        )
    settings = Settings.of(config.theory)
    for provider, requests in requests_by_provider(config, datasets).items():
        warnings += provider.review(requests, settings)
    _check_evolutions(config)
    return warnings + _unused_folder(config)
