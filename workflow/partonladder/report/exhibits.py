"""Save a figure or a table in the formats that a paper needs, and return it for the page."""

import base64
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..files import write_text
from ..results.formats import as_latex
from .style import COLUMN
from .terms import Columns, Term

DPI = 200

Drawn = Figure | Axes | Iterable[Axes] | Mapping[str, Axes]
"""What the functions that draw return."""


@dataclass(frozen=True)
class Png:
    """An image that the page embeds."""

    name: str  # the stem of its files
    base64: str
    is_wide: bool  # than one column


def _as_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    # Four digits would hide the differences between large values of χ² or ln Z.
    return f"{value:.1f}" if 1e3 <= abs(value) <= 1e6 else f"{value:.4g}"


def figure_of(drawn: Drawn) -> Figure:
    """The one that holds these axes."""
    if not isinstance(drawn, Figure | Axes):
        drawn = next(iter(drawn.values() if isinstance(drawn, Mapping) else drawn))
    figure = drawn.get_figure(root=True)
    assert figure is not None
    return figure


def _pixels(figure: Figure) -> Image.Image:
    """It is laid out once. While it has a layout engine, each `savefig` would draw it twice."""
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)  # it keeps one renderer, and so the sizes of the texts
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = canvas.buffer_rgba()  # type: ignore[no-untyped-call]
    return Image.frombuffer("RGBA", canvas.get_width_height(), pixels).convert("RGB")


def _for_the_page(image: Image.Image) -> str:
    """As a PNG in base64, with 256 colours, which take a third of the space.

    This method keeps every pixel near its own colour. The others favour the commonest colours,
    and give a thin line that of another.
    """
    small = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    encoded = io.BytesIO()
    small.save(encoded, "png", dpi=(DPI, DPI))
    return base64.b64encode(encoded.getvalue()).decode()


@dataclass(frozen=True)
class Exhibits:
    """Fills figures/ and latex/ in the report's folder."""

    folder: Path
    model_names: set[str]

    def figure(self, name: str, drawn: Drawn) -> Png:
        """Save it as PNG and PDF."""
        figure = figure_of(drawn)
        png = self.folder / "figures" / f"{name}.png"
        png.parent.mkdir(parents=True, exist_ok=True)
        image = _pixels(figure)
        image.save(png, dpi=(DPI, DPI))
        # Without a date, the same results give the same bytes.
        figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
        return Png(name, _for_the_page(image), is_wide=figure.get_figwidth() > 1.01 * COLUMN)

    def table(
        self, table: pd.DataFrame, latex: str | None = None, columns: Columns | None = None
    ) -> pd.DataFrame:
        """Its cells as text. They are saved too if `latex` names a file.

        `columns` picks some and words their headings. `attrs["terms"]` then explains those.
        """
        columns = columns or {name: Term(self._heading(name)) for name in table}
        cells = table[list(columns)].astype(object).map(_as_text)
        cells = cells.set_axis([term.words for term in columns.values()], axis=1)
        cells.attrs["terms"] = [term for term in columns.values() if term.meaning]
        if latex:
            write_text(self.folder / "latex" / f"{latex}.tex", as_latex(cells))
        return cells

    def _heading(self, column: str) -> str:
        return column if column in self.model_names else column.replace("_", " ")
