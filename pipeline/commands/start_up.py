"""Savings that suit a command's own process, and so are not made in a program that imports Wordbreed."""

import atexit
import gc
import sys


def collect_less_garbage() -> None:
    """Imports make hundreds of thousands of objects that last, and the exit frees them all anyway."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def load_arrow_without_pandas() -> None:
    """Arrow looks for pandas once, when it makes its first array. MLflow installs it, and it loads slowly."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
