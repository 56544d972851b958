"""All that a run has found, as tables and as the words that end it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..ranking.average import AVERAGE
from ..ranking.ladder import Ladder
from .messages.theory import theory_answers
from .table_set import TableSet
from .tables.ladder import certificates_table, ladder_table
from .text import short_ladder

MOSTLY_PRIOR = 0.5
NOT_MEASURED = "The band's coverage was not measured: `foreign_truths` is switched off."


@dataclass(frozen=True)
class Findings:
    """A ladder, and all that was found from it. Each part's notes are a part of the verdict."""

    ladder: Ladder
    average: TableSet
    audit: TableSet
    foreign: TableSet

    @classmethod
    def read(cls, ladder: Path, average: Path, audit: Path, foreign: Sequence[Path]) -> "Findings":
        """`foreign` is empty if that stage is switched off."""
        coverage = TableSet.read(*foreign) if foreign else TableSet({}, [NOT_MEASURED])
        return cls(Ladder.read(ladder), TableSet.read(average), TableSet.read(audit), coverage)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every published table, under the stem of its CSV file."""
        own = {"ladder": ladder_table(self.ladder), "certificates": certificates_table(self.ladder)}
        return own | self.average.tables | self.audit.tables | self.foreign.tables

    @property
    def on_the_band(self) -> list[str]:
        """Its measured coverage, and where it is still the prior's."""
        bands = self.average.tables["bands"]
        average = bands[(bands.model == AVERAGE) & bands.in_data_range.astype(bool)]
        if average.empty:
            return []
        shares = average.groupby("flavour", sort=False).prior_share.median()
        if unmeasured := ", ".join(shares.index[shares > MOSTLY_PRIOR]):
            return [
                *self.foreign.notes,
                f"In their own x range, the data do not halve the prior's band of {unmeasured}.",
            ]
        return self.foreign.notes

    def in_words(self) -> str:
        """For a terminal."""
        lines = ["", short_ladder(ladder_table(self.ladder)).to_string(index=False), ""]
        lines += [*self.audit.notes, *self.on_the_band, *self.average.notes]
        for question, sentences in theory_answers(self.average.tables).items():
            lines += ["", question, *sentences]
        for entry in self.ladder.entries:
            lines += [f"FAILED {entry.model}: {complaint}" for complaint in entry.complaints]
        return "\n".join(lines)
