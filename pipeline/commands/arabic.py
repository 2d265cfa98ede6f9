"""`wordbreed arabic` and its commands."""

from typing import Annotated, Any

import typer

from ...infra.errors import require
from .options import Config, Run

arabic = typer.Typer(help="Find named entities in Arabic.", no_args_is_help=True, rich_markup_mode=None)
Repeated = list[str] | None
Model = Annotated[str, typer.Option("--out", metavar="MODEL", help="The model's folder.")]
Vectors = Annotated[
    Repeated,
    typer.Option("--vectors", metavar="VECTORS", help="A run, an export or a vector file. Repeatable."),
]
Analyser = Annotated[
    str | None, typer.Option("--analyser", metavar="MODEL", help="What `wordbreed arabic analyser` wrote.")
]
Set = Annotated[
    Repeated,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting; `wordbreed arabic settings` lists them."),
]
Preset = Annotated[
    str, typer.Option(metavar="NAME", help="`accurate` is slower and better; `paper` is the paper's system.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace what is at --out.")]
Analysis = Annotated[
    str | None,
    typer.Option(
        "--analysis", metavar="FILE", help="For an Arabic model: your own analysis of each sentence."
    ),
]


def analysed(model: str, analysis: str | None) -> Any:
    """The model's folder or, with an analysis, a tagger that reads it."""
    if analysis is None:
        return model
    from ...tagging.arabic.systems.supplied import WithAnalyses
    from ...tagging.model_folder import load_tagger

    return WithAnalyses(load_tagger(model), analysis)


@arabic.command()
def train(
    file: Annotated[str, typer.Option("--train", metavar="FILE", help="Labelled sentences, a word a row.")],
    out: Model,
    dev: Annotated[
        str | None, typer.Option(metavar="FILE", help="For choices; else split from train.")
    ] = None,
    column: Annotated[str | None, typer.Option(metavar="N", help="The tags' column, from 1.")] = None,
    vectors: Vectors = None,
    gazetteer: Annotated[
        Repeated, typer.Option(metavar="[CLASS=]FILE", help="Rows of a class and a name. Repeatable.")
    ] = None,
    lists: Annotated[
        str | None, typer.Option(metavar="FILE", help="What `wordbreed arabic project` wrote.")
    ] = None,
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE", help="Rows of a word and its English gloss.")
    ] = None,
    analyser: Analyser = None,
    analysis: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Your own analysis of --train: CoNLL-U or bracketed trees."),
    ] = None,
    dev_analysis: Annotated[str | None, typer.Option(metavar="FILE", help="The same for --dev.")] = None,
    preset: Preset = "default",
    config: Config = None,
    settings: Set = None,
    force: Force = False,
) -> None:
    """Train the best NER model that the given resources allow."""
    from ..api.arabic import train_arabic

    tagger = train_arabic(
        file,
        out,
        settings or (),
        dev=dev,
        column=column,
        vectors=vectors or (),
        gazetteers=gazetteer or (),
        lists=lists,
        lexicon=lexicon,
        analyser=analyser,
        analysis=analysis,
        dev_analysis=dev_analysis,
        preset=preset,
        config=config,
        force=force,
    )
    _show_dev(tagger.training.get("dev", {}))


@arabic.command()
def analyser(
    treebanks: Annotated[list[str], typer.Argument(metavar="TREEBANK...", help="CoNLL-U files.")],
    out: Model,
    vectors: Vectors = None,
    config: Config = None,
    settings: Set = None,
    force: Force = False,
) -> None:
    """Learn clitics, POS, morphology, glosses and parsing from a treebank."""
    from ..api.arabic import train_arabic_analyser

    trained = train_arabic_analyser(
        treebanks, out, settings or (), vectors=vectors or (), config=config, force=force
    )
    _show_dev(trained.training["dev"])


@arabic.command()
def project(
    out: Annotated[str, typer.Option("--out", metavar="FILE", help="Where the lists go, as JSON.")],
    english: Annotated[
        Repeated,
        typer.Option(
            metavar="FILE", help="A sentence a line or, without --tagger, tagged columns. Repeatable."
        ),
    ] = None,
    target: Annotated[
        Repeated, typer.Option("--arabic", metavar="FILE", help="A sentence a line; one for each --english.")
    ] = None,
    tmx: Annotated[Repeated, typer.Option(metavar="FILE", help="A translation memory. Repeatable.")] = None,
    tagger: Annotated[str | None, typer.Option(metavar="MODEL", help="An English NER model.")] = None,
    alignments: Annotated[
        Repeated, typer.Option(metavar="FILE", help="Pharaoh's format, English first; one for each --arabic.")
    ] = None,
    renames: Annotated[
        Repeated,
        typer.Option(
            "--map", metavar="ENGLISH=YOURS", help="Rename a class; MISC= leaves it out. Repeatable."
        ),
    ] = None,
    analyser: Analyser = None,
    analysis: Annotated[
        Repeated, typer.Option(metavar="FILE", help="Your own analysis; one for each --arabic.")
    ] = None,
    force: Force = False,
) -> None:
    """Carry English named entities across a parallel corpus, and keep feature lists of them."""
    from ..api.arabic import project_to_arabic

    require(all("=" in each for each in renames or ()), "--map", renames, "write each as PER=PERS")
    report = project_to_arabic(
        out,
        english=english or (),
        arabic=target or (),
        tmx=tmx or (),
        tagger=tagger,
        alignments=alignments or (),
        classes=dict(each.split("=", 1) for each in renames or ()),
        analyser=analyser,
        analyses=analysis or (),
        force=force,
    ).report
    print(f"Pairs: {report['pairs']:,} used, {report['pairs_with_an_empty_side']:,} with an empty side")
    print(f"Names: {_counts(report['names'])}\nEntries: {_counts(report['entries'])}")


@arabic.command()
def names(
    folder: Run,
    out: Annotated[str, typer.Option("--out", metavar="FILE", help="The gazetteer to write.")],
    force: Force = False,
) -> None:
    """Make a gazetteer from the titles in a run on Arabic Wikipedia."""
    from ..api.arabic import mine_arabic_names

    print(f"Names: {_counts(mine_arabic_names(folder, out, force=force))}")


@arabic.command()
def settings(
    of_analyser: Annotated[bool, typer.Option("--analyser", help="List those of `arabic analyser`.")] = False,
) -> None:
    """List the settings of `arabic train`."""
    from ...tagging.arabic.settings import AnalyserSettings, ArabicSettings
    from ..settings.table import settings_table

    print(settings_table(AnalyserSettings() if of_analyser else ArabicSettings()))


def _show_dev(scores: dict[str, float]) -> None:
    for task, score in scores.items():
        print(f"{task} on dev: {score:.2f}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"
