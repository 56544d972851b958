"""How far each model has come, as the next run will find it. Nothing is computed."""

from pathlib import Path

from ..closure.certificate import Certificate
from ..data.dataset import read_datasets
from ..fit.health import Health
from . import layout
from .changes import reasons
from .inspection import inspect, read_receipts
from .plan import ModelPlan
from .store import DRAWN, Store


class Progress:
    """A result that the next run would remove does not count."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.damage = inspect(store)
        receipts = read_receipts(store, store.keys())[0].values()
        self.crashes = {receipt.key: receipt.crash for receipt in receipts if receipt.crash}

    def has(self, pattern: str, model: ModelPlan | None = None, **others: object) -> Path | None:
        """The file, if it is there and whole."""
        path = self.store.file(pattern, model, **others)
        return path if self.store.holds(path) else None

    def _closure(self, model: ModelPlan) -> str:
        config = self.store.plan.config
        n_data = None
        if data := self.has(layout.DATA):
            n_data = sum(map(len, read_datasets(data, [d.label for d in config.datasets])))
        state = (
            f"needs a certificate: {reasons(model, self.store.on_disk(layout.MANIFEST), n_data)}"
        )
        if not self.has(layout.TUNING, model):
            return state
        # The fits of an unfinished job count, since it will resume from them.
        folder = self.store.file(layout.MODEL, model)
        fits = {path.name for path in folder.glob(f"**/l1-{DRAWN}-*/l1-*.h5")}
        wanted = config.closure.realisations
        l0 = "L0 done" if self.has(layout.L0, model) else "L0 to do"
        return f"{state} (tuned, {l0}, {min(len(fits), wanted)} of {wanted} L1 fits done)"

    def _real_fit(self, model: ModelPlan) -> str:
        if not (path := self.has(layout.HEALTH, model)):
            wanted = self.store.plan.config.health.runs
            done = sum(bool(self.has(layout.REAL_RUN, model, run=run)) for run in range(wanted))
            return f"not yet fitted ({done} of {wanted} runs done)"
        health = Health.read(path)
        if not (fit := health.ranked_fit):
            return "fit unhealthy: " + " ".join(health.outcome.failures())
        return f"fitted, ln Z = {fit.summary.log_z:.2f} ± {fit.summary.log_z_err:.2f}"

    def of(self, model: ModelPlan) -> str:
        """In one line."""
        if crash := self.crashes.get(model.key):
            return f"crashed with {crash}; the next run tries again"
        if not (path := self.has(layout.CERTIFICATE, model)):
            return self._closure(model)
        certificate = Certificate.read(path)
        if not certificate.passed:
            return "certificate FAILED: " + " ".join(certificate.failures)
        return f"certified; {self._real_fit(model)}"
