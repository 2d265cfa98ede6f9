"""The corpus report, from the two stages' records alone: what came in, what went out, what was dropped."""

from ..infra.records import Record, RecordFormat
from .records import VERSION, CorpusRecord, DocumentsRecord, as_corpus, as_documents
from .text.normaliser import SPECIALS
from .text.rules import ANY

STAGE_FORMAT = RecordFormat(VERSION, ("name", "fingerprint", "report"))
LOW_COVERAGE = 0.8


def describe(documents: Record | None, corpus: Record | None) -> list[str]:
    lines = _documents(as_documents(documents)) if documents else []
    return lines + (_corpus(as_corpus(corpus)) if corpus else [])


def _documents(record: DocumentsRecord) -> list[str]:
    report = record["report"]
    lines = [
        f"Documents: {report['documents_in']:,} in ({describe_size(report['bytes_in'])} of files), "
        f"{report['documents_out']:,} out ({describe_size(report['bytes_out'])} of text)"
    ]
    for title, counted, hint in [
        ("Dropped", report["dropped"], ""),
        ("Files not read", report["skipped_files"], "; `wordbreed status --skipped` names them"),
        ("Templates dropped most", report["templates_dropped"], ""),
    ]:
        if counts := sorted(counted.items(), key=lambda item: (-item[1], item[0]))[:10]:
            lines.append(f"  {title}: {', '.join(f'{name} ({count:,})' for name, count in counts)}{hint}")
    if losses := report.get("sentences_with_losses"):
        lines.append(f"  Sentences that lost a template from their middle: {losses:,}")
    return lines


def _corpus(record: CorpusRecord) -> list[str]:
    report = record["report"]
    lines = [
        f"Tokens: {report['tokens'] + report['held_out_tokens']:,} in, {report['tokens']:,} for training "
        f"({report['sentences']:,} sentences, {report['distinct_words']:,} distinct words), "
        f"{report['held_out_tokens']:,} held out (from {report['held_out_documents']:,} documents)"
    ]
    if language := report.get("language"):
        lines.append(
            f"  Language: {'not recognised; text.language names one' if language == ANY else language}"
        )
    for size, coverage in zip(record["sizes"], report["coverage"], strict=True):
        lines.append(f"  Dictionary of {size - len(SPECIALS):,} {report['unit']} covers {coverage:.1%}")
    if report["unit"] == "words" and report["coverage"][-1] < LOW_COVERAGE:
        lines.append('  To cover more, raise dictionary.sizes or set dictionary.unit = "pieces"')
    return lines


def describe_size(count: int) -> str:
    scale, unit = (1e9, "GB") if count >= 1e9 else (1e6, "MB") if count >= 1e6 else (1e3, "kB")
    return f"{count / scale:.1f} {unit}"
