"""The self-contained report, with each figure also as PDF and PNG and the main tables as LaTeX."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd

from ..config import Config
from ..data.dataset import Dataset
from ..files import write_text
from ..results.messages.citations import citations
from ..results.messages.fitted import what_was_fitted
from ..results.messages.verdict import answers
from ..results.text import short_ladder
from . import sections, terms
from .contents import Contents
from .exhibits import Exhibits
from .style import RC
from .theory import questions

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,  # users' names stay text
    undefined=jinja2.StrictUndefined,  # a misspelt field would otherwise leave a silent blank
    trim_blocks=True,
    keep_trailing_newline=True,
)


def write_report(
    folder: Path,
    contents: Contents,
    provenance: Mapping[str, Any],
    config: Config,
    datasets: Sequence[Dataset],
) -> None:
    """Write report.html, figures/ and latex/ into the folder. `datasets` are after cuts."""
    exhibits = Exhibits(folder, model_names=set(contents.ranked.model))
    with matplotlib.rc_context(RC):
        certificates = sections.certificates(contents, exhibits)
        fits = None if contents.ranked.empty else sections.fits(contents, exhibits)
        theory = questions(contents, exhibits)
    has_luminosities = bool(fits and fits.quantities and fits.quantities.luminosities)
    page = TEMPLATES.get_template("report.html").render(
        fitted=what_was_fitted(config, datasets),
        answers=answers(contents),
        ladder=exhibits.table(short_ladder(contents.ladder), "ladder", terms.LADDER),
        certificates=certificates,
        fits=fits,
        theory=theory,
        citations=citations(config, contents, has_luminosities),
        provenance=exhibits.table(pd.DataFrame(provenance.items(), columns=["item", "value"])),
    )
    write_text(folder / "report.html", page)
