"""The method's steps in one process and without Snakemake, for tests of their statistics.

test_identity.py shows that the workflow gives the same tables.
"""

from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

from partonladder.closure import tuning
from partonladder.closure.certificate import Certificate
from partonladder.closure.coverage import Ensemble, judge_coverage
from partonladder.closure.evidence_gates import mixing_gates
from partonladder.closure.experiments import Experiments
from partonladder.closure.l0 import judge_l0
from partonladder.closure.recheck import recheck_gate, summarise
from partonladder.config import parse_config
from partonladder.coverage.fits import fit_truths
from partonladder.coverage.scores import coverage_tables, score_realisations
from partonladder.coverage.truths import foreign_truths
from partonladder.data.load import load_datasets
from partonladder.files import digest
from partonladder.fit import checkup, real_fit
from partonladder.fit.health import Health
from partonladder.inference.fit import Diagnostics
from partonladder.inference.fitter import Fitter
from partonladder.likelihood.assembly import (
    build_problem,
    find_t0,
    find_tolerance,
    interpolate_alpha_s,
    model_problem,
    positivity_constraints,
    t0_pdf,
    with_scale_variations,
)
from partonladder.likelihood.model import Model
from partonladder.likelihood.target import Compiler
from partonladder.posterior.draws import draw
from partonladder.posterior.record import Posterior
from partonladder.provenance.manifest import write_manifest
from partonladder.provenance.plan import Plan
from partonladder.provenance.store import Store
from partonladder.ranking.entry import Entry
from partonladder.ranking.explain import explain
from partonladder.ranking.ladder import build_ladder, model_priors
from partonladder.results.reader import Results, fit_file, posterior_file
from partonladder.results.writer import write_results
from partonladder.theory.build import build_theory, positivity_theory

PROBLEMS = {}  # by their keys, since the real data's take seconds to build


def once(key, build):
    if key not in PROBLEMS:
        PROBLEMS[key] = build()
    return PROBLEMS[key]


class Chain:
    """Fits go under fits/ in the current directory. A method's model is the first by default."""

    def __init__(self, config):
        self.plan = Plan(parse_config(config))
        self.config = self.plan.config
        self.models = {model.name: model for model in self.plan.models}
        for step in ("fitter", "tuning", "certificate", "real_fit"):
            setattr(self, step, self._remembered(getattr(self, step)))

    def _remembered(self, step):
        done = {}

        def call(model=None):
            model = model or self.plan.models[0]
            self.models.setdefault(model.name, model)
            if (key := (model.certificate, model.health)) not in done:
                done[key] = step(model)
            return done[key]

        return call

    @cached_property
    def datasets(self):
        return load_datasets(self.config)

    def _tables(self, config, keys):
        return once(keys["theory"], lambda: build_theory(config, self.datasets))

    @cached_property
    def _t0_inputs(self):
        tables = self._tables(self.config, self.plan.keys)
        return self.config, self.datasets, tables, self.plan.t0_form

    @cached_property
    def t0(self):
        return once(self.plan.keys["problem"], lambda: find_t0(*self._t0_inputs))

    def tolerance(self, key=None):
        key = key or self.plan.keys["tolerance"]
        subset = Store(self.plan).find_subset({"tolerance": key})
        return once(key, lambda: find_tolerance(*self._t0_inputs[:3], self.t0, subset))

    @cached_property
    def problem(self):
        return build_problem(*self._t0_inputs[:3], self.t0, self.tolerance())

    @cached_property
    def t0_pdf(self):
        return t0_pdf(*self._t0_inputs, self.t0.theta)

    def coupling(self, model):
        """The interpolation in αs and the tables that check it, if it is sampled."""
        config, keys = model.theory.config, model.theory.keys
        if "coupling" not in keys:
            return None, None
        inputs = config, self.datasets, self._tables(config, keys)
        return once(keys["coupling"], lambda: interpolate_alpha_s(*inputs, self.t0_pdf))

    def whole_problem(self, model):
        config, keys = model.theory.config, model.theory.keys
        t0 = self.t0
        if "varied" in keys:
            t0 = once(
                keys["varied"],
                lambda: with_scale_variations(config, self.datasets, self.t0, self.t0_pdf),
            )
        tolerance = self.tolerance(model.tolerance) if model.tolerance else None
        tables = self._tables(config, keys)
        return model_problem(config, self.datasets, tables, t0, self.coupling(model)[0], tolerance)

    def problem_of(self, model):
        problem = self.whole_problem(model)
        return problem.only(model.subset) if model.subset else problem

    def model(self, model):
        problem = self.problem_of(model)
        wanted = self.config.positivity.structure_functions
        tables = positivity_theory(self.config) if wanted else None
        return Model(model.form, model.prior, problem, positivity_constraints(self.config, tables))

    def fitter(self, model):
        folder = Path("fits", model.key).absolute()
        sampler = self.config.sampler
        return Fitter(self.model(model), sampler, model.seed, model.recipe, {}, folder)

    def with_kernel(self, kernel, model=None):
        """The fitter with the config's own kernel, unless a tuning chose one."""
        return self.fitter(model).with_kernel(kernel or self.config.sampler.kernel)

    def experiments(self, steps, model=None, kernel=None):
        return Experiments(self.with_kernel(kernel, model), steps, self.config.closure.absurd)

    def tuning(self, model):
        return tuning.tune(self.fitter(model), self.config.closure.absurd)

    def coverage(self, steps, model=None, kernel=None):
        experiments = self.experiments(steps, model, kernel)
        indices = range(self.config.closure.realisations)
        truth = (model or self.plan.models[0]).config.truth
        drawn = Ensemble.of(experiments.l1(i, {}) for i in indices)
        planted = Ensemble.of(experiments.l1(i, truth) for i in indices if truth)
        return judge_coverage(drawn, planted, lambda: experiments)

    def certificate(self, model):
        tuned = self.tuning(model)
        l0 = judge_l0(self.experiments(tuned.steps, model, tuned.kernel)) if tuned.passed else None
        coverage = self.coverage(tuned.steps, model, tuned.kernel) if l0 and l0.passed else None
        return Certificate.of(tuned, l0, coverage)

    def fit_as_if_certified(self, steps, model=None, kernel=None):
        """The health, and the merged fit."""
        fitter = self.with_kernel(kernel, model)
        search = real_fit.search(fitter)
        if not search.outcome.passed:
            return Health(search.outcome), None
        indices = range(self.config.health.runs)
        runs = [real_fit.real_run(fitter, i, steps, search.modes) for i in indices]
        return checkup.check_up(fitter, self.config.health, search, runs)

    def real_fit(self, model):
        certificate = self.certificate(model)
        if not certificate.passed:
            return None, None
        return self.fit_as_if_certified(certificate.steps, model, certificate.kernel)

    def entry(self, model=None, prior_weight=1.0):
        model = model or self.plan.models[0]
        sizes = len(model.prior.free), len(self.fitter(model).model.problem.data)
        verdicts = self.certificate(model), self.real_fit(model)[0]
        figures = prior_weight, model.config.searched, *verdicts
        return Entry(model.name, *sizes, "", *figures, form=model.form_key)

    def foreign_scores(self, truths, entries):
        folders = {entry.model: Path(mkdtemp(dir=".")) for entry in entries}
        for entry in entries:
            fitter = self.with_kernel(entry.certificate.kernel, self.models[entry.model])
            fit_truths(fitter, entry.certificate.steps, truths, folders[entry.model])
        return score_realisations(truths, entries, folders)

    def foreign(self, ladder):
        if not (self.config.foreign_truths.realisations and ladder.ranked):
            return {}
        families = {name: Model(*pair, self.problem) for name, pair in self.plan.families.items()}
        truths = foreign_truths(self.config, self.problem, families)
        return coverage_tables(self.foreign_scores(truths, ladder.ranked))

    def ladder(self):
        priors = model_priors(self.config.models, self.config.families)
        return build_ladder(list(map(self.entry, self.plan.models, priors)))

    def results(self):
        """In a new folder under fits/."""
        ladder = self.ladder()
        Path("fits").mkdir(exist_ok=True)
        folder = Path(mkdtemp(dir="fits")).absolute()
        posteriors = {}
        explained = {}
        for name in ladder.weights:
            model = self.models[name]
            fitter = self.fitter(model)
            fit = self.real_fit(model)[1]
            fit.with_samples(model.prior).write(folder / fit_file(name))
            drawn = draw(fitter, fit.run, model.theory.config, self.coupling(model)[1])
            drawn.write(folder / posterior_file(name))
            posteriors[name] = Posterior.read(folder / posterior_file(name))
            explained[name] = explain(fitter.likelihood(), fit, fitter.rng("explain"))
        coverage = self.foreign(ladder)
        write_results(
            folder,
            self.config,
            self.problem,
            self.tolerance(),
            ladder,
            posteriors,
            explained,
            coverage,
        )
        write_manifest(folder, Store(self.plan), ladder.rows[0].n_data)
        return Results(folder)


@contextmanager
def compiled_once():
    """Lets the seeds of one model share its compiled programs, which no seed affects."""
    compilers, models, build = {}, {}, Chain.model

    def key(recipe):
        return digest(
            [recipe[part] for part in ("problem", "tolerance", "own theory", "form", "prior")]
        )

    def compiler(fitter, name):
        return compilers.setdefault((key(fitter.recipe), name), Compiler())

    def model(chain, plan):
        if key(plan.recipe) not in models:
            models[key(plan.recipe)] = build(chain, plan)
        return models[key(plan.recipe)]

    with patch.object(Fitter, "compiler", compiler), patch.object(Chain, "model", model):
        yield


def said(results):
    """Every message, as one text."""
    return " ".join(message.text for message in results.messages)


def uncertified_run(fitter, steps):
    """One run on the real data and its summary. It must pass the gates on a single run."""
    run = fitter.sample("real", fitter.likelihood(), steps)
    summary = summarise(fitter.likelihood(), run)
    gates = [*mixing_gates("run", [Diagnostics(**run.diagnostics)]), recheck_gate([summary])]
    assert [gate for gate in gates if not gate.passed] == []
    return run, summary


def failed_gates(*outcomes):
    """In the end."""
    return {gate.gate for outcome in outcomes for gate in outcome.gates if not gate.passed}


def first_failures(*outcomes):
    """At the first stage, whatever a confirmation then found."""
    return {gate.gate for outcome in outcomes for gate in outcome.first if not gate.passed}
