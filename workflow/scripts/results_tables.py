"""Write a results folder into the store: the tables, the messages, the fits and the posteriors."""

from contextlib import suppress

from job import Job
from partonladder.coverage.scores import coverage_tables, score_realisations
from partonladder.coverage.truths import Truths
from partonladder.files import NotComputed, link
from partonladder.fit.other_alpha_s import RefitMeans
from partonladder.inference.fit import Fit
from partonladder.posterior.record import Posterior
from partonladder.posterior.variations import AlphaSVariations
from partonladder.provenance.manifest import write_manifest
from partonladder.ranking.explanation import Explanation
from partonladder.ranking.ladder import Ladder
from partonladder.results.reader import VARIATIONS, fit_file, posterior_file
from partonladder.results.writer import write_results

with Job() as job:
    folder = job.output("tables")
    ladder = Ladder.read(job.input("ladder"))
    posteriors = {}
    explained = {}
    priors = {model.name: model.prior for model in job.plan.models}
    for name in ladder.weights:
        fit = Fit.read(job.input_of("fits", name))
        fit.with_samples(priors[name]).write(folder / fit_file(name))
        link(job.input_of("posteriors", name), folder / posterior_file(name))
        posteriors[name] = Posterior.read(job.input_of("posteriors", name))
        explained[name] = Explanation.read(job.input_of("explanations", name))
    coverage = {}
    if job.inputs("truths") and ladder.ranked:
        fits = {name: job.input_of("foreign", name) for name in ladder.weights}
        truths = Truths.read(job.input("truths"))
        coverage = coverage_tables(score_realisations(truths, ladder.ranked, fits))
    varied = dict(zip(job.plan.at_other_alpha_s, job.inputs("means"), strict=True))
    with suppress(NotComputed):  # the refit's job has said why
        if means := {n: RefitMeans.read(f) for n, f in varied.items() if ladder.weights.get(n)}:
            AlphaSVariations.of(means).write(folder / VARIATIONS)
    assert job.tolerance
    write_results(
        folder, job.config, job.problem, job.tolerance, ladder, posteriors, explained, coverage
    )
    write_manifest(folder, job.store, ladder.rows[0].n_data)
