"""Telling the address in `WORDBREED_WEBHOOK` how a job or a rollback ended.

The address is a secret, so it is not a setting: it reaches no record and no message.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ...infra import activity, outages
from ...infra.errors import WordbreedError
from ...infra.messages import redact, say
from ...infra.records import Record
from ..run_folder.manifest import ending_of
from ..run_folder.status import describe_outcome

VARIABLE = "WORDBREED_WEBHOOK"
SECONDS_OF_PATIENCE = 30


@contextmanager
def telling_of_failure(run: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        state, message, exit_code = ending_of(error)
        ending = {"outcome": state, "stage": activity.current.stage, "message": message, "release": None}
        tell({"run": run, **ending}, exit_code)
        raise


def tell(status: Record, exit_code: int = 0) -> None:
    """Post the outcome that a run's status has. A failure to do so is only a warning."""
    if not (url := os.environ.get(VARIABLE)):
        return
    from ...infra import web

    fields = {key: status[key] for key in ("run", "outcome", "stage", "message", "release")}
    # Chat services show `text`, and ignore the rest.
    body = {"text": redact(f"Wordbreed, {status['run']}: {describe_outcome(status)}"), "exit_code": exit_code}

    def post() -> None:
        with web.request("POST", url, WordbreedError, json=body | fields):
            pass

    try:
        with outages.patience(SECONDS_OF_PATIENCE):
            outages.outlast("The webhook", post)
    except (WordbreedError, ValueError) as error:
        cause = error if isinstance(error, WordbreedError) else f"{VARIABLE} is not a URL."
        say(f"The webhook was not told of the outcome. {cause}", event="webhook", level="warning")
