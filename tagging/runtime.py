"""ONNX Runtime, which gives a trained network's scores without torch."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Graph:
    def __init__(self, serialised: bytes) -> None:
        self.serialised = serialised

    @cached_property
    def _session(self) -> Any:
        # Unless this is set before it loads, ONNX Runtime stores a device id and reports to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # each session would keep its peak
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.serialised, options, ["CPUExecutionProvider"])

    @cached_property
    def _names(self) -> list[str]:
        return [each.name for each in self._session.get_inputs()]

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._names})[0]
        return scores
