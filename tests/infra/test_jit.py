import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from wordbreed.infra.jit import OPTIONS


def test_a_loop_that_allocates_is_refused():
    assert numba.njit(**OPTIONS)(lambda values: values[0])(np.ones(1)) == 1
    with pytest.raises(numba.NumbaError, match="NRT"):
        numba.njit(**OPTIONS)(lambda: np.empty(1))()


def test_the_target_cpu_is_the_one_that_numba_is_told_of():
    told = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "-avx512f,-avx2"}
    code = "from wordbreed.infra.jit import target_cpu; print(*target_cpu())"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | told, text=True)
    assert printed == "generic ['-avx512f', '-avx2']\n"
