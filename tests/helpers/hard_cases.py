"""Small hard problems, with their evidences and weights from quadrature in NumPy and SciPy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from scipy import special, stats

import hard_forms
from chain import Chain

BOX, NORMAL = [-4, 4], {"normal": [0, 1]}
CELLS = (np.arange(200_000) + 0.5) / 200_000


@dataclass
class Case:
    """`exact(form)` gives ln Z and the weights of the regions that `regions(theta)` marks."""

    form: str
    options: dict
    exact: Callable
    regions: Callable = lambda theta: np.zeros((len(theta), 0))
    live_points: int = 200
    search_draws: int = 2**16

    @property
    def arguments(self):
        shape = dict(self.options)
        return {key: shape.pop(key) for key in ("dimension", "marginal")} | {"shape": shape}

    @property
    def built(self):
        return getattr(hard_forms, self.form)(**self.arguments)

    def config(self, seed=1, **sampler):
        """Writes the data into the current directory."""
        form = self.built
        x = hard_forms.nodes(len(form.residuals(np, np.ones(len(form.prior)))))
        rows = "".join(f"{at:.17g},1000,1,{hard_forms.SIGMA}\n" for at in x)
        Path("data.csv").write_text("x,q2,value,stat\n" + rows)
        with h5py.File("fk.h5", "w") as file:
            file["fk"], file["x"], file["pids"] = np.eye(len(x))[:, None], x, [21]
            file.attrs["q0"] = 1.65
        model = {"form": f"{hard_forms.__file__}:{self.form}", "options": self.arguments}
        settings = {"live_points": self.live_points, "search_draws": self.search_draws}
        return {
            "seed": seed,
            "datasets": [{"table": "data.csv", "fk": "fk.h5"}],
            "models": [model],
            "t0": {"form": "none"},
            "sampler": settings | sampler,
            "closure": {"realisations": 3},
        }

    def fit(self, seed=1, **sampler):
        """The ladder's entry and, if it is ranked, ln Z's pull and the worst error of a weight."""
        chain = Chain(self.config(seed, **sampler))
        if (entry := chain.entry()).status != "ranked":
            return entry, None, None
        fit, (log_z, weights) = chain.real_fit()[1], self.exact(self.built)
        errors = fit.weights @ self.regions(chain.plan.models[0].prior.theta(fit.run.z)) - weights
        pull = (fit.summary.log_z - log_z) / fit.summary.log_z_err
        return entry, pull, np.abs(errors).max(initial=0)


def likelihood(form, theta):
    return np.exp(-(np.asarray(form.residuals(np, theta)) ** 2).sum(-1) / 2)


def well(centre, width, floor, **settings):
    d, width = len(centre), np.broadcast_to(width, len(centre))

    def near(theta):
        return (np.linalg.norm((theta - centre) / width, axis=1) < 5)[:, None]

    def exact(form):
        # The Gaussian in closed form, and what the well adds by quasi-random quadrature.
        broad = np.exp(-floor / 2) * (np.sqrt(2 * np.pi) * (2 * special.ndtr(4) - 1)) ** d
        y = 0.8 * special.ndtri(stats.qmc.Sobol(d, seed=0).random(2**18))
        theta, volumes = centre + width * y, width.prod() / stats.norm(0, 0.8).pdf(y).prod(axis=1)
        without = np.exp(-(floor + (theta**2).sum(axis=1)) / 2)
        added = ((likelihood(form, theta) - without) * volumes).mean()
        inside = (likelihood(form, theta) * near(theta)[:, 0] * volumes).mean()
        return np.log((broad + added) / 8**d), inside / (broad + added)

    options = {"centre": centre, "width": width.tolist(), "floor": floor}
    return Case("Well", {"dimension": d, "marginal": BOX} | options, exact, near, **settings)


def squares(dimension, squared, error, mean, **settings):
    def exact(_):
        t = stats.norm(mean).ppf(CELLS)
        twofold = np.exp(-(((t**2 - 1) / error) ** 2) / 2)
        plain = np.exp(-(((t - 1) / error) ** 2) / 2)
        log_z = squared * np.log(twofold.mean()) + (dimension - squared) * np.log(plain.mean())
        return log_z, twofold[t > 0].sum() / twofold.sum()

    options = {"dimension": dimension, "marginal": {"normal": [mean, 1]}}
    options |= {"squared": squared, "error": error}
    return Case("Squares", options, exact, lambda theta: theta[:, :squared] > 0, **settings)


def floor(dimension, radius, height, **settings):
    def exact(_):
        ball = (
            np.pi ** (dimension / 2) / special.gamma(dimension / 2 + 1) * (radius / 8) ** dimension
        )
        inside = ball * np.exp(-height * CELLS ** (4 / dimension) / 2).mean()
        total = inside + (1 - ball) * np.exp(-height / 2)
        return np.log(total), inside / total

    def in_the_dip(theta):
        return (np.linalg.norm(theta, axis=1) < radius)[:, None]

    options = {"dimension": dimension, "marginal": BOX, "radius": radius, "floor": height}
    return Case("Floor", options, exact, in_the_dip, **settings)


def linear(data, error):
    def exact(_):
        density = stats.norm(0, np.hypot(1, error)).logpdf(data)
        return (density + np.log(np.sqrt(2 * np.pi) * np.array(error))).sum(), 0

    options = {"dimension": len(data), "marginal": NORMAL, "data": data, "error": error}
    return Case("Linear", options, exact)


def _stairs(form):
    return 3 * np.log(likelihood(form, 8 * CELLS[:, None] - 4).mean()), 0


def _ring(form):
    radii = stats.chi(3).ppf(CELLS)
    return np.log(likelihood(form, radii[:, None]).mean()), 0.5


def _gamma(_):
    t = -0.9 + 2.9 * CELLS
    first = np.exp(-((2 * (t + 0.4)) ** 2 + (4 * (special.gammaln(t) - 1.3)) ** 2) / 2)
    return np.log(first.mean() * np.exp(-(t**2) / 2).mean()), first[t < 0].sum() / first.sum()


def _thirds(theta):
    return np.digitize(theta[:, :1], [-0.35, 0.35]) == np.arange(3)


def _peak(form):
    """The height in closed form, and the place and the width on a grid."""
    place, log_width = np.meshgrid(*(2 * CELLS[n // 2 :: n] - 1 for n in (200, 1000)))
    theta = np.column_stack([place.ravel(), log_width.ravel(), np.ones(place.size)])
    shape = form.residuals(np, theta) + form.DATA
    size = np.linalg.norm(shape, axis=1)
    along = shape @ form.DATA / size
    between_walls = special.ndtr(size - along) - special.ndtr(-size - along)
    cells = np.exp((along**2 - form.DATA @ form.DATA) / 2) * between_walls
    cells *= np.sqrt(2 * np.pi) / (2 * size)
    return np.log(cells.mean()), cells @ _thirds(theta) / cells.sum()


CASES = {
    "narrow_mode": well([1.5, -2.0, 1.0], 0.05, 40, search_draws=2**23),
    "two_scales": well([-2.0, 1.0], [0.004, 0.04], 19, search_draws=2**21, live_points=400),
    "well_in_six": well([1.0, -1.0, 0.5, 2.0, -1.5, 1.0], 0.3, 30, search_draws=2**23),
    "spike": well([0.0, 0.0, 0.0], 2e-3, 50),
    "spike_on_a_slope": well([0.4, -0.3], 1e-3, 45, search_draws=2**23),
    "signs": squares(4, 4, 0.1, 0.3, live_points=100),
    "mirror_in_twenty": squares(20, 1, 0.2, -0.4),
    "floor": floor(3, 0.6, 14, live_points=800),  # with 200, the weight scatters by 0.026
    "stairs": Case("Stairs", {"dimension": 3, "marginal": BOX}, _stairs),
    "ring": Case(
        "Ring",
        {"dimension": 3, "marginal": NORMAL, "radius": 2, "error": 0.05},
        _ring,
        lambda theta: theta > 0,
    ),
    "tension": linear([3.4, -3.5, 3.3, 5.0], [1.0, 1.0, 1.0, 0.1]),
    "negative_gamma": Case(
        "Gamma", {"dimension": 2, "marginal": [-0.9, 2]}, _gamma, lambda t: t[:, :1] < 0
    ),
    "peaks": Case("Peak", {"dimension": 3, "marginal": [-1, 1]}, _peak, _thirds, live_points=100),
}
