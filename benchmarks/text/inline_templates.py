"""How many mid-sentence templates keep their visible text, in the French and Japanese sample dumps.

    python -m benchmarks.text.inline_templates [dev|test|all] [--errors]

It needs `mwparserfromhell`, which finds the templates. `dev` is the even articles, on which the cleaner was
tuned, and `test` the odd ones. Which templates show nothing, and which argument the others show, is
model-labelled below. The last column has no template known by name, as in a wiki that we never saw.
"""

import argparse
import bz2
import html
import re
from collections import Counter
from unittest.mock import patch

import mwparserfromhell
from mwparserfromhell.nodes import Template, Text, Wikilink

from benchmarks.common import DATA, print_table
from wordbreed.data.wikitext import templates
from wordbreed.data.wikitext.cleaner import Cleaner, Wiki

DUMPS = {"fr": ["fr", "fr-2010"], "ja": ["ja-large"]}
INVISIBLE = re.compile(
    r"sfn.?|efn.?|r|rp|refn|refnest|notetag|#tag|anchors?|,|gr|.* icon|flagicon|nbsp|prononciation|audio"
    r"|要出典|要曖昧さ回避|要ページ番号|要検証|いつ|誰2?|どこ|リンク切れ|信頼性要検証|出典無効"
)
SHOWN = {"lang": ["2"], "langue": ["2"], "transl": ["3", "2"], "fontsize": ["2"], "color": ["2"]}
SHOWN |= {"interlang": ["3", "2"], "仮リンク": ["label", "1"], "lien": ["texte", "fr", "1", "trad"]}


def mid_sentence(wikitext):
    """Each template with prose before it that has not ended, and more after it in its line."""
    nodes = list(mwparserfromhell.parse(wikitext, skip_style_tags=True).nodes)

    def prose(some):
        return "".join(str(node) for node in some if isinstance(node, Text | Wikilink))

    for at, node in enumerate(nodes):
        before = prose(nodes[max(at - 8, 0) : at]).rpartition("\n")[2]
        after = prose(nodes[at + 1 : at + 8]).partition("\n")[0]
        begun = re.search(r"\w", before) and before.rstrip()[-1] not in ".。"
        if isinstance(node, Template) and begun and after.strip():
            yield before, node, after


def expected(node):
    """What it shows, or a part of that. With no argument, it is taken to show its name."""
    name, _, first = str(node.name).strip().partition(":")
    if INVISIBLE.fullmatch(name.lower()):
        return None
    given = [
        node.get(key).value for key in SHOWN.get(name.lower(), ["1"]) if node.has(key, ignore_empty=True)
    ]
    if not (given or first) and node.params:
        return None if name.lower().startswith(("réf", "要")) else name
    shown = mwparserfromhell.parse(first or str(given[0] if given else name))
    for note in shown.filter_tags(recursive=False, matches="^<ref"):
        shown.remove(note)
    return max(re.split("\0|''+", html.unescape(_without_templates(shown))), key=len).strip()[:20] or None


def _without_templates(code):
    inner = code.filter_templates(recursive=False)
    if inner and str(inner[0]) == str(code).strip():
        return expected(inner[0]) or str(inner[0].name)
    for each in inner:
        code.replace(each, "\0")
    return code.strip_code()


def cases(language, part):
    for name in DUMPS[language]:
        xml = bz2.decompress((DATA / "dumps" / "languages" / f"{name}.xml.bz2").read_bytes()).decode()
        pages = [page for page in xml.split("<page>")[1:] if "<ns>" not in page or "<ns>0<" in page]
        for page in {"dev": pages[::2], "test": pages[1::2], "all": pages}[part]:
            for before, node, after in mid_sentence(html.unescape(re.search("<text[^>]*>([^<]*)", page)[1])):
                if shown := expected(node):
                    yield before, node, after, shown


def missed(language, found):
    clean = Cleaner(Wiki(language=language)).clean
    return [
        node
        for before, node, after, shown in found
        if clean(f"{before}{node}{after}").count(shown) <= clean(f"{before} {after}").count(shown)
    ]


def main(part, errors):
    rows = []
    for language in DUMPS:
        found = list(cases(language, part))
        lost = missed(language, found)
        with patch.dict(templates.RULES, clear=True):
            guessed = missed(language, found)
        rows.append(
            [language, len(found), *(f"{1 - len(each) / len(found):.1%}" for each in (lost, guessed))]
        )
        if errors:
            print(Counter(str(node.name).strip()[:20] for node in lost).most_common())
    print_table([part, "Templates with visible text", "Kept", "Kept by guessing alone"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="test", choices=["dev", "test", "all"])
    parser.add_argument("--errors", action="store_true")
    main(**vars(parser.parse_args()))
