"""`wordbreed evaluate`."""

import json
from typing import Annotated

import typer


def evaluate(
    sources: Annotated[
        list[str], typer.Argument(metavar="VECTORS...", help="Runs, exports or vector files.")
    ],
    similarity: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Rows of two words and a score. Repeatable.")
    ] = None,
    analogies: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Rows of four words. Repeatable.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Your own text, for coverage. Repeatable.")
    ] = None,
    tagging: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Labelled sentences, for a quick tagger. Repeatable."),
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="Its tags: pos, chunk or ner.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="N", help="Their column: a number from 1, upos or xpos.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, which has more detail.")] = False,
    mlflow: Annotated[
        str | None, typer.Option(metavar="URI", help="Also log a run for each VECTORS to this MLflow store.")
    ] = None,
) -> None:
    """Score vectors side by side. With no files to score against, it uses the sets that gensim ships."""
    from ...vectors.evaluation import comparison
    from ..api.evaluation import evaluate

    results = evaluate(
        *sources,
        similarity=similarity or (),
        analogies=analogies or (),
        text=text or (),
        tagging=tagging or (),
        task=task,
        column=column,
    )
    print(json.dumps(results, ensure_ascii=False) if as_json else comparison.as_table(results), flush=True)
    if mlflow:
        from ...infra.tracking.client import log_evaluation

        for result in results:
            params = {name: str(result[name]) for name in ("vectors", "words", "dimensions")}
            log_evaluation(mlflow, result["vectors"], params, comparison.as_metrics(result))
