"""Measurements beside a band's prediction: ours, or a published set's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ..data.covariance import Covariance
from ..data.dataset import Dataset
from ..errors import InputError
from .unseen import Agreement, agreement

if TYPE_CHECKING:  # jobs that import `Pdf` need neither
    import pandas as pd
    from matplotlib.axes import Axes

COLUMNS = 3  # of panels
PANEL = (3.2, 2.2)  # inches
BAND_COLOUR = "#0072B2"


@dataclass(frozen=True)
class Predicted:
    """One dataset's prediction."""

    dataset: Dataset
    theory: np.ndarray  # [point]
    deviations: np.ndarray  # D [any, point], where DᵀD is the covariance of the PDFs' errors
    chi2: Agreement

    @classmethod
    def alone(cls, dataset: Dataset, theory: np.ndarray, deviations: np.ndarray) -> Self:
        """With its stated errors, as if there were no other data."""
        finite = np.isfinite(np.vstack([theory, deviations])).all(axis=0)
        if not finite.all():
            point = dataset.point_names()[finite.argmin()]
            raise InputError(f"the PDFs predict no finite value for {point} of {dataset.name}")
        whiten = Covariance([dataset]).whiten
        chi2 = agreement(whiten(theory - dataset.value), whiten(deviations.T).T)
        return cls(dataset, theory, deviations, chi2)

    def points(self) -> dict[str, object]:
        """`index` is the row before cuts, from 0. A pull has the total errors of both sides."""
        dataset = self.dataset
        sigma = Covariance([dataset]).sigma
        pdf_error = np.linalg.norm(self.deviations, axis=0)
        return {
            "dataset": dataset.name,
            "index": np.flatnonzero(dataset.kept),
            "data": dataset.value,
            "theory": self.theory,
            "sigma": sigma,
            "pdf_error": pdf_error if len(self.deviations) else np.nan,
            "pull": (dataset.value - self.theory) / np.hypot(sigma, pdf_error),
            "x": dataset.x,
            "q2": dataset.q2,
        }


@dataclass(frozen=True, repr=False)
class Confrontation:
    """docs/quantities.md explains the columns."""

    datasets: "pd.DataFrame"
    points: "pd.DataFrame"

    @classmethod
    def of(cls, predicted: Sequence[Predicted]) -> Self:
        """Without any errors of the PDFs, the columns that need them are empty."""
        import pandas as pd

        datasets = pd.DataFrame(
            [{"dataset": p.dataset.name, **p.chi2._asdict()} for p in predicted]
        )
        if not len(predicted[0].deviations):
            datasets["chi2_per_point_with_pdf"] = np.nan
        points = pd.concat([pd.DataFrame(each.points()) for each in predicted], ignore_index=True)
        return cls(datasets, points)

    def __repr__(self) -> str:
        return str(self.datasets.to_string(index=False, float_format="%.3f"))

    def plot(self) -> "list[Axes]":
        """Data over theory, point by point, with a panel for each dataset."""
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator

        columns = min(len(self.datasets), COLUMNS)
        rows = math.ceil(len(self.datasets) / columns)
        figure = Figure(figsize=(PANEL[0] * columns, PANEL[1] * rows + 0.2), layout="constrained")
        for place, row in enumerate(self.datasets.itertuples(), start=1):
            points = self.points[self.points.dataset == row.dataset]
            number = points["index"] + 1
            band = (points.pdf_error / points.theory).abs().fillna(0)
            ax = figure.add_subplot(rows, columns, place)
            ax.bar(number, 2 * band, 1, 1 - band, color=BAND_COLOUR, alpha=0.3, label="PDF error")
            ax.use_sticky_edges = False
            ax.axhline(1, color=BAND_COLOUR, lw=0.7)
            ratio = points.data / points.theory, (points.sigma / points.theory).abs()
            size = 2.6 if len(points) < 60 else 1.2
            ax.errorbar(number, *ratio, fmt="ko", ms=size, lw=size / 5, label="data")
            words = f"χ²/N = {row.chi2_per_point:.2f}"
            if np.isfinite(row.chi2_per_point_with_pdf):
                words += f", or {row.chi2_per_point_with_pdf:.2f} with the PDF error"
            ax.set_title(f"{row.dataset[:44]}\n{words}", size=8, parse_math=False)
            ax.set_xlabel("point", size=8)
            ax.set_ylabel("data / theory", size=8)
            ax.tick_params(labelsize=7)
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper center", ncols=2, fontsize=7, frameon=False)
        return figure.axes
