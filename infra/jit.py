"""How every loop is compiled, and the types that the loops over bytes use.

Every use of numba's private interfaces is here, and is why `pyproject.toml` caps its version.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import cgutils as cgutils
from numba.core.registry import cpu_target
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# The loops allocate nothing, so they do without reference counts, and without checks for division by zero.
OPTIONS: Any = {"_nrt": False, "error_model": "numpy", "nogil": True}
_njit: Any = numba.njit
helper = _njit(**OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""For a function that only compiled code calls."""
inlined = _njit(**OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
"""For one that is called for each word, where passing its arrays would cost more than its work."""


def compiled(function: Callable[..., Any]) -> Any:
    """For a function that Python calls. Its machine code is kept on disk."""
    return _njit(function, cache=True, **OPTIONS)


def target_cpu() -> tuple[str, list[str]]:
    """The name and the features of the CPU that the loops are compiled for."""
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return name, features.split(",")


def sources_of(module: str, *patterns: str) -> int:
    """A checksum of the files near a module, for a compiled function to close over.

    numba's cache notices edits to a function's own file alone, but its key covers what it closes over.
    """
    paths = [path for pattern in patterns for path in sorted(Path(module).parent.glob(pattern))]
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))
