"""Put this config's results under their fixed names, in place of any other config's."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from job import Job, log
from partonladder.export.lhapdf import NoSet
from partonladder.export.sets import write_hessian_set, write_lhapdf
from partonladder.files import link, write_text
from partonladder.provenance.manifest import timings, write_manifest
from partonladder.ranking.average import AVERAGE
from partonladder.results.formats import as_csv
from partonladder.results.reader import Results


@contextmanager
def warning_if_impossible(what: str) -> Iterator[None]:
    """The other results are still published."""
    try:
        yield
    except NoSet as reason:
        log.warning("Warning: there is no %s, since %s", what, reason)


with Job() as job:
    results = Results(job.input("tables"))
    folder = job.publish(".")
    # What people may edit is copied. A hidden file is Snakemake's.
    others = shutil.ignore_patterns(".*", "*.h5")
    for made in ("tables", "report"):
        shutil.copytree(job.input(made), folder, ignore=others, dirs_exist_ok=True)
    for stored in results.folder.glob("*/*.h5"):
        link(stored, folder / stored.relative_to(results.folder))

    wanted = job.config.lhapdf
    sets = folder / "lhapdf"
    available = {*results.weights, AVERAGE} if any(results.weights.values()) else {*results.weights}
    for name in [name for name in job.config.exported if name in available]:
        with warning_if_impossible(f"LHAPDF set of {name}"):
            write_lhapdf(results, name, sets, wanted.replicas, wanted.prefix)
        if name == AVERAGE and wanted.eigenvectors:
            with warning_if_impossible("Hessian set"):
                loss = write_hessian_set(results, sets, wanted.eigenvectors, wanted.prefix)
                write_text(folder / "hessian_loss.csv", as_csv(loss))

    behind = [job.in_results(job.input("report"))]
    write_text(job.output("timings"), as_csv(timings(job.store, behind)))
    write_manifest(folder, job.store, results.manifest["n_data"])
