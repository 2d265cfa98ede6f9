"""ONNX Runtime, which gives a trained network's scores without torch."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Graph:
    def __init__(self, source: bytes | Path) -> None:
        """Given a file, it keeps no second copy of the weights."""
        # Unless this is set before it loads, ONNX Runtime stores a device id and reports to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # each session would keep its peak
        options.log_severity_level = 3
        self._source = source
        self._session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        self._names = [each.name for each in self._session.get_inputs()]

    @property
    def serialised(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else self._source.read_bytes()

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._names})[0]
        return scores
