"""Inputs on S3, which workers read in ranges, and on the web, which the driver downloads once.

A download is a row of pieces in the run folder, each committed by a record, so it goes on after a
dropped connection or a kill. A URL's credentials stay in the driver's memory.
"""

import dataclasses
import glob
import html
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import unquote, urljoin, urlsplit

import requests

from ...infra import web
from ...infra.errors import InputError
from ...infra.messages import progress, redact
from ...infra.outages import PassingFault, outlast
from ...infra.records import fingerprint
from ...infra.storage.store import Store, claimed_among
from .detection import HIDDEN, OUTPUT, is_hidden
from .input_file import File

PIECE_BYTES = 64 << 20
LINK = re.compile(r"""<a\s[^<>]*?href=["']([^"'<>]+)""", re.IGNORECASE)
LONGEST_INDEX = 16 << 20


def list_objects(uri: str) -> tuple[list[File], list[tuple[str, str]]]:
    """The object at a key, the objects under it, or those that match it as a glob; and those passed over."""
    from ...infra.storage.s3_inputs import list_input

    bucket, _, key = uri.removeprefix("s3://").partition("/")
    if "@" in bucket or ":" in bucket:
        raise InputError("An s3:// input cannot hold credentials. Set them in the usual AWS variables.")
    prefix = re.split(r"[*?\[]", key)[0]
    entries = {entry["Key"]: entry for entry in list_input(bucket, prefix)}
    pattern = key if prefix != key else glob.escape(key)
    under = f"{pattern.rstrip('/')}/*" if key else "*"
    keys = [
        name
        for name in sorted(entries, key=lambda name: name.split("/"))
        if (fnmatchcase(name, pattern) or fnmatchcase(name, under)) and not name.endswith("/")
    ]
    written = set(claimed_among(entries))
    reasons = {
        name: HIDDEN if is_hidden(name[prefix.rfind("/") + 1 :]) else OUTPUT if name in written else ""
        for name in keys
    }
    reasons = {key: ""} if key in entries and not key.endswith("/") else reasons
    files = [
        File(f"s3://{bucket}/{name}", entries[name]["Size"], entries[name]["ETag"])
        for name, reason in reasons.items()
        if not reason
    ]
    if not files:
        raise InputError(f"{uri} matches no object. Check the bucket and the key.")
    return files, [(f"s3://{bucket}/{name}", reason) for name, reason in reasons.items() if reason]


def list_urls(url: str) -> list[File]:
    """The file at a URL. If it is a folder or ends in a glob, the files that the folder's index links to."""
    try:
        folder, _, pattern = urlsplit(url).path.rpartition("/")
        many = re.search(r"[*\[]", pattern) or (folder and not pattern)
        names = outlast(web.host(url), partial(_linked_names, _beside(url, ""))) if many else None
    except ValueError:
        raise InputError(f"{redact(url)} is not a valid address, or links to one that is not.") from None
    if names is None:
        return [_describe(url)]
    chosen = [name for name in names if fnmatchcase(unquote(name), pattern or "*") and not is_hidden(name)]
    if not chosen:
        raise InputError(f"{redact(url)} matches no link in its folder's index. Check the address.")
    return [_describe(_beside(url, name)) for name in sorted(chosen, key=_with_numbers)]


def _linked_names(index: str) -> set[str] | None:
    """The files of a folder, from its page of links. None if the answer is not a page."""
    with web.request("GET", index, InputError) as response:
        if "html" not in response.headers.get("Content-Type", ""):
            return None
        page = response.raw.read(LONGEST_INDEX, decode_content=True).decode(errors="replace")
    here, links = urlsplit(index), (urljoin(index, html.unescape(link)) for link in LINK.findall(page))
    paths = (link.path for link in map(urlsplit, links) if link.hostname == here.hostname)
    return {name for path in paths if (name := path.removeprefix(here.path)) and "/" not in name}


def _with_numbers(name: str) -> list[str]:
    """So that part 10 follows part 9."""
    return [each.zfill(20) if each.isdigit() else each for each in re.split(r"(\d+)", name)]


def _beside(url: str, name: str) -> str:
    """The address of a file in the same folder, with the same credentials."""
    address = urlsplit(url)
    return address._replace(path=f"{address.path.rpartition('/')[0]}/{name}").geturl()


def _describe(url: str) -> File:
    def look() -> File:
        with web.request("GET", url, InputError) as response:
            return _described(url, response)

    return outlast(web.host(url), look)


def _described(url: str, response: requests.Response) -> File:
    """A server shows that a file changed by its ETag, date and length."""
    header = response.headers.get
    length = header("Content-Range", "").rpartition("/")[2] or header("Content-Length", "")
    size = int(length) if length.isdigit() else 0
    return File(redact(url), size, fingerprint(redact(url), size, header("ETag"), header("Last-Modified")))


def download(url: str, file: File, store: Store, folder: str) -> File:
    """One of the files of the input `url`, with its pieces in `folder`."""
    url = url if file.name == redact(url) else _beside(url, urlsplit(file.name).path.rpartition("/")[2])
    pieces: list[tuple[str, int]] = []
    while record := store.record(f"{folder}/{len(pieces)}.json"):
        pieces.append((record["file"], record["size"]))

    def received() -> int:
        return sum(size for _, size in pieces)

    def go_on() -> bool:
        """Whether the file has ended. A connection that brought something is no outage."""
        before = received()
        try:
            for data in _pieces(url, file, before):
                with store.create(f"{folder}/{len(pieces)}", ".bin") as draft:
                    draft.path.write_bytes(data)
                store.commit(f"{folder}/{len(pieces)}.json", {"file": draft.name, "size": len(data)})
                pieces.append((draft.name, len(data)))
                advance(received() / file.size if file.size else 0)
        except PassingFault:
            if received() == before:
                raise
            return False
        return True

    with progress(f"Downloading {file.name}", received() / file.size if file.size else 0) as advance:
        while not (0 < file.size <= received() or outlast(web.host(url), go_on)):
            pass
    return dataclasses.replace(file, size=received(), pieces=tuple(pieces))


def _pieces(url: str, file: File, offset: int) -> Iterator[bytearray]:
    """The bytes from `offset` on. What came before a connection dropped is yielded before the error."""
    headers = {"Range": f"bytes={offset}-"} if offset and file.size else {}
    piece = bytearray()
    try:
        with web.request("GET", url, InputError, headers) as response:
            if _described(url, response) != file:
                raise InputError(f"{file.name} changed during its download. Run the command again.")
            skip = 0 if response.status_code == 206 else offset  # a server may ignore Range
            for data in iter(partial(response.raw.read1, 1 << 20, decode_content=False), b""):
                piece += data[skip:]
                skip = max(skip - len(data), 0)
                if len(piece) >= PIECE_BYTES:
                    yield piece
                    piece = bytearray()
    except PassingFault:
        if piece:
            yield piece
        raise
    if piece:
        yield piece
