"""Each model's bands and predictions, and their evidence-weighted average."""

from job import Job
from partonladder.posterior.draws import Draws
from partonladder.ranking.ladder import Ladder
from partonladder.results.messages.reservations import notes
from partonladder.results.table_set import TableSet
from partonladder.results.tables.bands import band_tables
from partonladder.results.tables.theories import theory_tables

with Job() as job:
    ladder = Ladder.read(job.input("ladder"))
    drawn = {name: Draws.read(job.input_of("draws", name)) for name in ladder.weights}
    tables = band_tables(ladder, drawn, job.problem, job.config.bands.compare)
    tables |= theory_tables(ladder, drawn, job.config)
    TableSet(tables, notes(ladder, job.config, job.problem, drawn)).write(job.output("tables"))
