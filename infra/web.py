"""HTTP requests, for downloads and the webhook: who we say we are, and which failures are waited out."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from .errors import WordbreedError
from .messages import redact, say
from .outages import PASSING_STATUSES, PassingFault

CONTACT = "WORDBREED_CONTACT"
SECONDS_OF_SILENCE = 60
WIKIMEDIA = re.compile(r"(^|\.)(wikimedia|wikipedia)\.org$")
PASSING_ERRORS = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError)


def host(url: str) -> str:
    return urlsplit(url).hostname or "The server"


def user_agent(server: str) -> str:
    """In the form of Wikimedia's policy: the client, a way to reach whoever runs it, and the library."""
    contact = " ".join(re.sub(r"[^!-'*-~]", " ", os.environ.get(CONTACT, "")).split())
    if not contact and WIKIMEDIA.search(server):
        _ask_for_contact()
    release = "0"
    with suppress(PackageNotFoundError):
        release = version("wordbreed")
    return f"Wordbreed-bot/{release} {contact and f'({contact}) '}{requests.utils.default_user_agent()}"


@cache
def _ask_for_contact() -> None:
    message = f"Wikimedia may block a download that names no contact. Set {CONTACT} to your email or URL."
    say(message, event="contact", level="warning")


@contextmanager
def request(
    method: str,
    url: str,
    refusal: type[WordbreedError],
    headers: Mapping[str, str] | None = None,
    json: Any = None,
) -> Iterator[requests.Response]:
    """A successful answer, still to be read. A failure, then too, is a `PassingFault` or a `refusal`."""
    # Ranges must count the stored bytes.
    sent = {"User-Agent": user_agent(host(url)), "Accept-Encoding": "identity", **(headers or {})}
    try:
        with requests.request(
            method,
            url,
            headers=sent,
            json=json,
            stream=True,
            timeout=SECONDS_OF_SILENCE,
            allow_redirects=method == "GET",  # a POST would be repeated as a GET, and seem to succeed
        ) as response:
            if response.status_code >= 300:
                raise requests.HTTPError(response=response)
            yield response
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        answer = getattr(error, "response", None)
        # The error's own text may quote a signed query.
        cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code} {answer.reason}"
        if answer is not None and answer.status_code in PASSING_STATUSES:
            raise PassingFault(cause, _retry_after(answer.headers.get("Retry-After", "0"))) from None
        if isinstance(error, PASSING_ERRORS) and "CERTIFICATE_VERIFY_FAILED" not in str(error):
            raise PassingFault(cause) from None
        # A webhook's path is its secret.
        what = f"{redact(url)} cannot be downloaded" if method == "GET" else f"{host(url)} refused it"
        raise refusal(f"{what} ({cause}). Check the address.") from None


def _retry_after(header: str) -> float:
    """It is a number of seconds, or a date."""
    try:
        return urllib3.Retry().parse_retry_after(header)
    except urllib3.exceptions.InvalidHeader:
        return 0.0
