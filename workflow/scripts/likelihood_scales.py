"""Find the scale variations of a model's own theory, for the PDFs of the shared t0."""

from job import Job
from partonladder.likelihood.assembly import T0, with_scale_variations

with Job() as job:
    config = job.store.find_theory(job.rule.wildcards).config
    t0 = with_scale_variations(config, job.datasets, T0.read(job.input("t0")), job.t0_pdf())
    t0.write(job.output("t0"))
