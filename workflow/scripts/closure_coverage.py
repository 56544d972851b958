"""Judge the L1 fits. If chance could explain a failure, fit a new ensemble and judge that."""

from model_job import ModelJob, computed
from partonladder.closure.certificate import Tuning
from partonladder.closure.coverage import Ensemble, judge_coverage
from partonladder.closure.experiments import Experiments, Truth, l1_name
from partonladder.inference.fit import Fit


def read_ensemble(job: ModelJob, batches: str, truth: Truth) -> Ensemble:
    """In the order of the realisations."""
    files = {fit.stem: fit for batch in job.inputs(batches) for fit in computed(batch).glob("*.h5")}
    count = job.config.closure.realisations if files else 0
    return Ensemble.of(Fit.read(files[l1_name(index, truth)]) for index in range(count))


with ModelJob() as job:
    drawn = read_ensemble(job, "drawn", {})
    planted = read_ensemble(job, "planted", job.model.config.truth)
    steps = Tuning.read(job.input("tuning")).steps

    def experiments() -> Experiments:
        """For a confirmation."""
        return Experiments(job.tuned_fitter("confirmation"), steps, job.config.closure.absurd)

    judge_coverage(drawn, planted, experiments).write(job.output("coverage"))
