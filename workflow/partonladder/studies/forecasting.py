"""The forecast study, from a ladder's draws to its tables and the pseudo-data for a refit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import yaml

from ..config import Config
from ..data.covariance import Covariance
from ..errors import InputError
from ..files import write_text
from ..inference.nested.sampling import generator
from ..posterior.pdf import Pdf
from ..posterior.pdf_warnings import silenced
from ..posterior.record import Posterior
from ..ranking.ladder import Ladder
from ..ranking.reweight import LEAST_ESS
from ..results.formats import as_csv
from ..theory.review import review
from .forecast import REFIT, Sample, band_forecast, model_forecast
from .planned import FOLDER, Planned, read_planned

HOW_TO_REFIT = (
    f"copy results/{FOLDER} beside results, and run with --configfile {FOLDER}/config.yaml"
)


@dataclass(frozen=True)
class Forecast:
    """For the measurements of `studies.forecast`, taken together."""

    planned: list[Planned]  # with the average's mean prediction as their values
    samples: dict[str, Sample]  # of each ranked model
    bands: pd.DataFrame
    models: pd.DataFrame
    simulated: np.ndarray  # [point]: one outcome, from a draw of the average
    warnings: list[str]

    @classmethod
    def of(cls, config: Config, ladder: Ladder, posteriors: Mapping[str, Posterior]) -> Self:
        """`posteriors` holds the ranked models."""
        if not any(ladder.weights.values()):
            raise InputError("there is no average, so there is no band to forecast")
        planned = read_planned(config)
        as_fitted = config.model_copy(update={"datasets": config.studies.forecast})
        pdf = Pdf.stacked(posteriors)
        weights = np.array([ladder.weights[name] for name in pdf.models]) / pdf.counts[0]
        with silenced():  # planned data are meant to reach further than the fitted ones
            parts = [pdf.predict_datasets([each.entry], [each.dataset]) for each in planned]
        predictions = np.hstack(parts)
        if not np.isfinite(predictions).all():
            raise InputError("studies.forecast: some draws predict no finite value")
        planned = [each.expecting(weights @ own) for each, own in zip(planned, parts, strict=True)]
        datasets = [each.dataset for each in planned]
        covariance = Covariance(datasets)

        samples = {
            n: Sample.of(posteriors[n], predictions[pdf.models == n], covariance)
            for n in posteriors
        }
        rng = generator(config.seed, "forecast")
        like = next(iter(posteriors.values()))
        bands = band_forecast(Sample.mixed(samples, ladder.weights), like, rng)
        models = model_forecast(samples, ladder, rng)
        simulated = rng.choice(predictions, p=weights / weights.sum()) + covariance.noise(rng)
        warnings = review(as_fitted, datasets) + _too_few_draws(bands, models)
        if ladder.missing:
            warnings.append(f"the average is incomplete: it lacks {', '.join(ladder.missing)}")
        return cls(planned, samples, bands, models, simulated, warnings)

    def write_for_refit(self, folder: Path, config: Config) -> None:
        """The simulated outcome as ordinary tables, and the config that adds them to the data."""
        entries = [entry.model_dump(exclude_defaults=True) for entry in config.datasets]
        ends = np.cumsum([len(each.dataset) for each in self.planned])
        outcomes = np.split(self.simulated, ends[:-1])
        for i, (each, values) in enumerate(zip(self.planned, outcomes, strict=True), 1):
            write_text(folder / f"{i}.csv", as_csv(each.as_table(values)))
            entries.append(each.as_entry(f"{FOLDER}/{i}.csv"))
        overlay = {"datasets": entries, "studies": {"forecast": []}}
        heading = f"# One simulated outcome of the forecast. To fit it,\n# {HOW_TO_REFIT}\n"
        write_text(folder / "config.yaml", heading + yaml.safe_dump(overlay, sort_keys=False))


def _too_few_draws(bands: pd.DataFrame, models: pd.DataFrame) -> list[str]:
    # The live points limit how many of the draws are distinct.
    advice = f"Raise both bands.draws and sampler.live_points, or refit: {HOW_TO_REFIT}"
    if (bands.status == REFIT).any():
        return [
            f"the planned data leave {bands.effective_draws[0]:.0f} effective draws of the"
            f" {LEAST_ESS} that reweighting needs, so only sd_ratio_at_most is given. {advice}"
        ]
    if count := (models.status == REFIT).sum():
        return [f"{count} of the {len(models)} pairs of models have too few draws. {advice}"]
    return []
