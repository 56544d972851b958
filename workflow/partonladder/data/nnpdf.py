"""The measurements curated in the nnpdf-data package."""

from dataclasses import replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, unknown
from ..names import match
from .dataset import OWN, Dataset
from .hadronic import EXPERIMENTS, Kinematics, passes_cuts
from .nnpdf_files import read_kinematics, read_uncertainties, read_yaml

# The deep-inelastic ones. Each name is that of a set, `_`, and its observable.
DATASETS = (
    "SLAC_NC_NOTFIXED_P_EM-F2",
    "SLAC_NC_NOTFIXED_D_EM-F2",
    "BCDMS_NC_NOTFIXED_P_EM-F2",
    "BCDMS_NC_NOTFIXED_D_EM-F2",
    "BCDMS_NC_NOTFIXED_P_EM-F2-HEPDATA",
    "BCDMS_NC_NOTFIXED_D_EM-F2-HEPDATA",
    "NMC_NC_NOTFIXED_P_EM-F2-HEPDATA",
    "NMC_NC_NOTFIXED_D_EM-F2-HEPDATA",
    "NMC_NC_NOTFIXED_EM-F2",
    "NMC_NC_NOTFIXED_P_EM-SIGMARED",
    "HERA_NC_225GEV_EP-SIGMARED",
    "HERA_NC_251GEV_EP-SIGMARED",
    "HERA_NC_300GEV_EP-SIGMARED",
    "HERA_NC_318GEV_EP-SIGMARED",
    "HERA_NC_318GEV_EM-SIGMARED",
    "HERA_CC_318GEV_EP-SIGMARED",
    "HERA_CC_318GEV_EM-SIGMARED",
    "CHORUS_CC_NOTFIXED_PB_NU-SIGMARED",
    "CHORUS_CC_NOTFIXED_PB_NB-SIGMARED",
    "HERA_NC_318GEV_EAVG_CHARM-SIGMARED",
    "HERA_NC_318GEV_EAVG_BOTTOM-SIGMARED",
    "EMC_NC_250GEV_EM-F2C",
    "NUTEV_CC_NOTFIXED_FE_NU-SIGMARED",
    "NUTEV_CC_NOTFIXED_FE_NB-SIGMARED",
)
E866 = "DYE866_Z0_800GEV_PXSEC"
# The types of an uncertainty. Any other type names a source that several datasets may share.
INDEPENDENT_TYPES = ("UNCORR", "THEORYUNCORR")
WITHIN_DATASET_TYPES = ("CORR", "THEORYCORR")
UNUSED_TYPES = ("SKIP",)


def package_folder() -> Path:
    """Where nnpdf-data is installed. Importing it would be slow."""
    return Path(str(distribution("nnpdf_data").locate_file("nnpdf_data")))


def _folder(set_name: str) -> Path:
    return package_folder() / "commondata" / set_name


@cache
def _hadronic_sets() -> list[str]:
    folders = (package_folder() / "commondata").iterdir()
    return sorted(folder.name for folder in folders if folder.name.startswith(EXPERIMENTS))


@cache
def _observables(set_name: str) -> dict[str, dict[str, Any]]:
    """Each dataset's part of this set's metadata, by the dataset's name."""
    listed = read_yaml(_folder(set_name) / "metadata.yaml")["implemented_observables"]
    return {f"{set_name}_{entry['observable_name'].upper()}": entry for entry in listed}


def is_hadronic(name: str) -> bool:
    """Whether it names a dataset from collisions of two hadrons."""
    set_name = name.rpartition("_")[0]
    return set_name in _hadronic_sets() and name in _observables(set_name)


def hadronic_datasets() -> list[str]:
    """All their names."""
    return [name for set_name in _hadronic_sets() for name in _observables(set_name)]


def check_name(name: str) -> None:
    """Refuse a dataset that cannot be read."""
    if name not in DATASETS and not is_hadronic(name):
        alike = hadronic_datasets() if name.startswith(EXPERIMENTS) else DATASETS
        raise unknown("dataset", name, alike)


def _entry(name: str) -> dict[str, Any]:
    """A dataset's part of its set's metadata."""
    check_name(name)
    return _observables(name.rpartition("_")[0])[name]


def variants(name: str) -> list[str]:
    """The names of a dataset's variants."""
    return list(_entry(name).get("variants") or {})


def needs_a_variant(name: str) -> bool:
    """Some datasets have uncertainties only in their variants, and then one must be chosen."""
    return not _entry(name)["data_uncertainties"] and len(variants(name)) > 1


def chosen_variant(name: str, variant: str | None) -> str | None:
    """As nnpdf-data spells it. A dataset that is not whole without its only variant takes it."""
    if variant:
        if spelled := match(variant, variants(name)):
            return spelled
        raise unknown(f"variant of {name}:", variant, variants(name))
    if needs_a_variant(name):
        raise InputError(f"dataset {name} needs a `variant`: {', '.join(variants(name))}")
    return None if _entry(name)["data_uncertainties"] else variants(name)[0]


def _metadata(name: str, variant: str | None) -> dict[str, Any]:
    """A variant may have values, uncertainties and tables of its own."""
    chosen = chosen_variant(name, variant)
    changes = _entry(name)["variants"][chosen] if chosen else {}
    return _entry(name) | {key: value for key, value in changes.items() if value is not None}


def count_points(name: str) -> int:
    """The number of points before cuts, without loading them."""
    return int(_entry(name)["ndata"])


def theory_metadata(name: str, variant: str | None) -> dict[str, Any]:
    """What the metadata say about a dataset's tables."""
    return _metadata(name, variant).get("theory") or {}


def _file(name: str, file: str) -> Path:
    return _folder(name.rpartition("_")[0]) / file


def _variables(name: str) -> dict[str, np.ndarray]:
    return read_kinematics(_file(name, _entry(name)["kinematics"]["file"]))


def hadronic_kinematics(name: str) -> Kinematics:
    """Those of a hadronic dataset's points before cuts."""
    return Kinematics.of(name, _variables(name))


def _values(name: str, variant: str | None) -> np.ndarray:
    path = _file(name, _metadata(name, variant)["data_central"])
    return np.array(read_yaml(path)["data_central"], float)


def e866_rapidity(dataset: Dataset) -> np.ndarray:
    """E866 measured at Feynman's x_F, and tanh Y = x_F / J, where J = dx_F/dY grows with pT.

    nnpdf-data's Y and its default values take pT = 0. Its legacy values, like NNPDF's tables, take
    each bin's mean pT. Both are J dσ/dx_F, so their ratio gives the Y that a variant's values have.
    """
    jacobian_ratio = _values(E866, None)[dataset.kept] / dataset.value
    return np.asarray(np.arctanh(np.tanh(dataset.rapidity) * jacobian_ratio))


def cut_hadronic(dataset: Dataset) -> Dataset:
    """The points of an uncut hadronic dataset that pass NNPDF's cuts."""
    name = dataset.observable
    points = hadronic_kinematics(name)
    if name == E866:  # it decides one point, which NNPDF4.0 has
        points = replace(points, rapidity=e866_rapidity(dataset))
    return dataset.keeping(passes_cuts(name, points, dataset.value))


def _deep_inelastic_kinematics(name: str) -> dict[str, Any]:
    """As the fields of a `Dataset`."""
    kinematics = _variables(name)
    # NMC's cross sections were measured at `xraw`; their `x` only labels the bin.
    x = kinematics["xraw" if "xraw" in kinematics else "x"]
    return {"x": x, "q2": kinematics["Q2"], "y": kinematics.get("y", x * np.nan)}


def _collision_kinematics(name: str) -> dict[str, Any]:
    """As the fields of a `Dataset`. There is no inelasticity."""
    points = hadronic_kinematics(name)
    shared = {"x": points.x, "q2": points.q2, "y": points.x * np.nan}
    return shared | {"rapidity": points.rapidity, "sqrt_s": points.sqrt_s}


def _read_uncertainties(paths: list[Path]) -> tuple[list[dict[str, Any]], np.ndarray]:
    """Each uncertainty's definition, and their absolute sizes [point, uncertainty]."""
    definitions = []
    tables = []
    for path in paths:
        defined, table = read_uncertainties(path)
        definitions += defined
        tables.append(table)
    # Column by column in memory, as nnpdf-data has it: the order of a sum sets its last bit.
    sizes = np.asfortranarray(np.hstack(tables))
    return definitions, np.nan_to_num(sizes)


def load_nnpdf(name: str, variant: str | None, label: str | None = None) -> Dataset:
    """A dataset before cuts."""
    value = _values(name, variant)
    read = _collision_kinematics if is_hadronic(name) else _deep_inelastic_kinematics
    kinematics = read(name)
    paths = [_file(name, file) for file in _metadata(name, variant)["data_uncertainties"]]
    definitions, sizes = _read_uncertainties(paths)
    if not len(value) == len(kinematics["x"]) == len(sizes):
        raise InputError(f"nnpdf-data's own files for {name} differ in their numbers of points")

    types = [definition["type"] for definition in definitions]
    multiplicative = np.array([definition["treatment"] == "MULT" for definition in definitions])
    independent = np.isin(types, INDEPENDENT_TYPES)
    independent_additive = np.linalg.norm(sizes[:, independent & ~multiplicative], axis=1)
    independent_multiplicative = np.linalg.norm(sizes[:, independent & multiplicative], axis=1)
    correlated = np.flatnonzero(~independent & ~np.isin(types, UNUSED_TYPES))
    sources = [f"{OWN}{i}" if types[i] in WITHIN_DATASET_TYPES else types[i] for i in correlated]
    return Dataset(
        name=label or name,
        observable=name,
        **kinematics,
        value=value,
        independent=np.column_stack([independent_additive, independent_multiplicative]),
        sources=sources,
        multiplicative=multiplicative[correlated],
        shifts=sizes[:, correlated],
        covariance=np.empty((0, 0)),
        kept=np.ones(len(value), bool),
    )
