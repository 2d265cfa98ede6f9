"""The prose of an article as MediaWiki renders it, a paragraph a line."""

from html.parser import HTMLParser

HIDDEN_TAGS = {"head", "style", "script", "table", "figure", "math", "pre", "rt", "rp"}
HIDDEN_CLASSES = {"reference", "references", "mw-ref", "hatnote", "navbox", "noprint", "gallery", "thumb"}
BLOCKS = {"p", "div", "li", "dd", "dt", "blockquote", "section", *(f"h{level}" for level in range(1, 7))}
EMPTY_TAGS = {"img", "link", "meta", "hr", "input", "wbr", "br"}


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden, self._depth = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes = (dict(attrs).get("class") or "").split()
        if self._depth:
            self._depth += tag == self._hidden
        elif tag not in EMPTY_TAGS and (tag in HIDDEN_TAGS or not HIDDEN_CLASSES.isdisjoint(classes)):
            self._hidden, self._depth = tag, 1
        else:
            self.pieces.append("\n" if tag in BLOCKS else " " * (tag == "br"))

    def handle_endtag(self, tag: str) -> None:
        if self._depth:
            self._depth -= tag == self._hidden
        elif tag in BLOCKS:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self.pieces.append(data.replace("\n", " "))


def prose_of(html: str) -> str:
    parser = _Prose()
    # The parser fails on marked sections. It is not closed, since it takes quadratic time over unclosed tags.
    parser.feed(html.replace("<![", "&lt;![") + "<br>")
    lines = "".join(parser.pieces).split("\n")
    return "\n".join(filter(None, (" ".join(filter(None, line.split(" "))).strip() for line in lines)))
