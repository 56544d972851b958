"""Build the tables at several values of αs, and interpolate them."""

from job import Job, log
from partonladder.likelihood.assembly import interpolate_alpha_s
from partonladder.theory.fk import Theory

with Job() as job:
    config = job.store.find_theory(job.rule.wildcards).config
    central = Theory.read(job.input("own_theory"))
    coupling, exact = interpolate_alpha_s(config, job.datasets, central, job.t0_pdf())
    log.info("αs adds %d terms to the predictions", len(coupling.powers))
    coupling.write(job.output("coupling"))
    exact.write(job.output("check"))
