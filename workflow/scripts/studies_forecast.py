"""Say how far planned data would shrink the bands, and how well they would tell models apart."""

from job import Job, log
from partonladder.files import write_text
from partonladder.posterior.record import Posterior
from partonladder.ranking.ladder import Ladder
from partonladder.results.formats import as_csv
from partonladder.studies.forecasting import Forecast

with Job() as job:
    ladder = Ladder.read(job.input("ladder"))
    posteriors = {name: Posterior.read(job.input_of("posteriors", name)) for name in ladder.weights}
    forecast = Forecast.of(job.config, ladder, posteriors)
    for warning in forecast.warnings:
        log.warning("Warning: %s", warning)
    write_text(job.output("bands"), as_csv(forecast.bands))
    write_text(job.output("models"), as_csv(forecast.models))
    forecast.write_for_refit(job.publish("forecast_data"), job.config)
