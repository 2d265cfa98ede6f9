"""What a file is, from its first bytes. Its name only settles what they leave open."""

import codecs
import re

from .foreign import LFS_POINTER

ARCHIVES = ("tar", "zip")
# What is not read, as the corpus report words it.
EMPTY, INDEX, NOTES, UNKNOWN = "empty", "a dump's index", "notes on a collection", "unknown format"
HIDDEN, OUTPUT = "hidden", "written by Wordbreed"
SKIPPED = (EMPTY, INDEX, NOTES, UNKNOWN, HIDDEN, OUTPUT)

ROOTS = {b"mediawiki": "dump", b"newsitem": "newsml", b"REUTERS": "reuters"}
FIRST_TAG = re.compile(rb"<([A-Za-z][\w:.-]*)")
SUFFIXES = re.compile(r"(?:\.(?:bz2|gz|lz4|xz|zst|zstd))*$")
PACKED_NAME = re.compile(r"\.(bz2|gz|lz4|xz|zst|zstd|zip|tar|tgz|tbz2?|txz|parquet)$")
NOTES_NAME = re.compile(
    r"(readme|licen[cs]e|copying|notice|(md5|sha\d+)sums?)(\.\w+)?$|_success$"
    # What a Hugging Face data set keeps beside its records.
    r"|(dataset_(infos?|dict)|state|croissant|label)\.json$|cache-[0-9a-f]{16}(_\w+)?\.arrow$"
    # What Reuters-21578 and RCV1 keep beside their stories.
    r"|(all-\w+-strings\.lc|cat-descriptions_\d+|feldman-cia-worldfactbook-data|(industry|region|topic)_codes)\.txt$"
)
# An array, or an object whose first line does not close it.
JSON_VALUES = re.compile(r"\[\s*[{\"\]]|\{[^\n]*(?<=[{\[,])[ \t\r]*\n")
RECORDS = re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
NOT_PROSE = re.compile(r"\.(csv|tsv|html?|xml|dtd|sql|py|sh|toml|ya?ml|md5|sha\d+|conllu|pdf|rtf|tmx)$")


def detect(name: str, head: bytes, encoding: str) -> str:
    """A format that has a reader, an archive, or one of `SKIPPED`."""
    name = SUFFIXES.sub("", name.lower().rpartition("/")[2], count=1)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return UNKNOWN if name.endswith((".docx", ".xlsx", ".pptx", ".odt", ".epub", ".npz")) else "zip"
    if head[257:262] == b"ustar" and b"\0" in head[:257]:
        return "tar"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.startswith((b"ARROW1\0\0", b"\xff\xff\xff\xff")) and name.endswith(".arrow"):
        return NOTES if NOTES_NAME.match(name) else "arrow"
    start = head.removeprefix(codecs.BOM_UTF8).lstrip()
    tag = FIRST_TAG.search(start) if start.startswith(b"<") else None
    if tag and tag[1] in ROOTS:
        return ROOTS[tag[1]]
    text = head.decode(encoding, "ignore").lstrip("\ufeff \t\r\n")
    if not text and len(head) < 1 << 14:
        return EMPTY
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and "\0" in text:
        return "text"  # whose reader says to set the encoding
    if text.startswith("<doc "):
        return "doc"
    if head.startswith(LFS_POINTER):
        return UNKNOWN
    if NOTES_NAME.match(name):
        return NOTES
    if JSON_VALUES.match(text) and (name.endswith((".json", ".jsonl", ".ndjson")) or RECORDS.match(text)):
        return UNKNOWN if NOT_PROSE.search(name) else "json values"
    if name.endswith((".jsonl", ".ndjson")):
        return "json"
    if "index" in name and re.match(r"\d+:\d+:", text):
        return INDEX
    if name.endswith(".json") or (RECORDS.match(text) and not NOT_PROSE.search(name)):
        return "json"
    binary = text.count("\0") > (len(text) // 10 if name.endswith(".txt") else 0)
    if binary or NOT_PROSE.search(name) or text.lower().startswith(("<?xml", "<!doctype", "<html")):
        return UNKNOWN
    return "text"


def has_lost_its_signature(name: str, head: bytes, compression: str) -> bool:
    """Whether a file of unknown format is named as a packed one, and so is damaged and not just foreign."""
    name = name.lower()
    if compression and not name.endswith((".tgz", ".tbz", ".tbz2", ".txz")):
        name = SUFFIXES.sub("", name, count=1)
    return bool(PACKED_NAME.search(name)) and (
        b"\0" in head or "\ufffd" in head[:64].decode(errors="replace")[:16]
    )


def is_named_as_other_data(name: str) -> bool:
    return bool(NOT_PROSE.search(SUFFIXES.sub("", name.lower(), count=1)))


def is_hidden(relative: str) -> bool:
    parts = set(relative.split("/")) - {".", ".."}
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)
