import json
import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = {
    *("_mark_centres", "_fill_windows", "_fill_negatives"),
    *("forward", "rank", "backward", "update_rows", "update_dense"),
}
LEAST_SHARED_MEMORY = 99 * 1024  # that a program may use, on any GPU from Ampere on


def test_the_kernels_compile_for_ampere_and_hopper():
    # In another process, since this one may have turned Triton into its interpreter.
    cases = [
        f"{capability} {step}"
        for capability in (80, 90)
        for step in ("11 50 100 32 16 adaptive", "3 7 300 1 1 sgd")
    ]
    command = [sys.executable, Path(__file__).with_name("compile_for.py"), *cases]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        pytest.fail(result.stderr)
    compiled = [json.loads(line) for line in result.stdout.splitlines()]
    for capability in (80, 90):
        kernels = [kernel for kernel in compiled if f".target sm_{capability}" in kernel["ptx"]]
        assert {kernel["name"] for kernel in kernels} == KERNELS
    for kernel in compiled:
        assert kernel["bytes"] > 0 and kernel["shared"] <= LEAST_SHARED_MEMORY
        if kernel["name"] in ("forward", "backward"):
            assert "mma" in kernel["ptx"] and "f32.bf16.bf16" in kernel["ptx"]
