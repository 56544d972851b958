"""Which provider predicts each dataset. Nothing else decides that."""

from collections.abc import Sequence
from pathlib import Path

from ...config import Config, DatasetConfig
from ...data.dataset import Dataset
from ...data.nnpdf import is_hadronic
from ..layout import has_tables
from ..reactions import find_reaction
from .dis.provider import BuiltInDis
from .drell_yan.provider import BuiltInDrellYan
from .interface import Provider, Request
from .tables.assembly import Assembly
from .tables.provider import Tables

BUILT_IN_DIS = BuiltInDis()
BUILT_IN_DRELL_YAN = BuiltInDrellYan()


def _needs_tables(entry: DatasetConfig, folder: Path | None) -> bool:
    """Whether to tell the user of a missing table, since nothing built in can serve."""
    if not entry.nnpdf:
        return False
    if is_hadronic(entry.nnpdf) or entry.cfac:
        return True
    return folder is not None and find_reaction(entry.nnpdf) is None


def provider_for(entry: DatasetConfig, folder: Path | None = None) -> Provider:
    """The user's own tables, or those in the folder theory.tables, or else the built-in theory."""
    if entry.own_tables or has_tables(entry, folder):
        return Tables(folder)
    if BUILT_IN_DRELL_YAN.covers(entry) and not entry.factor_files:
        return BUILT_IN_DRELL_YAN
    if _needs_tables(entry, folder):
        return Tables(folder)  # which refuses it, and names the file
    return BUILT_IN_DIS


def has_fk_tables(entry: DatasetConfig, folder: Path | None) -> bool:
    """Whether any of a dataset's tables comes already evolved."""
    if not (entry.grid or has_tables(entry, folder)):
        return bool(entry.fk)
    return any(file.is_fk_table for file in Assembly.of(entry, folder).files)


def requests_by_provider(
    config: Config, datasets: Sequence[Dataset]
) -> dict[Provider, list[Request]]:
    """Each provider that has work to do, with its datasets in the config's order."""
    folder = config.theory.folder
    # So that a fault in a file is found before the slow evolution.
    in_order = (Tables(folder), BUILT_IN_DRELL_YAN, BUILT_IN_DIS)
    requests: dict[Provider, list[Request]] = {provider: [] for provider in in_order}
    for entry, dataset in zip(config.datasets, datasets, strict=True):
        requests[provider_for(entry, folder)].append(Request(entry, dataset, folder))
    return {provider: its for provider, its in requests.items() if its}
