"""`wordbreed dashboard` and `wordbreed sync`."""

import html
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from .options import Run

Uri = Annotated[
    str | None,
    typer.Option("--mlflow", metavar="URI", help="This MLflow server or store, instead of the run's own."),
]


def dashboard(
    folder: Run,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 is any free port.")] = 0,
    mlflow: Uri = None,
    browser: Annotated[bool, typer.Option(help="From a terminal, open the page in a browser.")] = True,
) -> None:
    """Open the run in MLflow's UI, and serve its live report, until Ctrl-C."""
    from ..views.dashboard import serve

    def show(urls: list[str]) -> None:
        print(*urls, sep="\n", flush=True)
        url = urls[0]
        if browser and sys.stdout.isatty():
            # Through a private file, since every user of the machine can read a command's arguments.
            page = Path(private, "dashboard.html")
            page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">', "utf-8")
            typer.launch(page.as_uri() if "?token=" in url else url)

    with tempfile.TemporaryDirectory(prefix="wordbreed-") as private:
        serve(folder, show, port, mlflow)


def sync(folder: Run, mlflow: Uri = None) -> None:
    """Bring report.html and MLflow up to date with the run's records."""
    from ..views.dashboard import catch_up

    print("\n".join(catch_up(folder, mlflow)))
