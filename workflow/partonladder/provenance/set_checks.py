"""An LHAPDF set that is broken, or too short in x or Q, would otherwise be found after the fits."""

import numpy as np

from ..config import Config
from ..data.dataset import Dataset
from ..data.load import load_datasets
from ..errors import InputError
from ..posterior.draws import band_x
from ..theory.build import build_theory
from ..theory.lhapdf_set import LhapdfSet
from ..theory.operator import X_MARGIN
from ..theory.settings import Settings


def _x_of_predictions(config: Config, datasets: list[Dataset]) -> np.ndarray:
    """Where the theory reads the PDFs. Only FK tables are quick enough to be asked."""
    x = []
    for entry, dataset in zip(config.datasets, datasets, strict=True):
        if entry.fk:
            x.append(build_theory(config.model_copy(update={"datasets": [entry]}), [dataset]).x)
        else:
            x.append(np.array([X_MARGIN * dataset.probed_x.min(), 1]))
    return np.concatenate(x)


def check_sets(config: Config) -> None:
    """Read each set where the run will read it, and see that those to write can be filled."""
    if config.exported and config.lhapdf.replicas > config.bands.draws:
        raise InputError(
            f"lhapdf.replicas is {config.lhapdf.replicas}, but replicas are among the bands' draws:"
            f" raise bands.draws from {config.bands.draws}"
        )
    truths = config.foreign_truths.lhapdf if config.foreign_truths.realisations else []
    if not (config.t0.lhapdf or truths or config.bands.compare):
        return
    settings = Settings.of(config.theory)
    datasets = load_datasets(config)
    probed = np.concatenate([dataset.probed_x for dataset in datasets])
    if config.t0.lhapdf or truths:
        nodes = _x_of_predictions(config, datasets)
        for folder in filter(None, [config.t0.lhapdf, *truths]):
            x = np.r_[nodes, probed] if folder in truths else nodes
            LhapdfSet.open(folder).at_q0(x, settings)
    for folder in config.bands.compare:
        LhapdfSet.open(folder).check(band_x(probed.min()), [settings.q0, *config.bands.q])
