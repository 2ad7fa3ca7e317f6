"""A figure with its caption, and the look that all figures share."""

import base64
import io
import textwrap
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.evidence import Evidence
from analysis.render.table import escape_markdown


class Style(NamedTuple):
    colour: str
    marker: str  # it tells the systems apart in print without colour


# The colours are Okabe and Ito's, which are safe for the colour-blind.
LOSS_STYLES = {
    "margin": Style("#0072B2", "o"),
    "cross_entropy": Style("#D55E00", "s"),
    "pointwise": Style("#009E73", "^"),
    "ranknet": Style("#CC79A7", "v"),
}
OTHER_STYLES = [Style("#000000", "D"), Style("#E69F00", "P"), Style("#56B4E9", "X"), Style("#777777", "*")]
GUIDE = "#666666"


def _style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "font.size": 9,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "legend.fontsize": 8,
            "text.parse_math": False,  # a $ in a name is text
            "pdf.fonttype": 42,  # publishers refuse Type 3
            "svg.hashsalt": "fixed",
        }
    )


@dataclass(repr=False)
class Chart:
    """A figure and its caption. Its panels are separate, to wrap on a narrow page and go singly into a paper."""

    evidence: Evidence
    name: str
    title: str
    caption: str
    panels: dict[str, Figure] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.panels)

    @contextmanager
    def panel(self, name: str = "", *, x: str, y: str = "", size: tuple[float, float] = (4.4, 3.1)) -> Iterator[Axes]:
        with _style():
            figure = self.panels[name] = Figure(figsize=size, layout="constrained")
            axes = figure.subplots()
            axes.set(title=textwrap.fill(name, 48), xlabel=x, ylabel=y)
            if self.evidence.caveats:
                labels = ", ".join(dict.fromkeys(caveat.label for caveat in self.evidence.caveats))
                figure.suptitle(textwrap.fill(labels, 60), color=GUIDE, fontsize=8)
            yield axes

    def colour(self, system: str) -> str:
        return self._style_of(system).colour

    def marker(self, system: str) -> str:
        return self._style_of(system).marker

    def _style_of(self, system: str) -> Style:
        """A built-in loss has the same style in every study and figure. Other systems take the rest in turn."""
        names = [name for study in self.evidence.studies for name in study.info.config.names]
        names = list(dict.fromkeys(names + [each.name.rpartition("/")[2] for each in self.evidence.systems]))
        spare = [*OTHER_STYLES, *(style for loss, style in LOSS_STYLES.items() if loss not in names)]
        others = [name for name in names if name not in LOSS_STYLES]
        return (dict(zip(others, cycle(spare))) | LOSS_STYLES)[system.rpartition("/")[2]]

    def render(self, panel: str, kind: str) -> bytes:
        image = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with _style():
            self.panels[panel].savefig(image, format=kind, dpi=130, metadata=undated)
        return image.getvalue()

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data

        caption = f"**{self.title}.** {escape_markdown(self.caption)}"
        publish_display_data(
            {"text/markdown": caption if self else f"*{self.title}: this study has nothing to show here.*"}
        )
        for panel in self.panels:
            publish_display_data({"image/png": base64.b64encode(self.render(panel, "png")).decode()})
