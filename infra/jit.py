"""How every loop is compiled, and the types that the loops over bytes use."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# The loops allocate nothing, so they do without reference counts, and without checks for division by zero.
OPTIONS: Any = {"_nrt": False, "error_model": "numpy", "nogil": True}
_njit: Any = numba.njit
helper = _njit(**OPTIONS, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""For a function that only compiled code calls."""


def compiled(function: Callable[..., Any]) -> Any:
    """For a function that Python calls. Its machine code is kept on disk."""
    return _njit(function, cache=True, **OPTIONS)
