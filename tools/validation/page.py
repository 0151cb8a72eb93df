"""Draws cases, and puts their tables into the page."""

import io
import re
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from .case import Case

MARKERS = "osD^"
PANEL = (3.3, 2.6)
"""In inches."""


def percent(share: float) -> str:
    """To two digits. Rounding noise would change the page from one machine to the next."""
    return "under 0.001%" if share < 1e-5 else f"{100 * share:.2g}%"


def draw_panel(axes: Axes, case: Case) -> None:
    """Closed forms are lines, and slake's results are marks."""
    x = np.linspace(min(min(it.x) for it in case.series), max(max(it.x) for it in case.series), 100)
    for index, series in enumerate(case.series):
        axes.plot(x, series.expected(x), color="0.3", linewidth=1)
        size = 5 + 1.5 * index
        axes.plot(series.x, series.measured, f"C{index}{MARKERS[index]}", fillstyle="none", ms=size, label=series.label)
    # A constant would otherwise be drawn at the scale of its rounding errors.
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, 0.97 * high), max(high, 1.03 * low))
    axes.set_title(case.title, fontsize=10)
    axes.set_xlabel(case.axes[0], fontsize=9)
    axes.set_ylabel(case.axes[1], fontsize=9)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    if len(case.series) > 1:
        axes.legend(fontsize=8, frameon=False)


def draw(cases: list[Case], path: Path) -> None:
    """Writes a PNG with a panel for each case."""
    rows = -(-len(cases) // 3)
    figure, picture = Figure((3 * PANEL[0], rows * PANEL[1]), layout="constrained"), io.BytesIO()
    for index, case in enumerate(cases, 1):
        draw_panel(figure.add_subplot(rows, 3, index), case)
    figure.savefig(picture, format="png", dpi=90)
    # A palette makes the file a third of the size.
    Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def write_table(cases: list[Case], section: str, page: Path) -> None:
    """Replaces the table under the section's picture."""
    rows = ["| Case | Closed form | Worst error | Bound |", "|---|---|---|---|"]
    for case in cases:
        error = percent(case.error) + (" of the peak" if case.from_zero else "")
        rows.append(
            f"| {case.title} | {case.formula} | {error} | {np.format_float_positional(100 * case.bound, 9, trim='-')}% |"
        )
    old = re.compile(rf"(\(validation/{section}\.png\)\n\n)(\|.*\n)+")
    text, count = old.subn(lambda found: found[1] + "\n".join(rows) + "\n", page.read_text(encoding="utf-8"))
    if count != 1:
        raise RuntimeError(f"{page} needs one table under the picture validation/{section}.png")
    page.write_text(text, encoding="utf-8")
