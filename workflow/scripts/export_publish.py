"""Put this config's results under their fixed names, in place of any other config's."""

import shutil

from job import Job, log
from partonladder.export.eigenvectors import NoHessianSet, write_hessian_set
from partonladder.export.replicas import Replicas, write_sets
from partonladder.files import link, write_text
from partonladder.inference.fit import Fit
from partonladder.provenance.manifest import timings, write_manifest
from partonladder.ranking.ladder import Ladder
from partonladder.results.formats import as_csv
from partonladder.results.reader import Results, fit_file, posterior_file

with Job() as job:
    results = Results(job.input("tables"))
    folder = job.publish(".")
    # What people may edit is copied. A hidden file is Snakemake's.
    others = shutil.ignore_patterns(".*", "*.h5")
    for made in ("tables", "report"):
        shutil.copytree(job.input(made), folder, ignore=others, dirs_exist_ok=True)
    priors = {model.name: model.prior for model in job.plan.models}
    for name in results.weights:
        link(results.folder / posterior_file(name), folder / posterior_file(name))
        fit = Fit.read(job.input_of("fits", name))
        fit.with_samples(priors[name]).write(folder / fit_file(name))

    wanted = job.config.lhapdf
    reference = f"summary {results.manifest['key']}"
    if wanted.replicas:
        ladder = Ladder.read(job.input("ladder"))
        replicas = (Replicas.read(job.input_of("replicas", name)) for name in ladder.weights)
        write_sets(job.publish("lhapdf"), ladder, replicas, job.config, reference)
    if wanted.replicas and wanted.eigenvectors and any(results.weights.values()):
        try:
            loss = write_hessian_set(job.publish("lhapdf"), results, wanted, reference)
        except NoHessianSet as reason:
            log.warning("Warning: there is no Hessian set, since %s", reason)
        else:
            write_text(folder / "hessian_loss.csv", as_csv(loss))

    behind = [job.in_results(path) for path in (job.input("report"), *job.inputs("replicas"))]
    write_text(job.output("timings"), as_csv(timings(job.store, behind)))
    write_manifest(folder, job.store, results.manifest["n_data"])
