"""`wordbreed settings`."""

from typing import Annotated

import typer


def settings(
    tagger: Annotated[bool, typer.Option("--tagger", help="List those of `tagger train` instead.")] = False,
) -> None:
    """List every setting, with its default and its meaning."""
    from ...tagging.settings import preset
    from ..settings.table import settings_table

    print(settings_table(preset() if tagger else None))
