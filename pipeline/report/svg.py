"""Writing SVG, with every text escaped. No drawing is ever scaled, so its text is legible at any width."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from markupsafe import Markup, escape

FILE_WIDTH = 720
STYLE = Markup("""
:root { color-scheme: light dark; --paper: #fff; --panel: #f6f8fa; --ink: #1f2328; --soft: #59636e;
  --rule: #d8dee4; --grey: #aab3bd; --win: #c94f05; --wash: #ffe9d6; --bad: #b3123c }
@media (prefers-color-scheme: dark) { :root { --paper: #0d1117; --panel: #171d26; --ink: #e6edf3;
  --soft: #9da7b3; --rule: #303842; --grey: #5d6875; --win: #ff9a4d; --wash: #42240d; --bad: #ff8093 } }
svg.chart { font: 12px system-ui, sans-serif; background: var(--paper) }
.chart text { fill: var(--soft); text-anchor: middle }
.chart text.start { text-anchor: start }
.chart text.end { text-anchor: end }
.chart text.strong { fill: var(--ink); font-weight: 600 }
.chart text.small { font-size: 11px }
.chart path { fill: none }
.chart .grid { stroke: var(--rule) }
.chart .change { stroke: var(--soft); stroke-dasharray: 4 4 }
.chart .edge { stroke: var(--grey) }
.chart .edge.faint { stroke-opacity: .4; stroke-width: .6 }
.chart .edge.won { stroke: var(--win); stroke-opacity: .6 }
.chart .merge { stroke: var(--win); stroke-width: 1.4; stroke-dasharray: 4 2 }
.chart .line { stroke: var(--win); stroke-width: 2.4 }
.chart circle { fill: var(--grey) }
.chart circle.won { fill: var(--win) }
.chart circle.source { fill: var(--wash); stroke: var(--win) }
.chart rect { fill: var(--panel); stroke: var(--rule) }
.chart rect.source { stroke: var(--win); stroke-dasharray: 4 2 }
.chart rect.won { fill: var(--wash); stroke: var(--win); stroke-width: 1.8 }
.chart rect.diverged { fill: var(--paper) }
.chart .diverged { stroke: var(--bad); stroke-width: 1.4 }
""")


def tag(name: str, *children: str, css: str = "", **attributes: float | str) -> Markup:
    pairs = {"class": css} if css else {}
    pairs |= {
        key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in attributes.items()
    }
    written = "".join(f' {key.replace("_", "-")}="{escape(value)}"' for key, value in pairs.items())
    return Markup(f"<{name}{written}>{''.join(map(escape, children))}</{name}>")


def text(words: str, x: float | str, y: float, css: str = "", dx: int = 0) -> Markup:
    return tag("text", words, css=css, x=x, y=y, **({"dx": dx} if dx else {}))


def thousands(count: int) -> str:
    return f"{count / 1000:.0f}k" if count >= 1000 else str(count)


class Drawing(NamedTuple):
    title: str
    parts: list[Markup]
    height: int
    width: int = 0
    """0 to fill whatever holds it; the parts' x are then percentages."""

    def element(self, **attributes: float) -> Markup:
        size = {"width": self.width or "100%", "height": self.height}
        return tag("svg", *self.parts, css="chart", role="img", aria_label=self.title, **size, **attributes)


def svg_file(drawings: Sequence[Drawing]) -> str:
    """The drawings, one below another, with the style that the page would give them."""
    *tops, height = accumulate((each.height for each in drawings), initial=0)
    placed = (each.element(y=top) for each, top in zip(drawings, tops, strict=True))
    size = {"width": drawings[0].width or FILE_WIDTH, "height": height}
    return str(
        tag("svg", tag("style", STYLE), *placed, css="chart", xmlns="http://www.w3.org/2000/svg", **size)
    )
