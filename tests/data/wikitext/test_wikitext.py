import random
import re

import pytest

from wordbreed.data.wikitext.cleaner import Cleaner, Wiki
from wordbreed.data.wikitext.definitions import definition_of


@pytest.fixture(scope="module")
def clean():
    cleaner = Cleaner(Wiki({"datei": 6, "kategorie": 14, "κατηγορία": 14, "diskussion": 1}))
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
        ("The ''Heron'''s mast.\n'''Big''' l'''eau''.", "The Heron's mast.\nBig l'eau."),
        ("See [http://a.example/?b=|1|&c the guide], [http://a.example|it].", "See the guide, it."),
        ("河边。[[分类:镇]][[别名:港]]\n[[Orbit:A]] is.", "河边。\nOrbit:A is."),
        ("-{zh-hant:電腦; zh-hans:计算机}-联-{}-邦-{H|zh-cn:甲;}--{Unix}-", "计算机联邦Unix"),
        (
            "橋（{{IPA|a}}、{{lang|en|B}}）は「{{IPA|b}}」と「{{audio|c}}」方({{efn|d}})だ",
            "橋（B）は「b」と方だ",
        ),
        ("Le {{date|1er|avril|2001}}, {{date|4 May 1999|dmy}}.", "Le 1er avril 2001, 4 May 1999."),
        ("À {{unité|892|km|2}} du XIX{{e}} ou {{s-|XIV}}.", "À 892 km² du XIXe ou XIVe siècle."),
        ("Its 12&nbsp;500 and 3&nbsp;km.", "Its 12\xa0500 and 3 km."),
        # None of these is known by name.
        ("Es {{medida|3|km}} del siglo{{blanco}}XVI y {{2e}}.", "Es 3 km del siglo XVI y 2e."),
        ("Мост {{связь|Река (Ильма)|Ильма|de|Ilm}} и {{нем|de|Elm}}.", "Мост Ильма и Elm."),
        ("橋は{{他言語|青葉川|en|Aoba}}に。{{強調|石}}の橋。{{脚注|林}}", "橋は青葉川に。石の橋。"),
        ("Oud{{noot|Bos|1990}}, zie {{bron|Bos|p=3}}. {{twijfel|mei}} Zo.", "Oud, zie. Zo."),
        ("{{Zie ook|Elm}}Elm ligt hier.\n{{getal|3}} huizen.", "Elm ligt hier.\n3 huizen."),
        ("A.&lt;ref&gt;Book&lt;/ref&gt; B.", "A. B."),
    ],
)
def test_visible_text(clean, wikitext, expected):
    assert clean(wikitext) == expected


@pytest.mark.parametrize(
    ("page", "call", "expected"),
    [
        ("a tame {{{1}}}<noinclude>How to use it</noinclude>", "otter", "a tame otter"),
        ("No<onlyinclude>[[{{{1}}}|{{{2|{{{1}}}}}}]]</onlyinclude>", "Elm|Ulme", "Ulme"),
        ("{{{2}}}{{#if:{{{kind|}}}|&nbsp;({{{kind}}})}}[[Category:A]]", "x|Elm|kind=tree", "Elm (tree)"),
        ("{{#switch:{{lc:{{{1}}}}}|a|b=early|c=late|#default=never}}", "B", "early"),
        ("{{#ifeq:{{{1}}}|1|one|{{Other|{{{1}}}}}}}", "2", "2 more"),
        ("#REDIRECT [[Template:other]]", "3", "3 more"),
        ("{{#invoke:Pets|name}}", "otter", "otter"),
        ("<sup>[''source?'']</sup>", "May", ""),
        ("<div>{{{1}}}</div>", "A box", ""),
        ("{{Pet|{{{1}}}}}{{Pet|{{{1}}}}}" * 20, "a" * 99, "a" * 99),
    ],
)
def test_a_wikis_own_definitions(page, call, expected):
    cleaner = Cleaner(Wiki(), {"Pet": definition_of(page), "Other": "{{{1}}} more"})
    assert cleaner.clean(f"It is {{{{pet|{call}}}}} here.").split() == [
        "It",
        "is",
        *expected.split(),
        "here.",
    ]


def test_sentences_that_lose_a_template_from_their_middle_are_counted():
    cleaner = Cleaner(Wiki())
    cleaner.clean(
        "{{Box}}\nIn {{A}} and {{B}} it is.{{fact}} No{{sfn|C}} loss. {{Stub}}\nAt {{D|\n|e=f}} too."
    )
    assert cleaner.losses == 2


def test_dropped_templates_are_counted():
    cleaner = Cleaner(Wiki())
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
        "-{",
        "a{{b}}",
        "（{{b|",
        "''' ",
        "[//a|",
    ],
)
@pytest.mark.timeout(10, func_only=True)  # quadratic time would take minutes
def test_a_hostile_page_takes_linear_time(clean, unit):
    assert clean("Start. " + unit * (2_000_000 // (len(unit) + 1)) + "\n\nThe end.").endswith("The end.")


@pytest.mark.timeout(10, func_only=True)
def test_deep_inline_templates_take_linear_time(clean):
    assert clean("{{nowrap|a " * 500_000 + "}}" * 500_000 + " end").endswith("a end")


def test_any_markup_gives_tidy_text():
    cleaner = Cleaner(Wiki(), {"X": "{{#if:{{{1|}}}|({{{1}}})}}"})
    marks = """{{ }} {{{ [[ ]] [ ] | {| |} ! = == '' <ref> </ref> <ref/> <!-- --> <nowiki> </nowiki> <math> '
        </math> <table> </table> <br> <p> < > * : ( ) , . &amp; &#0; [http://a é 東 a Datei: de: {{convert|
        -{ }- zh-hant: （ ） 、 __A__ {{x| {{quote| {{IPA| \x06
        {{frac| {{date| {{val| {{harvtxt| 1 ² 1= \x01 \x02 \x03 \x04"""
    rng, pieces = random.Random(0), [*marks.split(), *"\xa0\u3000", *" \n" * 6]
    for _ in range(20_000):
        scanned = cleaner.scan("".join(rng.choices(pieces, k=rng.randint(0, 30))).encode())
        text = cleaner.finish(scanned)
        assert text == cleaner.finish_lines(scanned.decode())  # the lines that it passes over need nothing
        assert not re.search(r"[\x00-\x09]|  |\n\n|^\s|\s$", text)


def test_nested_markup_keeps_exactly_the_visible_words(clean):
    rng = random.Random(0)
    shown = ["[[a b|{}]]", "''{}''", "<small>{}</small>", "{{{{nowrap|{}}}}}", "{{{{lang|fr|{}}}}}"]
    hidden = ["{{{{cite box|a={}|b}}}}", "[[Datei:a.png|mini|{}]]", "\n{{|\n| {}\n|}}\n"]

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
