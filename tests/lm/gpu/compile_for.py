"""Compile every kernel as the engine launches it, with no GPU. Prints a JSON line for each.

Each argument is a case: "CAPABILITY WINDOW DIMENSIONS HIDDEN GROUP NEGATIVES OPTIMISER".
"""

import json
import sys
from types import SimpleNamespace

import numpy as np
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime import JITFunction

from wordbreed.lm.gpu.engine import GpuEngine
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import first_weights
from wordbreed.lm.sampling.sampler import Distribution

run = JITFunction.run


def compile_only(function, *values, warmup, **options):
    kernel = run(function, *values, warmup=True, **options)
    facts = {"name": kernel.name, "shared": kernel.metadata.shared, "bytes": len(kernel.asm["cubin"])}
    print(json.dumps({**facts, "ptx": kernel.asm["ptx"]}))


def compile_for(capability, window, dimensions, hidden, group, each, optimiser):
    driver = SimpleNamespace(
        get_current_device=lambda: capability,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    triton.runtime.driver.set_active(driver)
    weights = first_weights(100, ModelSettings(window, dimensions, hidden), 1, np.random.default_rng(0))
    engine = GpuEngine(weights, TrainSettings(optimiser=optimiser), "cpu")
    block = engine.block(np.zeros(50, np.int32), Distribution(*np.zeros((2, 100, 2), np.uint32)), [0])
    block.centres = block.centres.new_zeros(7)  # no kernel runs, so none were found
    engine.train(block.windows(0, 1, group, window), block.negatives(0, 1, 1, each), np.float32([[0] * 4]))


JITFunction.run = compile_only
for case in sys.argv[1:]:
    *numbers, optimiser = case.split()
    compile_for(*map(int, numbers), optimiser)
