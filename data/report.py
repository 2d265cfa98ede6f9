"""The corpus report, from the two stages' records alone: what came in, what went out, what was dropped."""

from ..infra.records import Record, RecordFormat
from .text.normaliser import SPECIALS

VERSION = 1  # of the stages' records and files
STAGE_FORMAT = RecordFormat(VERSION, ("name", "fingerprint", "report"))
LOW_COVERAGE = 0.8


def describe(documents: Record | None, corpus: Record | None) -> list[str]:
    return [*(_documents(documents) if documents else []), *(_corpus(corpus) if corpus else [])]


def _documents(record: Record) -> list[str]:
    report = record["report"]
    lines = [
        f"Documents: {report['documents_in']:,} in ({describe_size(report['bytes_in'])} of files), "
        f"{report['documents_out']:,} out ({describe_size(report['bytes_out'])} of text)"
    ]
    titles = {
        "dropped": "Dropped",
        "skipped_files": "Files not read",
        "templates_dropped": "Templates dropped most",
    }
    for key, title in titles.items():
        counts = sorted(report[key].items(), key=lambda item: (-item[1], item[0]))[:10]
        if counts:
            lines.append(f"  {title}: {', '.join(f'{name} ({count:,})' for name, count in counts)}")
        if counts and key == "skipped_files":
            lines[-1] += "; `wordbreed status --skipped` names them"
    return lines


def _corpus(record: Record) -> list[str]:
    report = record["report"]
    lines = [
        f"Tokens: {report['tokens'] + report['held_out_tokens']:,} in, {report['tokens']:,} for training "
        f"({report['sentences']:,} sentences, {report['distinct_words']:,} distinct words), "
        f"{report['held_out_tokens']:,} held out (from {report['held_out_documents']:,} documents)"
    ]
    for size, coverage in zip(record["sizes"], report["coverage"], strict=True):
        lines.append(f"  Dictionary of {size - len(SPECIALS):,} {report['unit']} covers {coverage:.1%}")
    if report["unit"] == "words" and report["coverage"][-1] < LOW_COVERAGE:
        lines.append('  To cover more, raise dictionary.sizes or set dictionary.unit = "pieces"')
    return lines


def describe_size(count: int) -> str:
    scale, unit = (1e9, "GB") if count >= 1e9 else (1e6, "MB") if count >= 1e6 else (1e3, "kB")
    return f"{count / scale:.1f} {unit}"
