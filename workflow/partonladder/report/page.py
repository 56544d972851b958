"""The self-contained report, with each figure also as PDF and PNG and the main tables as LaTeX."""

from pathlib import Path

import jinja2
import matplotlib
import pandas as pd

from ..files import write_text
from ..results.formats import short_ladder
from ..results.messages.message import FITTED, SUMMARY, TO_CITE, VERDICT, by_topic
from ..results.reader import Results
from . import sections, terms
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


def _provenance(results: Results) -> pd.DataFrame:
    config = results.config
    versions = dict(results.manifest["versions"])
    own_cuts = [
        f"{entry.label}: {config.cuts.of(entry)}"
        for entry in config.datasets
        if config.cuts.of(entry) != config.cuts
    ]
    items = {
        "partonladder": versions.pop("partonladder"),
        "key": results.manifest["key"],
        "seed": config.seed,
        "cuts": "; ".join([str(config.cuts), *own_cuts]),
        "sampler": f"{config.sampler.kernel}, {config.sampler.live_points} live points",
        "closure fits for each model": config.closure.realisations,
        "libraries": ", ".join(f"{name} {number}" for name, number in versions.items()),
    }
    return pd.DataFrame(items.items(), columns=["item", "value"])


def write_report(folder: Path, results: Results) -> None:
    """Write report.html, figures/ and latex/ into the folder."""
    exhibits = Exhibits(folder, model_names=set(results.weights))
    with matplotlib.rc_context(RC):
        certificates = sections.certificates(results, exhibits)
        fits = sections.fits(results, exhibits) if results.weights else None
        theory = questions(results, exhibits)
    ladder = short_ladder(results.table("ladder"))
    page = TEMPLATES.get_template("report.html").render(
        summary=by_topic(results.messages, SUMMARY),
        fitted=by_topic(results.messages, FITTED),
        verdict=by_topic(results.messages, VERDICT),
        terms_in=terms.used_in,
        ladder=exhibits.table(ladder, "ladder", {name: terms.LADDER[name] for name in ladder}),
        certificates=certificates,
        fits=fits,
        theory=theory,
        citations={heading: by_topic(results.messages, heading) for heading in TO_CITE},
        provenance=exhibits.table(_provenance(results)),
    )
    write_text(folder / "report.html", page)
