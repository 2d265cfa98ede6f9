"""Writing SVG, with every text escaped. A drawing carries its style, so it also stands as a file."""

from collections.abc import Iterable

from markupsafe import Markup, escape

WIDTH = 1100
STYLE = Markup("""
svg.chart { font: 12px system-ui, sans-serif; background: #fff }
.chart text { fill: #59636e; text-anchor: middle }
.chart text.start { text-anchor: start }
.chart text.end { text-anchor: end }
.chart text.strong { fill: #1f2328; font-weight: 600 }
.chart text.small { font-size: 10.5px }
.chart path { fill: none }
.chart .grid { stroke: #e8ebef }
.chart .change { stroke: #8c959f; stroke-dasharray: 4 4 }
.chart .edge { stroke: #c3cad2 }
.chart .edge.faint { stroke-opacity: .3; stroke-width: .6 }
.chart .line { stroke: #d9590b; stroke-width: 2.2 }
.chart .lost { fill: #c3cad2 }
.chart .improved { fill: #5b9bd5 }
.chart circle.won { fill: #d9590b }
.chart .edge.won { stroke: #eda673 }
.chart rect.lost { fill: #f6f8fa; stroke: #d1d9e0 }
.chart rect.improved { fill: #e5f1fc; stroke: #8dbbe6 }
.chart rect.won { fill: #ffe9d6; stroke: #d9590b; stroke-width: 1.8 }
.chart rect.diverged { fill: #fff; stroke: #b3123c; stroke-dasharray: 3 2 }
.chart path.diverged { stroke: #b3123c; stroke-width: 1.4 }
""")


def tag(name: str, *children: str, css: str = "", **attributes: float | str) -> Markup:
    pairs = {"class": css} if css else {}
    pairs |= {
        key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in attributes.items()
    }
    written = "".join(f' {key.replace("_", "-")}="{escape(value)}"' for key, value in pairs.items())
    return Markup(f"<{name}{written}>{''.join(map(escape, children))}</{name}>")


def text(words: str, x: float, y: float, css: str = "") -> Markup:
    return tag("text", words, css=css, x=x, y=y)


def thousands(count: int) -> str:
    return f"{count / 1000:.0f}k" if count >= 1000 else str(count)


def polyline(points: Iterable[tuple[float, float]], css: str) -> Markup:
    return tag("path", css=css, d="M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points))


def drawing(title: str, width: float, height: float, parts: Iterable[str]) -> Markup:
    return tag(
        "svg",
        tag("style", STYLE),
        *parts,
        css="chart",
        xmlns="http://www.w3.org/2000/svg",
        role="img",
        aria_label=title,
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
    )
