"""numba's settings for loops over bytes, and the types that those loops use."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]

_njit: Any = numba.njit
# These loops allocate nothing, so reference counts on their arrays would only slow each call.
compiled = _njit(cache=True, nogil=True, _nrt=False)
helper = _njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
