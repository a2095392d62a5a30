"""Plots as PNG bytes, in one style. There is no pyplot, so no window and no global figure."""

import io
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
# For diagonals and zero lines.
GUIDE: dict[str, Any] = {"color": "#999999", "linewidth": 1, "linestyle": ":", "zorder": 0}
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#EEEEEE",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # a column may be called "cost in $ or US$"
}


def figure_png(draw: Callable[[Figure], object], size: tuple[float, float] = (7, 5)) -> bytes:
    """`draw` fills an empty figure. The size is in inches."""
    defaults = {name: value for name, value in rcParamsDefault.items() if name != "backend"}
    with rc_context(defaults | _STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, dpi=130, layout="constrained")
        draw(figure)
        image = io.BytesIO()
        figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()


def plot_png(
    draw: Callable[[Axes], object], title: str, x_label: str, y_label: str, size: tuple[float, float] = (7, 5)
) -> bytes:
    """A figure of one plot."""
    return figure_png(lambda f: draw(f.add_subplot(title=title, xlabel=x_label, ylabel=y_label)), size)
