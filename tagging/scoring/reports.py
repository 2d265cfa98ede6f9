"""Scores as text, in the very form of conlleval's and srl-eval's reports."""

from .metrics import Score

RULE = "-" * 60


def report(result: Score) -> str:
    if "predicates" in result:
        return _roles(result)
    if result["metric"] == "accuracy":
        return f"processed {result['tokens']} tokens.\naccuracy: {result['score']:6.2f}%"
    rates = "precision: {precision:6.2f}%; recall: {recall:6.2f}%; FB1: {f1:6.2f}"
    lines = [
        "processed {tokens} tokens with {gold} phrases; found: {found} phrases; correct: {correct}.",
        f"accuracy: {{accuracy:6.2f}}%; {rates}",
    ]
    by_label = [
        f"{label:>17}: {rates.format(**its)}  {its['found']}" for label, its in result["labels"].items()
    ]
    return "\n".join([line.format(**result) for line in lines] + by_label)


def _roles(result: Score) -> str:
    def row(label: str, its: Score) -> str:
        correct, excess, missed = its["correct"], its["found"] - its["correct"], its["gold"] - its["correct"]
        rates = "{precision:6.2f}  {recall:6.2f}  {f1:6.2f}".format(**its)
        return f"{label:>10}   {correct:6}  {excess:6}  {missed:6}   {rates}"

    return "\n".join(
        [
            f"Number of Sentences    : {result['sentences']:11}",
            f"Number of Propositions : {result['predicates']:11}",
            f"Percentage of perfect props : {result['perfect']:6.2f}",
            "",
            f"{'corr.':>19}  excess  missed    prec.    rec.      F1",
            RULE,
            row("Overall", result),
            RULE[:10],
            *(row(*each) for each in result["labels"].items()),
            RULE,
            *(row(*each) for each in result["unscored"].items()),
            RULE,
        ]
    )
