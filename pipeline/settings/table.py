"""The table of settings, read from their dataclasses: the docs and `wordbreed settings` both show it."""

import ast
import inspect
import json
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import pairwise

from .schema import Settings


def settings_table(defaults: object = None) -> str:
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *_rows(defaults or Settings(), "")])


def _rows(section: object, prefix: str) -> Iterator[str]:
    [definition] = ast.parse(inspect.getsource(type(section))).body
    assert isinstance(definition, ast.ClassDef)
    for statement, following in pairwise([*definition.body, None]):
        if not (isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)):
            continue
        name = statement.target.id
        value = getattr(section, name)
        if is_dataclass(value):
            yield from _rows(value, f"{name}.")
        elif isinstance(following, ast.Expr):
            default = "none" if value is None else f"`{json.dumps(value)}`"
            yield f"| `{prefix}{name}` | {default} | {ast.literal_eval(following.value)} |"
