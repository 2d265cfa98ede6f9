"""MLflow's UI, on loopback and inside this process, so that nothing can outlive it."""

import logging
import os
import socket
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import SettingsError
from .tracking import import_mlflow

HOST = "127.0.0.1"
# On a first visit the UI gives a quarter of the page to its assistant, and shows its menu for chat models.
PREFERENCES = """<script>
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
</script>"""


@contextmanager
def serving(uri: str, port: int) -> Iterator[str]:
    """Serve the store at `uri` during the block, and give the UI's address. Port 0 is any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Give another --port, or none."
        ) from error
    os.environ.update(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    import_mlflow()
    # The Flask app alone is the UI and the tracking API, without the gateway and the assistant.
    from mlflow.server import app, constants
    from werkzeug.serving import make_server

    index = Path(app.static_folder or "", "index.html").read_text("utf-8")
    app.view_functions["serve"] = lambda: index.replace("<head>", f"<head>{PREFERENCES}", 1)
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = uri
    warnings.filterwarnings("ignore", module="mlflow")  # its use of deprecated libraries
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with listener:
        server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.shutdown()
