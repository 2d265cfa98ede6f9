"""Inputs on S3, which workers read in ranges, and on the web, which the driver downloads once.

A download is a row of pieces in the run folder, each committed by a record, so it goes on after a
dropped connection or a kill. A URL's credentials stay in the driver's memory.
"""

import dataclasses
import glob
import re
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial

import requests
import urllib3

from ...infra.errors import InputError
from ...infra.messages import progress, redact
from ...infra.records import fingerprint
from ...infra.storage.store import Store, claimed_among
from .detection import HIDDEN, OUTPUT, is_hidden
from .input_file import File

PIECE_BYTES = 64 << 20
ATTEMPTS = 5
FIRST_PAUSE = 1.0
# Wikimedia refuses clients that do not name themselves. Ranges must count the stored bytes.
HEADERS = {"User-Agent": "wordbreed (corpus download)", "Accept-Encoding": "identity"}
NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


def list_objects(uri: str) -> tuple[list[File], list[tuple[str, str]]]:
    """The object at a key, the objects under it, or those that match it as a glob; and those passed over."""
    from ...infra.storage.s3 import list_input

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


def _get(url: str, offset: int) -> requests.Response:
    headers = {**HEADERS, "Range": f"bytes={offset}-"} if offset else HEADERS
    response = requests.get(url, headers=headers, stream=True, timeout=60)
    response.raise_for_status()
    return response


def _described(url: str, response: requests.Response) -> File:
    """A server shows that a file changed by its ETag, date and length."""
    header = response.headers.get
    length = header("Content-Range", "").rpartition("/")[2] or header("Content-Length", "")
    size = int(length) if length.isdigit() else 0
    return File(redact(url), size, fingerprint(redact(url), size, header("ETag"), header("Last-Modified")))


def _unreachable(url: str, error: Exception, remedy: str) -> InputError:
    # The error's own text may quote a signed query.
    answer = getattr(error, "response", None)
    cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code} {answer.reason}"
    return InputError(f"{redact(url)} cannot be downloaded ({cause}). {remedy}")


def describe_url(url: str) -> File:
    try:
        with _get(url, 0) as response:
            return _described(url, response)
    except NETWORK_ERRORS as error:
        raise _unreachable(url, error, "Check the address and the network.") from None


def download(url: str, file: File, store: Store, folder: str) -> File:
    """The same file, with its pieces in `folder`."""
    pieces: list[tuple[str, int]] = []
    while record := store.record(f"{folder}/{len(pieces)}.json"):
        pieces.append((record["file"], record["size"]))

    def received() -> int:
        return sum(size for _, size in pieces)

    failures = 0
    with progress(f"Downloading {file.name}", received() / file.size if file.size else 0) as advance:
        while not 0 < file.size <= received():
            before = received()
            try:
                for data in _pieces(url, file, before):
                    with store.create(f"{folder}/{len(pieces)}", ".bin") as draft:
                        draft.path.write_bytes(data)
                    store.commit(f"{folder}/{len(pieces)}.json", {"file": draft.name, "size": len(data)})
                    pieces.append((draft.name, len(data)))
                    advance(received() / file.size if file.size else 0)
                break
            except NETWORK_ERRORS as error:
                failures = failures + 1 if received() == before else 0
                if failures == ATTEMPTS:
                    remedy = f"Run the same command to go on from byte {received():,}."
                    raise _unreachable(url, error, remedy) from None
                time.sleep(FIRST_PAUSE * (2**failures - 1))
    return dataclasses.replace(file, size=received(), pieces=tuple(pieces))


def _pieces(url: str, file: File, offset: int) -> Iterator[bytearray]:
    """The bytes from `offset` on. What came before a connection dropped is yielded before the error."""
    with _get(url, offset if file.size else 0) as response:
        if _described(url, response) != file:
            raise InputError(f"{file.name} changed during its download. Run the command again.")
        skip = 0 if response.status_code == 206 else offset  # a server may ignore Range
        piece = bytearray()
        try:
            for data in iter(partial(response.raw.read1, 1 << 20, decode_content=False), b""):
                piece += data[skip:]
                skip = max(skip - len(data), 0)
                if len(piece) >= PIECE_BYTES:
                    yield piece
                    piece = bytearray()
        except NETWORK_ERRORS:
            if piece:
                yield piece
            raise
        if piece:
            yield piece
