"""A figure with its caption, and the look that all figures share."""

import base64
import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.text.absent import nothing_to_show
from analysis.text.warnings import caveats
from analysis.text.wording import escape_markdown, one_line
from analysis.verdicts.evidence import Evidence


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
WIDTH = 3.2  # inches: a column of a two-column paper, so that a figure goes in at its own size
LONGEST_WORD = 26
LINE = 0.17  # inches that a line of text takes


def _style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "font.family": ["STIXGeneral", "DejaVu Sans"],  # the first suits a paper, and is quick to embed
            "font.size": 9,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "legend.fontsize": 9,
            "text.parse_math": False,  # a $ in a name is text
            "pdf.fonttype": 42,  # publishers refuse Type 3
            "svg.hashsalt": "fixed",
        }
    )


def wrap(text: str, width: int) -> str:
    """Breaks lines at spaces, hyphens and slashes. Only a word that no figure could hold is cut."""
    text = one_line(text)
    width = max(width, min(LONGEST_WORD, max(map(len, re.split("[ /-]", text)))))
    return textwrap.fill(text.replace("/", "/ "), width).replace("/ ", "/")


@dataclass(repr=False)
class Chart:
    """A figure and its caption. Its panels are separate, to wrap on a narrow page and go singly into a paper."""

    evidence: Evidence
    name: str
    title: str
    caption: str
    why_empty: str
    panels: dict[str, Figure] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.panels)

    @contextmanager
    def panel(
        self, name: str = "", *, x: str, y: str = "", height: float = 2.5, of: str | None = None
    ) -> Iterator[Axes]:
        """A panel that bears the caveats of the study that it is `of`, or by default of all."""
        with _style():
            figure = self.panels[name] = Figure(figsize=(WIDTH, height), layout="constrained")
            axes = figure.subplots()
            axes.set(title=wrap(name, 32), xlabel=wrap(x, 40), ylabel=wrap(y, 32))
            studies = [study for study in self.evidence.studies if of in (None, study.name)]
            labels = ", ".join(dict.fromkeys(caveat.label for caveat in caveats(studies)))
            if labels:
                caveat = wrap(labels, 42)
                figure.suptitle(caveat, color=GUIDE, fontsize=8)
                figure.set_figheight(height + LINE * len(caveat.splitlines()))
            yield axes

    @staticmethod
    def legend(axes: Axes, marks: Mapping[str, Artist]) -> None:
        """A legend below the panel. Left to itself, matplotlib would drop a name that starts with an underscore."""
        labels = [wrap(name, 40) for name in marks]
        columns = max(1, min(len(labels), 56 // (5 + max(map(len, labels)))))
        figure = axes.get_figure(root=True)
        assert figure
        figure.legend(
            marks.values(), labels, loc="outside lower center", ncols=columns, columnspacing=1, handletextpad=0.4
        )
        figure.set_figheight(figure.get_figheight() + LINE * math.ceil(len(labels) / columns))

    def colour(self, system: str) -> str:
        return self._style_of(system).colour

    def marker(self, system: str) -> str:
        """Systems of one name share a colour, so among several studies the marker tells the study."""
        study = system.rpartition("/")[0]
        markers = cycle(style.marker for style in [*LOSS_STYLES.values(), *OTHER_STYLES])
        by_study = dict(zip((each.name for each in self.evidence.studies), markers, strict=False))
        return by_study.get(study) or self._style_of(system).marker

    def _style_of(self, system: str) -> Style:
        """A built-in loss has the same style in every study and figure. Other systems take the rest in turn."""
        names = [name for study in self.evidence.studies for name in study.info.systems]
        names = list(dict.fromkeys(names + [each.name.rpartition("/")[2] for each in self.evidence.systems]))
        spare = [*OTHER_STYLES, *(style for loss, style in LOSS_STYLES.items() if loss not in names)]
        others = [name for name in names if name not in LOSS_STYLES]
        return (dict(zip(others, cycle(spare))) | LOSS_STYLES)[system.rpartition("/")[2]]

    def render(self, panel: str, kind: str) -> bytes:
        image = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with _style(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the font lacks some of a name's letters
            figure = self.panels[panel]
            layout = figure.get_layout_engine()
            if layout:  # left to savefig, it would be done for each format, and cost a drawing too
                layout.execute(figure)
                figure.set_layout_engine(None)
            for caveat in figure.texts:
                caveat.set_visible(kind != "svg")  # the page says it once, at its top
            figure.savefig(image, format=kind, dpi=150, metadata=undated)
        return image.getvalue()

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data

        caption = f"**{self.title}.** {escape_markdown(self.caption)}"
        instead = nothing_to_show(self.title, self.why_empty)
        publish_display_data({"text/markdown": caption if self else instead})
        for panel in self.panels:
            publish_display_data({"image/png": base64.b64encode(self.render(panel, "png")).decode()})
