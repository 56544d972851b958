"""Judge the L1 fits. If chance could explain a failure, fit a new battery and judge that."""

from model_job import ModelJob, computed
from partonladder.closure.certificate import Tuning
from partonladder.closure.coverage import Battery, judge_coverage
from partonladder.closure.experiments import Experiments, Truth, l1_name
from partonladder.inference.fit import Fit


def read_battery(job: ModelJob, batches: str, truth: Truth) -> Battery:
    """In the order of the realisations."""
    files = {fit.stem: fit for batch in job.inputs(batches) for fit in computed(batch).glob("*.h5")}
    count = job.config.closure.realisations if files else 0
    return Battery.of(Fit.read(files[l1_name(index, truth)]) for index in range(count))


with ModelJob() as job:
    drawn = read_battery(job, "drawn", {})
    planted = read_battery(job, "planted", job.model.config.truth)
    steps = Tuning.read(job.input("tuning")).steps
    experiments = Experiments(job.fitter("confirmation"), steps, job.config.closure.absurd)
    judge_coverage(drawn, planted, experiments).write(job.output("coverage"))
