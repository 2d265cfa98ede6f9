"""The manual is true: its links lead somewhere, its commands parse, and its examples run on tiny files."""

import bz2
import re
import shlex
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import wordbreed
from wordbreed.pipeline import request
from wordbreed.pipeline.cli import app
from wordbreed.pipeline.settings import schema as settings
from wordbreed.tagging import settings as tagger_settings
from wordbreed.tagging.settings import preset

ROOT, STORED = Path(__file__).parents[1], Path(__file__).with_name("stored")
PAGES = [path.relative_to(ROOT).as_posix() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))]
JOBS = ("run", "prepare", "train", "breed")
PARAGRAPH = "The baker meets Ada Finch in Marlow. The ferry leaves."
TINY_TAGGER = {"mix": 8, "hidden": 8, "recurrent": 4, "role_hidden": 8, "epochs": 1}


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def commands(text):
    """The words after `wordbreed`, in each line of code and each code span that starts with it."""
    found = re.findall(r"(?m)(?:^ *|\| +)wordbreed (.+)|`wordbreed ([^`]+)`", text.replace("\\\n", ""))
    return [shlex.split(line or span, comments=True) for line, span in found]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"(?m)^#+ (.+)", path.read_text("utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles], (
                target
            )


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_options_and_settings_exist(page):
    for words in commands(text_of(page)):
        command, rest = typer.main.get_command(app), list(words)
        while hasattr(command, "commands") and rest and not rest[0].startswith("-"):
            assert rest[0] in command.commands, words
            command = command.commands[rest.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(rest))) <= {*known, "--help"}, words
        if words[0] in JOBS:
            settings.decode(re.findall(r"--set ([a-z]\S*=[^A-Z\s]+)", " ".join(rest)))
    for block in blocks(page, "toml"):
        settings.decode(tomllib.loads(block))


@pytest.mark.parametrize("name", wordbreed.__all__)
def test_every_public_name_is_documented(name):
    assert re.search(rf"`{name}[(`]", text_of("docs/python.md"))


def test_every_dependency_has_its_licence_listed():
    project = tomllib.loads(text_of("pyproject.toml"))["project"]
    wanted = [project["dependencies"], *project["optional-dependencies"].values()]
    names = {re.match(r"[\w.-]+", each)[0] for group in wanted for each in group}
    assert names <= set(re.findall(r"[\w.-]*\w", text_of("docs/licences.md")))


@pytest.fixture
def folder(tmp_path, monkeypatch, toy_writer, toy_settings):
    """The files that the pages name, made tiny, and defaults to suit."""
    monkeypatch.chdir(tmp_path)
    for name in ("rcv1", "news", "conll2000", "conll2003", "roles"):
        Path(name).mkdir()
    pages = "".join(
        f"<page><title>{number}</title><ns>0</ns><revision><text>{line}</text></revision></page>\n"
        for number, line in enumerate(toy_writer(Path("toy.txt")).read_text().splitlines())
    )
    for name in ("dump.xml.bz2", "enwiki-latest-pages-articles-multistream.xml.bz2"):
        Path(name).write_bytes(bz2.compress(f"<mediawiki>\n{pages}</mediawiki>\n".encode()))
    for number, line in enumerate(text_of(STORED / "text.txt").splitlines()):
        Path(f"rcv1/{number}newsML.xml").write_text(f"<newsitem><text>{line}</text></newsitem>", "utf-8")
    toy_writer(Path("news/today.txt"), seed=1, extra=["wombat"])
    Path("paragraph.txt").write_text(PARAGRAPH)
    for name in ("conll2003/eng.train", "conll2003/eng.testa", "conll2003/eng.testb"):
        shutil.copy(STORED / "labelled.txt", name)
    shutil.copy(STORED / "roles.txt", "roles/train.txt")
    sentences = [
        list(map(str.split, each.splitlines())) for each in text_of(STORED / "labelled.txt").split("\n\n")
    ]
    for name, row in {
        "conll2000/train.txt": "{1} {2} {3}\n",
        "en_ewt-ud-train.conllu": "{0}\t{1}\t_\tX\t{2}\t_\t0\tdep\t_\t_\n",
    }.items():
        texts = ("".join(row.format(n, *cells) for n, cells in enumerate(rows, 1)) for rows in sentences)
        Path(name).write_text("\n".join(texts))

    def decode(overrides, config, name, saved):
        return settings.decode(overrides, config, name, toy_settings | (saved or {}))

    monkeypatch.setattr(request, "decode", decode)
    monkeypatch.setattr(tagger_settings, "preset", lambda *given: replace(preset(*given), **TINY_TAGGER))
    return tmp_path


def run(words):
    given = Path(words[-1]).read_bytes() if "<" in words else None
    result = CliRunner().invoke(app, words[:-2] if given else words, input=given, catch_exceptions=False)
    assert result.exit_code == 0, (words, result.output)
    return result.stdout


def test_the_whole_story(folder):
    [config] = blocks("docs/wikipedia.md", "toml")
    Path("wikipedia.toml").write_text(config)
    story = commands("".join(blocks("docs/wikipedia.md", "sh")))
    # `dashboard` serves until it is stopped; views/ tests it.
    printed = {words[0]: run(words) for words in story if words[0] != "dashboard"}
    rows = [line.split() for line in printed["tag"].splitlines() if line]
    assert [row[0] for row in rows] == PARAGRAPH.replace(".", " .").split()
    assert all(len(row) >= 5 for row in rows)
    assert {"france", "lighthouse", "wombat"} < set(wordbreed.load("runs/en-2").words)


def test_the_python_examples(folder):
    names = {}
    exec("".join(blocks("docs/python.md", "python")), names)
    assert (names["vectors"].dimensions, names["sentence"].words) == (100, ["It", "is", "late", "."])
