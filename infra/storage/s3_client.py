"""Requests to S3: one client for the process, and one judgement of which errors are waited out.

Credentials, region and endpoint come from the usual AWS variables and files.
"""

import os
import threading
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import boto3
import urllib3
from boto3.exceptions import Boto3Error
from botocore import UNSIGNED, exceptions
from botocore.config import Config

from ..errors import WordbreedError
from ..outages import PASSING_STATUSES, PassingFault, outlast

S = TypeVar("S")
T = TypeVar("T")
REQUESTS_AT_ONCE = 32
ERRORS = (exceptions.ClientError, exceptions.BotoCoreError, Boto3Error, urllib3.exceptions.HTTPError)
PASSING_CODES = ("RequestTimeout", "SlowDown", "ConditionalRequestConflict", "OperationAborted")
PASSING_ERRORS = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    exceptions.CredentialRetrievalError,
    ConnectionError,
    TimeoutError,
    urllib3.exceptions.HTTPError,
)

_making = threading.Lock()


@cache
def _client(aws_variables: frozenset[tuple[str, str]]) -> Any:
    """Making a client takes longer than a small unit of work, so a process keeps one."""
    config = Config(
        retries={"mode": "standard"},  # so that one failed part does not repeat a whole upload
        connect_timeout=5,  # both within a lease
        read_timeout=20,
        max_pool_connections=REQUESTS_AT_ONCE,
    )
    if os.environ.get("AWS_NO_SIGN_REQUEST", "").lower() in ("1", "true", "yes"):
        config = config.merge(Config(signature_version=UNSIGNED))
    return boto3.Session().client("s3", config=config)


def client() -> Any:
    with _making:
        return _client(frozenset((name, os.environ[name]) for name in os.environ if name.startswith("AWS_")))


class Refused(WordbreedError):
    """S3 answered with an error that waiting will not mend."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


def ask(uri: str, request: Callable[[], T], ignore: Collection[str] = ()) -> T | None:
    """Make a request about `uri`, waiting out an outage. None if S3 answers with a code in `ignore`."""

    def attempt() -> T | None:
        try:
            return request()
        except ERRORS as error:
            # A transfer wraps the error of the request that failed.
            cause = getattr(error, "last_exception", None) or error
            cause = (cause.__context__ or cause) if isinstance(cause, Boto3Error) else cause
            answer = cause.response if isinstance(cause, exceptions.ClientError) else {}
            code = str(answer.get("Error", {}).get("Code", ""))
            if code in ignore:
                return None
            if (
                code in PASSING_CODES
                or answer.get("ResponseMetadata", {}).get("HTTPStatusCode") in PASSING_STATUSES
                or (isinstance(cause, PASSING_ERRORS) and "CERTIFICATE_VERIFY_FAILED" not in str(cause))
            ):
                raise PassingFault(code or type(cause).__name__) from error
            remedy = "Check the bucket, the endpoint, the credentials and their permissions."
            raise Refused(f"Cannot use {uri}: {str(error).rstrip('.')}. {remedy}", code) from error

    return outlast("S3", attempt)


def side_by_side(function: Callable[[S], T], items: Iterable[S]) -> list[T]:
    """`map`, for a function that spends its time waiting for S3."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, items))


def list_objects(bucket: str, prefix: str, delimiter: str = "") -> list[dict[str, Any]]:
    """S3's entry for each object under a prefix. With a delimiter, also one for each folder."""
    entries: list[dict[str, Any]] = []
    query = {"Bucket": bucket, "Prefix": prefix} | ({"Delimiter": delimiter} if delimiter else {})
    while True:
        page: Any = ask(f"s3://{bucket}/{prefix}", lambda: client().list_objects_v2(**query))
        entries += page.get("Contents", []) + page.get("CommonPrefixes", [])
        if not page.get("IsTruncated"):
            return entries
        query["ContinuationToken"] = page["NextContinuationToken"]
