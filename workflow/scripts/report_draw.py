"""The report, its figures and the LaTeX tables."""

from job import Job
from partonladder import __version__
from partonladder.closure.calibration import Calibration
from partonladder.posterior.draws import Draws
from partonladder.posterior.record import Posterior
from partonladder.report.contents import Contents
from partonladder.report.page import write_report
from partonladder.results.findings import Findings

with Job() as job:
    config = job.config
    findings = Findings.read(
        job.input("ladder"), job.input("average"), job.input("audit"), job.inputs("foreign")
    )
    ladder = findings.ladder
    contents = Contents(
        tables=findings.tables,
        notes=findings.average.notes,
        on_the_winner=findings.audit.notes,
        on_the_band=findings.on_the_band,
        complaints={entry.model: entry.complaints for entry in ladder.entries if entry.complaints},
        calibration={
            entry.model: entry.certificate.calibration if entry.certificate else Calibration()
            for entry in ladder.entries
        },
        posteriors={
            name: Posterior.of(name, Draws.read(job.input_of("draws", name)), ladder, config)
            for name, weight in ladder.weights.items()
            if weight
        },
    )
    own_cuts = [
        f"{entry.label}: {config.cuts.of(entry)}"
        for entry in config.datasets
        if config.cuts.of(entry) != config.cuts
    ]
    provenance = {
        "partonladder": __version__,
        "summary key": job.plan.keys["summary"],
        "seed": config.seed,
        "cuts": "; ".join([str(config.cuts), *own_cuts]),
        "sampler": f"{config.sampler.kernel}, {config.sampler.live_points} live points",
        "closure fits for each model": config.closure.realisations,
        "libraries": ", ".join(f"{name} {number}" for name, number in job.plan.versions.items()),
    }
    write_report(job.output("report"), contents, provenance, config, job.datasets)
