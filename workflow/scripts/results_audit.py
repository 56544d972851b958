"""How far the ranking depends on the priors."""

from job import Job
from partonladder.posterior.draws import Draws
from partonladder.ranking.explanation import Explanation
from partonladder.ranking.ladder import Ladder
from partonladder.results.messages.preference import caveats
from partonladder.results.table_set import TableSet
from partonladder.results.tables.audit import audit_tables

with Job() as job:
    ladder = Ladder.read(job.input("ladder"))
    ranked = list(ladder.weights)
    explained = {name: Explanation.read(job.input_of("explanations", name)) for name in ranked}
    drawn = {name: Draws.read(job.input_of("draws", name)) for name in ranked}
    tables = audit_tables(ladder, explained, drawn)
    TableSet(tables, caveats(ladder, explained)).write(job.output("tables"))
