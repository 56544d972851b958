"""The tutorial, run as it is printed."""

import re
import shlex
import sys
import tarfile

import pandas as pd
import pytest

from partonladder.files import file_digest
from toys import ROOT, command, partonladder, write_config

# A block, with the name under which the sentence before it says to save it.
STEP = re.compile(
    r"(?:Save this as `(\S+)`[^\n]*\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE
)
# In place of the default config that `init` writes: a tenth of the data, and the least work.
SMALL = {
    "datasets": [{"nnpdf": f"SLAC_NC_NOTFIXED_{t}_EM-F2", "variant": "legacy_dw"} for t in "PD"],
    "theory": {"heavy_quarks": "massless"},
    "t0": {"form": "none"},
    "sampler": {"live_points": 80, "steps": 8, "search_draws": 2**14},
    "closure": {"realisations": 3},
    "foreign_truths": {"realisations": 0},
    "bands": {"draws": 200, "q": []},
}


def follow(here, small):
    """Returns the ladder, and the d/u that the script prints."""
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    if small:  # the flexible factor would take most of the time
        tutorial = re.sub(r"(freedom:?) 0.6", r"\1 0", tutorial)
    printed = ""
    for name, language, text in STEP.findall(tutorial):
        if language != "sh":
            (here / name).write_text(text)
            continue
        for line in text.splitlines():
            match shlex.split(line):
                case ["cd", folder]:
                    here = here / folder
                    if small:
                        write_config(here, SMALL)
                case ["python", script]:
                    printed += command(here, sys.executable, script)
                case ["partonladder", *words]:
                    printed += partonladder(here, *words)
                case _:
                    pytest.fail(f"no test runs {line}")
    print(printed)

    assert (here / "preview/preview.html").is_file()
    assert (here / "d_over_u.pdf").read_bytes().startswith(b"%PDF")
    with tarfile.open(here / "results/archive.tar.gz") as archive:
        assert f"archive/inputs/{file_digest(here / 'valence.py')}" in archive.getnames()
    ladder = pd.read_csv(here / "results/ladder.csv").set_index("model")
    assert ladder.status.to_dict() == {"falling": "ranked", "level": "ranked"}
    derived = pd.read_csv(here / "results/derived.csv")
    rows = derived.query("model == 'average' and quantity == 'd/u' and x == 0.7 and q == 1.65")
    d_over_u = float(re.search(r"d/u at x = 0.7: (\S+)", printed)[1])
    assert rows.lo68.item() < d_over_u < rows.hi68.item()
    return ladder, d_over_u


def test_each_step_works_at_small_size(here):
    ladder, _ = follow(here, small=True)
    assert ladder.n_params.to_dict() == {"falling": 8, "level": 7}


@pytest.mark.long
def test_it_leads_from_a_form_to_a_figure(here):
    ladder, d_over_u = follow(here, small=False)
    assert ladder.adequate.any()
    # Release 0.1.0's default ladder, whose forms are others, had 0.119 +0.036 -0.029.
    assert d_over_u == pytest.approx(0.119, abs=0.07)
