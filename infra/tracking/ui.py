"""MLflow's UI, for one user, on loopback and inside this process, so that nothing can outlive it."""

import logging
import os
import secrets
import socket
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SettingsError, WordbreedError
from .client import import_mlflow
from .layout import with_preferences

HOST, REPORT_PAGE = "127.0.0.1", "report"


@contextmanager
def serving(uri: str, port: int, experiment: str, report: Callable[[], str]) -> Iterator[tuple[str, str]]:
    """Serve the store at `uri`, and the page that `report` draws, during the block. Port 0 is any free one.

    Gives the server's address, and the query that lets its user in."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Give another --port, or none."
        ) from error
    with listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        from werkzeug.serving import make_server

        app = _guarded(_mlflow_app(uri, experiment), report, token, port)
        server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{port}/", f"?token={token}"
        finally:
            server.shutdown()


def _mlflow_app(uri: str, experiment: str) -> Any:
    """The Flask app alone is the UI and the tracking API, without the gateway and the assistant."""
    # MLflow checks Host and Origin only if it finds its store's address set as it is imported.
    os.environ.update(
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
        _MLFLOW_SERVER_FILE_STORE=uri,
    )
    import_mlflow()
    from mlflow.server import app

    index = Path(app.static_folder or "", "index.html").read_text("utf-8")
    app.view_functions["serve"] = lambda: with_preferences(index, experiment, REPORT_PAGE)
    warnings.filterwarnings("ignore", module="mlflow")  # its use of deprecated libraries
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # The first GraphQL request imports more of SQLAlchemy's models. A query in another thread at that moment
    # breaks every later one, so that request is made before there are threads.
    app.test_client().post("/graphql", json={"query": "{ __typename }"})
    return app


def _guarded(app: Any, report: Callable[[], str], token: str, port: int) -> Any:
    """Let in only requests with the token: in the address, in the cookie that it sets, or as a bearer."""
    from werkzeug.utils import redirect
    from werkzeug.wrappers import Request, Response

    cookie = f"wordbreed-{port}"  # a browser shares a host's cookies between its ports

    @Request.application
    def guard(request: Request) -> Any:
        bearer = request.authorization.token if request.authorization else None
        given = request.args.get("token") or bearer or request.cookies.get(cookie) or ""
        # MLflow trusts a page on any port of this machine, where another user can serve one.
        same_origin = request.origin in (None, f"http://{request.host}")
        if not (same_origin and secrets.compare_digest(given.encode(), token.encode())):
            return Response("Open the address that `wordbreed dashboard` printed.\n", 403)
        if request.path[1:] in ("", REPORT_PAGE) and "token" in request.args:
            response = redirect(request.path)  # the browser keeps the part after #
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        try:
            return Response(report(), mimetype="text/html") if request.path[1:] == REPORT_PAGE else app
        except WordbreedError as error:
            return Response(f"{error}\n", 503, {"Refresh": "10"})

    return guard
