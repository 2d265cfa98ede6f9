"""Names for the formats that nothing here reads, so that a message can say what a file is."""

import re

LFS_POINTER = b"version https://git-lfs"
BY_START = {
    LFS_POINTER: "a Git LFS pointer, not the file itself (`git lfs pull` fetches that)",
    b"%PDF": "a PDF",
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file",
    b"SQLite format": "an SQLite database",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy array",
    b"\x80\x04\x95": "a Python pickle",
    b"\xff\xff\xff\xff": "an Arrow stream",
    b"ARROW1\0": "an Arrow file",
    b"WARC/": "a web archive (WARC)",
    b"<!doctype html": "an HTML page",
    b"<html": "an HTML page",
    b"<?xml ": "XML of another kind",
}
BY_SUFFIX = {
    "csv": "a CSV table",
    "tsv": "a table",
    "xlsx": "an Excel workbook",
    "ods": "a spreadsheet",
    "docx": "a Word document",
    "odt": "an OpenDocument text",
    "epub": "an EPUB book",
    "html": "an HTML page",
    "xml": "XML of another kind",
    "sql": "an SQL dump",
    "conllu": "a treebank in CoNLL-U",
    "tmx": "a translation memory",
    "spacy": "spaCy's DocBin",
    "zip": "a zip archive",
}
SUFFIX = re.compile(r"\.(\w+?)(?:\.(?:bz2|gz|lz4|xz|zst))*$")


def by_start(head: bytes) -> str:
    """What a file's first bytes show it to be, or ""."""
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()[:32].lower()
    return next((what for magic, what in BY_START.items() if start.startswith(magic.lower())), "")


def what_is(name: str, head: bytes) -> str:
    suffix = SUFFIX.search(name.lower()[-40:])
    return by_start(head) or BY_SUFFIX.get(suffix[1] if suffix else "", "binary data")
