"""Save a study's figure, which is not part of the page."""

from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .style import RC


def write_figure(paths: list[Path], draw: Callable[[], Figure]) -> None:
    """In the format of each path's suffix, and without a date, so that a rerun changes no byte."""
    with matplotlib.rc_context(RC):
        figure = draw()
        for path in paths:
            undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
            figure.savefig(path, dpi=150, metadata=undated)
