"""What every script starts with: its rule's files, a log, and outputs that are whole or absent."""

import gc
import logging
import os
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

# A checkout's own library comes first: under `--sdm conda` it is not installed.
sys.path.insert(0, str(Path(sys.modules["__main__"].snakemake.scriptdir).parent))
# Most jobs are short: collecting garbage during imports, and tearing them down, would be a third.
# The imports make about 250,000 objects.
gc.set_threshold(500_000)

from partonladder.errors import InputError  # noqa: E402
from partonladder.provenance.published import publish  # noqa: E402
from partonladder.provenance.receipt import Receipt, digests_in, remove  # noqa: E402

if TYPE_CHECKING:
    from partonladder.config import Config
    from partonladder.data.dataset import Dataset
    from partonladder.likelihood.problem import Problem
    from partonladder.likelihood.tolerance import Tolerance
    from partonladder.provenance.plan import ModelPlan, Plan
    from partonladder.provenance.store import Store
    from partonladder.theory.scales import Pdf

log = logging.getLogger("partonladder")


class Job:
    """`with Job() as job:` holds a script's work, and ends the process.

    Outputs are written into a hidden folder, and take their places only when all are finished.
    The library's heavier parts are imported where they are needed, since every job pays for them.
    """

    resumable = False  # may a second attempt use what the first left in the hidden folder?

    def __init__(self) -> None:
        self.rule: Any = sys.modules["__main__"].snakemake
        self.receipt = Path(self.rule.log.get("receipt") or self.rule.output.receipt)
        self.results = self.receipt.parents[2]
        self.step = self.receipt.name.partition(".")[0]
        # Only a rule whose files have fixed names has its receipt among its outputs.
        self.publishes = "receipt" in self.rule.output.keys()  # noqa: SIM118 (it is a named list)
        if self.publishes:
            self.outputs = []
            self.unfinished = self.results / f".{self.step}.unfinished"
        else:
            self.outputs = [Path(path) for path in self.rule.output]
            self.unfinished = self.outputs[0].parent / f".{self.receipt.stem}.unfinished"

    def input(self, name: str) -> Path:
        """The rule's input of this name."""
        (path,) = self.inputs(name)
        return path

    def inputs(self, name: str) -> list[Path]:
        """The same, for a name that stands for any number of files."""
        paths = self.rule.input.get(name, [])
        return [Path(paths)] if isinstance(paths, str) else [Path(path) for path in paths]

    def input_of(self, name: str, model: str) -> Path:
        """One model's file, in an input that has one for each model of the config."""
        return self.inputs(name)[[m.name for m in self.plan.models].index(model)]

    def output(self, name: str) -> Path:
        """Where to write the rule's output of this name."""
        return self.unfinished / Path(self.rule.output[name]).name

    def publish(self, name: str) -> Path:
        """Where to write a file of the results folder, which the rule need not declare.

        A name without a suffix is a folder. The user's own files in it are kept.
        """
        path = self.unfinished / name
        (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
        return path

    @cached_property
    def store(self) -> "Store":
        """Keys are found afresh, so that a changed input is never filed under an old one."""
        from partonladder.config import parse_config
        from partonladder.provenance.plan import Plan
        from partonladder.provenance.store import Store

        store = Store(Plan(parse_config(self.rule.config)), self.results)
        store.refuse_other_keys(self.receipt.name)
        return store

    @property
    def plan(self) -> "Plan":
        """The config's models and keys."""
        return self.store.plan

    @property
    def config(self) -> "Config":
        """Checked, and with its defaults."""
        return self.plan.config

    @cached_property
    def datasets(self) -> list["Dataset"]:
        """From the input `data`."""
        from partonladder.data.dataset import read_datasets

        return read_datasets(self.input("data"), [entry.label for entry in self.config.datasets])

    @cached_property
    def tolerance(self) -> "Tolerance | None":
        """From the input `tolerance`, which a job with the errors as stated lacks."""
        from partonladder.likelihood.tolerance import Tolerance

        return Tolerance.read(self.input("tolerance")) if self.inputs("tolerance") else None

    @cached_property
    def problem(self) -> "Problem":
        """From the inputs `data`, `theory`, `t0` and `tolerance`."""
        from partonladder.likelihood.assembly import T0, build_problem
        from partonladder.theory.fk import Theory

        theory = Theory.read(self.input("theory"))
        t0 = T0.read(self.input("t0"))
        return build_problem(self.config, self.datasets, theory, t0, self.tolerance)

    def problem_of(self, model: "ModelPlan") -> "Problem":
        """All the data, under its own theory: see `own_theory` in the rules."""
        from partonladder.likelihood.assembly import T0, model_problem
        from partonladder.theory.coupling import Coupling
        from partonladder.theory.fk import Theory

        theory = Theory.read(self.input("own_theory"))
        t0 = T0.read(self.input("own_t0"))
        coupling = Coupling.read(self.input("coupling")) if self.inputs("coupling") else None
        config = model.theory.config
        return model_problem(config, self.datasets, theory, t0, coupling, self.tolerance)

    def t0_pdf(self) -> "Pdf":
        """From the inputs `data`, `theory` and `t0`."""
        from partonladder.likelihood.assembly import T0, t0_pdf
        from partonladder.theory.fk import Theory

        theory = Theory.read(self.input("theory"))
        theta = T0.read(self.input("t0")).theta
        return t0_pdf(self.config, self.datasets, theory, self.plan.t0_form, theta)

    def in_results(self, path: Path) -> str:
        """How a receipt spells a path."""
        return str(path.relative_to(self.results))

    def __enter__(self) -> Self:
        handlers: list[logging.Handler] = [logging.StreamHandler()]
        handlers.append(logging.FileHandler(self.rule.log.text, encoding="utf-8"))
        logging.basicConfig(handlers=handlers, format="%(message)s")
        log.setLevel(logging.INFO)
        self._prepare(keep=self.resumable)
        return self

    def _prepare(self, keep: bool) -> None:
        if not keep:
            remove(self.unfinished)
        self.unfinished.mkdir(parents=True, exist_ok=True)
        for output in self.outputs:
            if not output.suffix:
                (self.unfinished / output.name).mkdir(exist_ok=True)

    def _digests(self, output: Path) -> dict[str, str]:
        made = self.unfinished / output.name
        for leftover in made.rglob(".*.partial"):  # of an attempt that was killed
            leftover.unlink()
        digests = digests_in(made, self.unfinished)
        return {self.in_results(output.parent / name): digest for name, digest in digests.items()}

    def _finish(self, crash: str = "", skipped_under: str = "") -> None:
        if self.publishes:
            self.outputs = [self.results / path.name for path in sorted(self.unfinished.iterdir())]
        stored = [path for path in map(Path, self.rule.input) if path.is_relative_to(self.results)]
        receipt = Receipt(
            rule=self.step,
            key=self.rule.wildcards.get("key", ""),
            inputs=[self.in_results(path) for path in stored],
            outputs={self.in_results(output): self._digests(output) for output in self.outputs},
            cpu_seconds=time.process_time(),
            crash=crash,
            skipped_under=skipped_under,
        )
        if self.publishes:  # the receipt goes last, since it tells Snakemake that all is done
            if self.outputs:
                publish(self.unfinished, self.results, self.receipt)
            receipt.write(self.receipt)
        else:  # the receipt goes first, so that no output is ever without one
            receipt.write(self.receipt)
            for output in reversed(self.outputs):  # a rule's first output is there only if all are
                remove(output)
                (self.unfinished / output.name).replace(output)
        remove(self.unfinished)

    def _conclude(self, error: BaseException | None) -> None:
        if error:
            raise error
        self._finish()

    def __exit__(self, _kind: object, error: BaseException | None, _where: object) -> NoReturn:
        status = 1
        try:
            self._conclude(error)
            status = 0
        except (InputError, OSError) as failure:
            log.error("Error: %s", failure)
        except Exception:
            log.exception("crashed")
        if status and not self.resumable:
            remove(self.unfinished)
        sys.stdout.flush()
        os._exit(status)
