"""The PDFs of one model, or of the average, as equally weighted posterior draws."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..config import DatasetConfig, TheoryConfig
from ..data.dataset import Dataset
from ..data.load import load_each
from ..errors import InputError, unknown
from ..inference.weights import apportion
from ..likelihood.parameters import deuteron_prior, higher_twist_prior
from ..names import choose, match
from ..theory.build import build_theory, check_providers
from ..theory.deuteron import deuteron_terms
from ..theory.fk import Theory
from ..theory.higher_twist import higher_twist_terms
from ..theory.reactions import REACTIONS
from ..theory.review import review
from ..theory.settings import Settings
from . import flavours, integrals, observables, pdf_warnings
from .confrontation import Confrontation, Predicted
from .evolved import X_MIN, evolved
from .fitted import FittedData
from .record import Function, Posterior, Quantity
from .unseen import deviations_of, given_the_rest

FEWEST_DRAWS = 100
LHC = 13_600.0  # GeV
X_OF_THE_LHC = 0.01  # of the gluons that make a Higgs boson at rest there
Entry = str | Mapping[str, Any]  # a dataset
ByModel = list[np.ndarray]  # [draw, point] for each posterior, with all its draws


def _points(**given: ArrayLike) -> list[np.ndarray]:
    """Numbers or lists of one length, as arrays [point]."""
    try:
        arrays = np.broadcast_arrays(*(np.asarray(values, float) for values in given.values()))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{' and '.join(given)} must be numbers, or lists of one length"
        ) from error
    if not arrays[0].size:
        raise InputError(f"{' and '.join(given)} hold no point")
    return [array.ravel() for array in arrays]


def _once_per_theory(quantity: Quantity) -> Quantity:
    """Tables take seconds to make, and models mostly share their theory."""
    made: dict[str, Function] = {}

    def remembered(theory: TheoryConfig) -> Function:
        if (key := theory.model_dump_json(exclude={"tolerance"})) not in made:
            made[key] = quantity(theory)
        return made[key]

    return remembered


@dataclass(frozen=True, repr=False)
class Pdf:
    """Each method returns [draw, point], with the same draws in the same order. Scales are in GeV.

    docs/quantities.md has examples.
    """

    names: Sequence[str]  # of the models
    posteriors: Sequence[Posterior]
    counts: Sequence[int]  # how many draws each gives
    order: np.ndarray  # of those draws, one model after another
    datasets: Sequence[str] = ()  # the names of the fitted ones
    fitted_data: Callable[[], FittedData] | None = None  # reads them, for `confront`

    @classmethod
    def of(cls, name: str, posterior: Posterior, datasets: Sequence[str] = ()) -> Self:
        """One model's."""
        pdf_warnings.on_the_draws({name: posterior})
        return cls.stacked({name: posterior}, datasets)

    @classmethod
    def average(
        cls,
        posteriors: Mapping[str, Posterior],
        weights: Mapping[str, float],
        datasets: Sequence[str] = (),
    ) -> Self:
        """Each model gives draws in proportion to its weight. Any first few are a fair sample."""
        if not any(weights.values()):
            raise InputError("there is no average, since no ranked model has weight")
        total = min(len(posterior.xf) for posterior in posteriors.values())
        shares = apportion(np.array([weights[name] for name in posteriors]), total).tolist()
        counts = {name: count for name, count in zip(posteriors, shares, strict=True) if count}
        # Only the draws that it uses are worth evaluating, and enough to see a spread.
        present = {name: posteriors[name].first(max(n, FEWEST_DRAWS)) for name, n in counts.items()}
        pdf_warnings.on_the_draws(present)
        order = np.random.default_rng(0).permutation(total)
        return cls(list(present), list(present.values()), list(counts.values()), order, datasets)

    @classmethod
    def stacked(cls, posteriors: Mapping[str, Posterior], datasets: Sequence[str] = ()) -> Self:
        """Every draw of each model in turn, for a study that weighs them itself."""
        counts = [len(posterior.xf) for posterior in posteriors.values()]
        order = np.arange(sum(counts))
        return cls(list(posteriors), list(posteriors.values()), counts, order, datasets)

    def __repr__(self) -> str:
        parts = zip(self.counts, self.names, strict=True)
        return f"<Pdf: {', '.join(f'{count} draws of {name}' for count, name in parts)}>"

    @property
    def models(self) -> np.ndarray:
        """[draw]: the model that each draw is from."""
        return np.repeat(self.names, self.counts)[self.order]

    @property
    def alpha_s(self) -> np.ndarray:
        """[draw]: each one's own, at theory.alpha_s_scale."""
        return self._pooled([posterior.alpha_s for posterior in self.posteriors])

    @property
    def q0(self) -> float:
        """The input scale, which is the default of every `q`."""
        return self.posteriors[0].theory_config.q0

    @property
    def x_range(self) -> tuple[float, float]:
        """The reach of the data."""
        low, high = self.posteriors[0].x_range
        return low, high

    def _pooled(self, by_model: ByModel) -> np.ndarray:
        shares = [values[:count] for values, count in zip(by_model, self.counts, strict=True)]
        return np.concatenate(shares)[self.order]

    def _by_model(self, quantity: Quantity) -> ByModel:
        return [posterior.evaluate(quantity) for posterior in self.posteriors]

    def values(self, quantity: Quantity) -> np.ndarray:
        """[draw, point] of any function of x·f at q0 and of each draw's theory."""
        return self._pooled(self._by_model(quantity))

    def sums_of_draws(self, weights: np.ndarray, linear: Quantity) -> np.ndarray:
        """weights [sum, draw] times the draws of a quantity that is linear in the PDFs.

        Draws that share a theory are summed at q0, so that only the sums are evolved.
        """
        by_model = np.split(weights[:, self.order.argsort()], np.cumsum(self.counts)[:-1], axis=1)
        at_q0: dict[str, np.ndarray] = {}
        for posterior, own in zip(self.posteriors, by_model, strict=True):
            for theory, xf in posterior.sums_by_theory(own):
                key = theory.model_dump_json()
                at_q0[key] = at_q0.get(key, 0) + xf
        parts = (linear(TheoryConfig.model_validate_json(key))(xf) for key, xf in at_q0.items())
        return np.asarray(sum(parts))

    def _finish(
        self, what: str, by_model: ByModel, partons: np.ndarray | None = None
    ) -> np.ndarray:
        """Pool the models' draws, and warn of those that had no choice."""
        fixing = {}
        models = zip(self.names, self.posteriors, self.counts, by_model, strict=True)
        for name, posterior, count, values in models:
            is_zero = partons is not None and pdf_warnings.vanishes_at_q0(partons, posterior)
            if is_zero or pdf_warnings.has_no_spread(values):
                fixing[name] = count / len(self.order)
        pdf_warnings.on_fixed(what, fixing)
        return self._pooled(by_model)

    def _integral(
        self, what: str, quantity: Quantity, partons: np.ndarray | None = None
    ) -> np.ndarray:
        values = self._finish(what, self._by_model(quantity), partons)
        largest = self.posteriors[int(np.argmax(self.counts))]
        pdf_warnings.on_integral(what, quantity, values, largest)
        return values

    def xf(self, flavour: str | int, x: ArrayLike, q: ArrayLike | None = None) -> np.ndarray:
        """x·f at each x and Q. A flavour is a PDG id, a name, or a sum such as "u+ - d+"."""
        partons = flavours.coefficients(flavour)
        fractions, scales = _points(x=x, q=self.q0 if q is None else q)
        first = self.posteriors[0]

        def quantity(theory: TheoryConfig) -> Function:
            operator = evolved(first.spline, Settings.of(theory), fractions, scales)
            return lambda xf: operator.values(partons, xf)

        by_model = self._by_model(quantity)
        pdf_warnings.on_x(str(flavour), fractions, first)
        return self._finish(str(flavour), by_model, partons)

    def moment(
        self,
        flavour: str | int,
        n: float = 2,
        q: ArrayLike | None = None,
        x_min: float = 0.0,
        x_max: float = 1.0,
    ) -> np.ndarray:
        """∫ x^(n-1) f dx at each Q: the number of partons for n = 1, their momentum for n = 2."""
        partons = flavours.coefficients(flavour)
        (scales,) = _points(q=self.q0 if q is None else q)
        if not (0 <= n <= 50 and (x_min == 0 or x_min >= X_MIN) and max(x_min, X_MIN) < x_max <= 1):
            raise InputError(
                f"a moment needs 0 ≤ n ≤ 50, and x_min = 0 or {X_MIN:g} ≤ x_min < x_max ≤ 1"
            )
        moment = integrals.Moment(self.posteriors[0].spline, partons, n, scales, x_min, x_max)
        what = f"the moment n = {n:g} of {flavour}"
        values = self._integral(what, lambda theory: moment.value(Settings.of(theory)), partons)
        growth = self._pooled(self._by_model(lambda theory: moment.divergence(Settings.of(theory))))
        pdf_warnings.on_divergence(what, growth, values)
        return values

    def luminosity(
        self, channel: str | tuple[str | int, str | int], mass: ArrayLike, sqrt_s: ArrayLike = LHC
    ) -> np.ndarray:
        """Of two protons at Q = mass, in GeV⁻²: "gg", "qg", "qq", "qqbar" or a pair of flavours."""
        pairs = flavours.parton_pairs(channel)
        masses, energies = _points(mass=mass, sqrt_s=sqrt_s)
        if not ((np.sqrt(X_MIN) * energies <= masses) & (masses < energies)).all():
            raise InputError(
                f"a mass must be below sqrt_s, and at least {np.sqrt(X_MIN):.1e} of it"
            )
        spline = self.posteriors[0].spline

        def quantity(theory: TheoryConfig) -> Function:
            return integrals.luminosity(spline, Settings.of(theory), pairs, masses, energies)

        return self._integral(f"the {channel} luminosity", quantity)

    def predict(
        self,
        what: str | Path | Mapping[str, Any],
        x: ArrayLike | None = None,
        q2: ArrayLike | None = None,
        y: ArrayLike | None = None,
    ) -> np.ndarray:
        """A built-in observable at these kinematics, or else all the points of something else.

        That is a fitted dataset's name, an entry as in the config's `datasets`, or a PineAPPL file.
        """
        if not (x is None and q2 is None and y is None):
            if not (observable := match(what, REACTIONS)):
                raise unknown("observable", what, REACTIONS)
            if x is None or q2 is None:
                raise InputError(f"{observable} needs both x and q2")
            return self._at_points(observable, *_points(x=x, q2=q2, y=np.nan if y is None else y))
        if isinstance(what, Mapping):
            return self._of_dataset(what)
        if dataset := match(what, self.datasets):
            index = self.datasets.index(dataset)
            return self._pooled([posterior.fitted(index) for posterior in self.posteriors])
        if isinstance(what, str | Path) and Path(what).is_file():
            quantity = self._through(lambda t: observables.theory_in(Path(what), Settings.of(t)))
            return self._integral(f"the prediction of {what}", quantity)
        if observable := match(what, REACTIONS):
            raise InputError(f"{observable} needs both x and q2")
        raise InputError(
            f"{what} is neither a file nor a fitted dataset ({', '.join(self.datasets)}). Give any"
            " other dataset as in the config, such as {'nnpdf': NAME}"
        )

    def _through(self, build: Callable[[TheoryConfig], Theory]) -> Quantity:
        spline = self.posteriors[0].spline
        return _once_per_theory(lambda theory: observables.on_nodes(build(theory), spline))

    def _measured(
        self, datasets: Sequence[Dataset], build: Callable[[TheoryConfig], Theory]
    ) -> np.ndarray:
        """With any higher twist and deuteron ratio of the fit."""
        by_model = self._by_model(self._through(build))
        for posterior, values in zip(self.posteriors, by_model, strict=True):
            twist = posterior.theory_config.higher_twist.nodes
            deuteron = posterior.theory_config.deuteron.nodes
            ones = np.ones(values.shape[1])
            terms = (
                higher_twist_terms(datasets, twist, ones),
                deuteron_terms(datasets, deuteron, ones),
            )
            names = higher_twist_prior(len(twist), 1.0) | deuteron_prior(len(deuteron), 1.0)
            values *= 1 + posterior.of_theory(names) @ np.hstack(terms).T
        for dataset in datasets:
            pdf_warnings.on_x(dataset.name, dataset.probed_x, self.posteriors[0])
        return self._finish(", ".join(dataset.name for dataset in datasets), by_model)

    def _at_points(self, name: str, x: np.ndarray, q2: np.ndarray, y: np.ndarray) -> np.ndarray:
        reaction = REACTIONS[name]
        points = observables.new_points(reaction, x, q2, y)
        values = self._measured(
            [points], lambda theory: observables.theory_at(reaction, points, Settings.of(theory))
        )
        pdf_warnings.on_cuts(points, self.posteriors[0])
        return values

    def _of_dataset(self, entry: Mapping[str, Any]) -> np.ndarray:
        return self.predict_datasets(*self._read([entry]))

    def _read(
        self, entries: Sequence[Mapping[str, Any]], tables: str | Path | None = None
    ) -> tuple[list[DatasetConfig], list[Dataset]]:
        """With the fit's cuts."""
        first = self.posteriors[0]
        config = observables.config_for(entries, first.theory_config, first.cuts, tables)
        check_providers(config)
        datasets = load_each(config)
        for warning in review(config, datasets):
            pdf_warnings.warn(warning)
        return config.datasets, datasets

    def predict_datasets(
        self,
        entries: Sequence[DatasetConfig],
        datasets: Sequence[Dataset],
        tables: str | Path | None = None,
    ) -> np.ndarray:
        """For points that are already read and cut."""
        given = [entry.model_dump() for entry in entries]

        def build(theory: TheoryConfig) -> Theory:
            config = observables.config_for(given, theory, self.posteriors[0].cuts, tables)
            return build_theory(config, datasets)

        return self._measured(datasets, build)

    def confront(
        self, datasets: Sequence[Entry] | Entry, tables: str | Path | None = None
    ) -> Confrontation:
        """Hold the band against data: entries as in the config, or the names of fitted datasets.

        `tables` is a folder like theory.tables, which the fit need not have had.
        """
        asked = [datasets] if isinstance(datasets, str | Mapping) else list(datasets)
        if not (asked and self.fitted_data):
            raise InputError("confront needs at least one dataset, and PDFs from `Results.pdf`")
        fitted = self.fitted_data()
        entries = [each for each in asked if not isinstance(each, str)]
        unseen: list[tuple[Dataset, np.ndarray]] = []
        if entries:
            configs, read = self._read(entries, tables)
            ends = np.cumsum([len(dataset) for dataset in read])[:-1]
            draws = np.hsplit(self.predict_datasets(configs, read, tables), ends)
            unseen = list(zip(read, draws, strict=True))
        predicted = []
        for each in asked:
            if isinstance(each, str):
                name = choose("fitted dataset", each, self.datasets)
                dataset, own = fitted.datasets[self.datasets.index(name)], self.predict(name)
            else:
                dataset, own = unseen.pop(0)
            predicted.append(self._against(dataset, own, fitted))
        return Confrontation.of(predicted)

    def _against(self, dataset: Dataset, draws: np.ndarray, fitted: FittedData) -> Predicted:
        alone = Predicted.alone(dataset, draws.mean(axis=0), deviations_of(draws))
        # Points that were fitted are no second measurement of their own systematics.
        if fitted.overlaps(dataset) or not fitted.shares_with(dataset):
            return alone
        of_fit = self._pooled([posterior.predictions for posterior in self.posteriors])
        residuals = np.hstack([of_fit - fitted.data, draws - dataset.value])
        is_new = np.arange(residuals.shape[1]) >= len(fitted.data)
        chi2 = given_the_rest(fitted.covariance_with(dataset), is_new, residuals)
        return replace(alone, chi2=chi2)
