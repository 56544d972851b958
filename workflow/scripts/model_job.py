"""A job of one model. If that model is refused or crashes, the others go on."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from job import Job, log
from partonladder.errors import InputError
from partonladder.files import NotComputed, read_json, write_placeholder
from partonladder.provenance import layout

if TYPE_CHECKING:
    from partonladder.inference.fitter import Fitter
    from partonladder.provenance.plan import ModelPlan

PLACEHOLDER = "not-computed.json"  # in a folder of fits


def computed(folder: Path) -> Path:
    """A folder of fits, unless its job did not run."""
    if (folder / PLACEHOLDER).exists():
        read_json(folder / PLACEHOLDER)  # raises NotComputed
    return folder


class ModelJob(Job):
    """A script ends early by raising NotComputed, as reading a placeholder does.

    Its outputs are then placeholders too. So they are after a crash, if the ladder can show one.
    """

    resumable = True

    def __init__(self, ladder_shows_crash: bool = True) -> None:
        super().__init__()
        self.ladder_shows_crash = ladder_shows_crash

    @cached_property
    def model(self) -> "ModelPlan":
        """The one that the wildcards name."""
        return self.store.find(self.rule.wildcards)

    def fitter(self, output: str | None = None) -> "Fitter":
        """Its fits go into this output, which is a folder. Without one, they are not kept."""
        from partonladder import __version__
        from partonladder.inference.fitter import Fitter
        from partonladder.likelihood.assembly import positivity_constraints
        from partonladder.likelihood.model import Model
        from partonladder.theory.fk import Theory

        model = self.model
        problem = self.problem_of(model)
        if model.subset:
            problem = problem.only(model.subset)
        tables = Theory.read(self.input("positivity")) if self.inputs("positivity") else None
        constraints = positivity_constraints(self.config, tables)
        compiled_code = self.store.file(layout.COMPILED, model)
        return Fitter(
            model=Model(model.form, model.prior, problem, constraints, cache=compiled_code),
            sampler=self.config.sampler,
            seed=model.seed,
            recipe=model.recipe,
            versions={"partonladder": __version__, **self.plan.versions},
            folder=self.output(output) if output else self.unfinished / "fits",
            compiled_code=compiled_code,
        )

    def tuned_fitter(self, output: str | None = None) -> "Fitter":
        """With the kernel that the input `tuning` chose."""
        from partonladder.closure.certificate import Tuning

        return self.fitter(output).with_kernel(Tuning.read(self.input("tuning")).kernel)

    def _conclude(self, error: BaseException | None) -> None:
        if isinstance(error, NotComputed):
            self._give_up(error.crash)
        elif isinstance(error, InputError | OSError | MemoryError):
            raise error  # a fault of the input or the machine, not of this model
        elif isinstance(error, Exception) and self.ladder_shows_crash:
            log.error("crashed", exc_info=error)
            log.warning("Warning: it crashed with %r. The next run tries again", error)
            self._give_up(f"{type(error).__name__}: {error}")
        else:
            super()._conclude(error)

    def _give_up(self, crash: str) -> None:
        self._prepare(keep=False)
        for output in self.outputs:
            made = self.unfinished / output.name
            write_placeholder(made / PLACEHOLDER if made.is_dir() else made, crash)
        self._finish(crash, skipped_under="" if crash else self.model.certificate)
