import random
import re

import pytest

from wordbreed.data.wikitext.cleaner import Cleaner


@pytest.fixture(scope="module")
def clean():
    cleaner = Cleaner({"datei": 6, "kategorie": 14, "κατηγορία": 14, "diskussion": 1})
    cleaner.clean("")  # compiles the scanner, outside any test's time limit
    return cleaner.clean


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        (
            "It is {{convert|12|km|mi}} long, {{convert|3|to|5|m}} deep and serves {{formatnum:4200}} homes.",
            "It is 12 km long, 3 to 5 m deep and serves 4200 homes.",
        ),
        (
            '<templatestyles src="a/b.css" />Otters swim.<ref name="a/b" /> They eat fish.<ref>Book</ref>',
            "Otters swim. They eat fish.",
        ),
        ("Tarn ({{IPA|x}}; {{audio|y}}) flows.", "Tarn flows."),
        ("Tarn ({{IPA|x}}; a river, {{audio|y}}) calls f() {{fact}}.", "Tarn (a river) calls f()."),
        ("Salt &amp; Co sold 5&nbsp;kg &ndash; a < b.", "Salt & Co sold 5 kg – a < b."),
        ("See [[Orbit: A Story|the film]] and [[Orbit: A Story]].", "See the film and Orbit: A Story."),
        ("[[Datei:X.jpg|mini|Ein [[Turm]]]] Der Ort ist alt. [[Kategorie:Ort]]", "Der Ort ist alt."),
        ("[[Bild:X.JPG|mini|Ein\n\nTurm]]Alt.[[Κατηγορία:Α]]\n[[fr:Tarn]]", "Alt."),
        ("Alt.\n[[تصنيف:مدن]]\n* [[3:10 to Yuma]]", "Alt.\n3:10 to Yuma"),
        ("[[:Kategorie:Ort|Orte]] [[:Kategorie:Ort]] and [[otter]]s", "Orte and otters"),
        ("Tools:\n* A saw cuts wood.\n#: So does an axe.", "Tools:\nA saw cuts wood.\nSo does an axe."),
        ("'''Bold''', ''it'''s'' and l''''eau'''", "Bold, its and l'eau"),
        ("A [https://a.example/?b=c site] [//a.example] [sic].", "A site [sic]."),
        ("A.\n== One ==\nB.\n==Empty==\n{{reflist}}\n==Two==\nC.\n==Last==\n", "A.\nOne\nB.\nTwo\nC."),
        ("A.\n{| class=x\n|-\n| a || {{b|\n|}}\n{|\n| c\n|}\n|}\nB.", "A.\nB."),
        ("A.<table><tr><td>x</td></tr></table>\n| stray || row\nB.", "A.\nB."),
        ("{{Infobox\n| a = {{convert|1|m}} [[b|c]]\n}}A<!-- {{ --> b.__NOTOC__", "A b."),
        (
            "<nowiki>[[a]] ''b''</nowiki> <math>x + 1</math> <math>\\frac{a}{{b}}</math>.",
            "[[a]] ''b'' x + 1.",
        ),
        ("H<sub>2</sub>O<br/>and<BR>ice<gallery>\na.jpg|b\n</gallery>", "H2O and ice"),
        (
            "{{lang|fr|''[[eau|l'eau]]''}}, {{Lang-de|Wasser}}, {{nowrap|1={{frac|1|2}} cup}}",
            "l'eau, Wasser, 1/2 cup",
        ),
        (
            "{{convert|6|ft|2|in|m}} {{as of|2020|5|lc=y}}, {{circa|1900}}",
            "6 ft 2 in as of May 2020, c. 1900",
        ),
        ("A line that\nwas wrapped.\nAnother.", "A line that was wrapped.\nAnother."),
        ("Never {{closed\n| a = b\nbut [[kept]].<ref>So", "Never closed\nbut kept.So"),
        ("A.&lt;ref&gt;Book&lt;/ref&gt; B.", "A. B."),
    ],
)
def test_visible_text(clean, wikitext, expected):
    assert clean(wikitext) == expected


def test_dropped_templates_are_counted():
    cleaner = Cleaner({})
    cleaner.clean("{{Cite_web|{{inner}}}} {{cite web |a}} {{convert|1|m}} {{DEFAULTSORT:A}}")
    assert cleaner.dropped == {"cite web": 2, "defaultsort": 1}


@pytest.mark.parametrize(
    "unit",
    [
        "{{",
        "}}",
        "[[",
        "[[a|",
        "[[a:",
        "<ref>",
        "<ref ",
        "<math>",
        "\n{|",
        "[//a ",
        "( ",
        " ,",
        "'",
        "=",
        "&a",
        "_A",
    ],
)
@pytest.mark.timeout(10, func_only=True)  # quadratic time would take minutes
def test_a_hostile_page_takes_linear_time(clean, unit):
    assert clean("Start. " + unit * 1_000_000 + "\n\nThe end.").endswith("The end.")


@pytest.mark.timeout(10, func_only=True)
def test_deep_inline_templates_take_linear_time(clean):
    assert clean("{{nowrap|a " * 500_000 + "}}" * 500_000 + " end").endswith("a end")


def test_any_markup_gives_tidy_text(clean):
    marks = """{{ }} {{{ [[ ]] [ ] | {| |} ! = == '' <ref> </ref> <ref/> <!-- --> <nowiki> </nowiki> <math> '
        </math> <table> </table> <br> <p> < > * : ( ) , . &amp; &#0; [http://a é 東 a Datei: de: {{convert|
        {{frac| {{date| {{val| {{harvtxt| 1 ² 1= \x01 \x02 \x03 \x04"""
    rng = random.Random(0)
    for _ in range(20_000):
        text = clean("".join(rng.choices([*marks.split(), *" \n" * 6], k=rng.randint(0, 30))))
        assert not re.search(r"[\x00-\x09]|  |\n\n|^\s|\s$", text)


def test_nested_markup_keeps_exactly_the_visible_words(clean):
    rng = random.Random(0)
    shown = ["[[a b|{}]]", "''{}''", "<small>{}</small>", "{{{{nowrap|{}}}}}", "{{{{lang|fr|{}}}}}"]
    hidden = ["{{{{box|a={}|b}}}}", "[[Datei:a.png|mini|{}]]", "\n{{|\n| {}\n|}}\n"]

    def build(depth):
        if not depth or rng.random() < 0.2:
            word = f"W{rng.randrange(1000)}"
            return rng.choice([word, f"{word}<ref>no</ref>", f"<!-- no -->{word}"]), [word]
        texts, words = zip(*(build(depth - 1) for _ in range(rng.randint(1, 3))), strict=True)
        form = rng.choice(shown + hidden)
        return form.format(f" {' '.join(texts)} "), [w for part in words for w in part if form in shown]

    for _ in range(2000):
        wikitext, words = build(4)
        assert clean(wikitext).split() == words, wikitext
