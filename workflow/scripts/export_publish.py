"""Put this config's results under their fixed names, in place of any other config's."""

import shutil

from job import Job, log
from partonladder.export.eigenvectors import NoHessianSet, write_hessian_set
from partonladder.export.replicas import Replicas, write_sets
from partonladder.files import slug, write_text
from partonladder.inference.fit import Fit
from partonladder.posterior.draws import Draws
from partonladder.posterior.record import Posterior
from partonladder.provenance.manifest import timings, write_manifest
from partonladder.results.findings import Findings
from partonladder.results.text import as_csv

with Job() as job:
    findings = Findings.read(
        job.input("ladder"), job.input("average"), job.input("audit"), job.inputs("foreign")
    )
    ladder = findings.ladder
    tables = {job.publish(f"{name}.csv"): t for name, t in findings.tables.items()}
    for path, table in tables.items():
        write_text(path, as_csv(table))

    # The page, and whichever figures and LaTeX tables there are. A hidden file is Snakemake's.
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(job.input("report"), job.publish("."), ignore=hidden, dirs_exist_ok=True)
    priors = {model.name: model.prior for model in job.plan.models}
    averaged = []
    for name in ladder.weights:
        fit = Fit.read(job.input_of("posteriors", name))
        fit.with_samples(priors[name]).write(job.publish("fits") / f"{slug(name)}.h5")
        draws = Draws.read(job.input_of("draws", name))
        posterior = Posterior.of(name, draws, ladder, job.config)
        posterior.write(job.publish("pdfs") / f"{slug(name)}.h5")
        if posterior.weight:
            averaged.append(posterior)
    reference = f"summary {job.plan.keys['summary']}"
    if job.config.lhapdf.replicas:
        replicas = (Replicas.read(job.input_of("replicas", name)) for name in ladder.weights)
        write_sets(job.publish("lhapdf"), ladder, replicas, job.config, reference)
    if job.config.lhapdf.replicas and job.config.lhapdf.eigenvectors and averaged:
        try:
            loss = write_hessian_set(job.publish("lhapdf"), averaged, job.config.lhapdf, reference)
        except NoHessianSet as reason:
            log.warning("Warning: there is no Hessian set, since %s", reason)
        else:
            tables[job.publish("hessian_loss.csv")] = loss
            write_text(job.publish("hessian_loss.csv"), as_csv(loss))

    behind = [job.in_results(path) for path in (job.input("report"), *job.inputs("replicas"))]
    write_text(job.output("timings"), as_csv(timings(job.store, behind)))
    write_manifest(job.output("manifest"), job.store, tables, ladder.rows[0].n_data)
