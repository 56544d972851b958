"""The tutorial, run as it is printed."""

import re
import shlex
import sys
import tarfile

import pandas as pd
import pytest

from partonladder.files import file_digest
from toys import ROOT, command, partonladder

# A block, with the name under which the sentence before it says to save it.
STEP = re.compile(
    r"(?:Save this as `(\S+)`[^\n]*\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE
)


@pytest.mark.long
def test_it_leads_from_a_form_to_a_figure(here):
    printed = ""
    for name, language, text in STEP.findall((ROOT / "docs/tutorial.md").read_text()):
        if language != "sh":
            (here / name).write_text(text)
            continue
        for line in text.splitlines():
            match shlex.split(line):
                case ["cd", folder]:
                    here = here / folder
                case ["python", script]:
                    printed += command(here, sys.executable, script)
                case ["partonladder", *words]:
                    printed += partonladder(here, *words)
                case _:
                    pytest.fail(f"no test runs {line}")
    print(printed)

    ladder = pd.read_csv(here / "results/ladder.csv")
    assert dict(zip(ladder.model, ladder.status, strict=True)) == {
        "falling": "ranked",
        "level": "ranked",
    }
    assert ladder.adequate.any()
    # The default ladder, whose forms are others, has 0.119 +0.036 -0.029.
    assert float(re.search(r"d/u at x = 0.7: (\S+)", printed)[1]) == pytest.approx(0.119, abs=0.07)
    assert (here / "preview/preview.html").is_file()
    assert (here / "d_over_u.pdf").read_bytes().startswith(b"%PDF")
    with tarfile.open(here / "results/archive.tar.gz") as archive:
        assert f"archive/inputs/{file_digest(here / 'valence.py')}" in archive.getnames()
