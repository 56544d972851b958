"""Whether a figure can be printed in a journal's column as it is."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.transforms import Bbox


class Typesetter(RendererAgg):
    """Notes each text that is really drawn."""

    def __init__(self, *size):
        super().__init__(*size)
        self.texts = {}

    def draw_text(self, gc, x, y, s, prop, angle, ismath=False, mtext=None):
        if mtext is not None and s.strip():
            self.texts[id(mtext)] = mtext


def _clipped(ax):
    parts = [line.get_xydata() for line in ax.lines if line.get_transform() == ax.transData]
    for drawn in ax.collections:
        in_data = drawn.get_transform() == ax.transData
        if in_data and isinstance(drawn, LineCollection | PolyCollection):
            parts += [path.vertices for path in drawn.get_paths()]
    points = np.concatenate([np.empty((0, 2)), *parts])
    points = points[np.isfinite(points).all(axis=1)]
    return (np.abs((ax.transScale + ax.transLimits).transform(points) - 0.5) > 0.501).any()


def faults(figure):
    """Small, overlapping or cut-off type, and curves that leave their panel."""
    renderer = Typesetter(*FigureCanvasAgg(figure).get_width_height(), figure.dpi)
    figure.draw(renderer)
    found = [] if figure.get_figwidth() * 2.54 < 8.61 else ["wider than a column"]
    boxes = []
    for text in renderer.texts.values():
        box = text.get_window_extent(renderer)
        words = text.get_text()
        if text.get_size() < 7:
            found.append(f"small: {words}")
        if Bbox.union([box, figure.bbox]).size.sum() > figure.bbox.size.sum() + 1:
            found.append(f"cut off: {words}")
        boxes.append((words, box.padded(-0.5 * figure.dpi / 72)))
    found += [f"{a} overlaps {b}" for (a, p), (b, q) in combinations(boxes, 2) if p.overlaps(q)]
    return found + [f"clipped: {ax.get_title()}" for ax in figure.axes if _clipped(ax)]
