"""From trained networks to the ONNX graph of one task. An ensemble's graph averages their scores.

torch.fx traces the networks, and each call in the trace becomes a few ONNX operators. To use a new kind of
call in a network, add a case to `_Translator.translate`.
"""

import builtins
import operator
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, fx, nn

from ..inference.onnx_graph import Graph
from ..inference.passages import Inputs
from . import layers
from .network import InputTensors, TaggingNetwork

OPSETS, IR_VERSION = {"": 17, "com.microsoft": 1}, 8
WEIGHT_STEPS = 63  # with a full byte, the sums of pairs of products overflow on processors without VNNI
ARITHMETIC = {operator.add: "Add", operator.sub: "Sub", operator.mul: "Mul"}


@torch.no_grad()
def export(networks: Sequence[TaggingNetwork], task: int, samples: Sequence[Inputs]) -> Graph:
    """Translate the networks to ONNX, with int8 linear layers.

    `samples` fix the scale of each layer's inputs in advance, so that tags never depend on the batch.
    """
    ensemble = _Ensemble(networks, task).cpu().eval()
    trace = _Tracer(autowrap_functions=(layers.gather, layers.padded)).trace(ensemble)
    translator = _Translator(ensemble, trace, _largest_inputs(ensemble, samples))
    scores = translator.run({name: _Value(name) for name in samples[0]})
    used = {name for node in translator.nodes for name in node.input}
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), [None] * array.ndim)
        for name, array in samples[0].items()
        if name in used
    ]
    outputs = [helper.make_tensor_value_info(scores, onnx.TensorProto.FLOAT, [None, None])]
    graph = helper.make_graph(translator.nodes, "tagger", inputs, outputs, translator.constants)
    opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
    return Graph(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString())


class _Ensemble(nn.Module):
    def __init__(self, networks: Sequence[TaggingNetwork], task: int) -> None:
        super().__init__()
        self.networks, self.task = nn.ModuleList(networks), task

    def forward(self, batch: InputTensors) -> Tensor:
        first, *others = (network(self.task, batch)[0] for network in self.networks)
        scores: Tensor = sum(others, first) * (1 / len(self.networks)) if others else first
        return scores


def _largest_inputs(ensemble: _Ensemble, samples: Sequence[Inputs]) -> dict[nn.Module, float]:
    largest: dict[nn.Module, float] = defaultdict(lambda: 1e-6)

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        largest[layer] = max(largest[layer], float(inputs[0].abs().max()))

    linear = (each for each in ensemble.modules() if isinstance(each, layers.Linear))
    hooks = [layer.register_forward_pre_hook(note) for layer in linear]
    for inputs in samples:
        ensemble({name: torch.as_tensor(array) for name, array in inputs.items()})
    for hook in hooks:
        hook.remove()
    return largest


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, layers.Linear) or super().is_leaf_module(module, name)


class _Value(str):
    """The name of a tensor in the ONNX graph."""


class _Translator(fx.Interpreter):
    """Runs a trace. What depends only on weights is computed now, and the rest is written as operators."""

    def __init__(self, module: nn.Module, trace: fx.Graph, largest_inputs: dict[nn.Module, float]) -> None:
        super().__init__(module, graph=trace)
        self.largest_inputs = largest_inputs
        self.nodes, self.constants = list[onnx.NodeProto](), list[onnx.TensorProto]()

    def run_node(self, node: fx.Node) -> Any:
        if node.op == "output" or not any(isinstance(self.env[n], _Value) for n in node.all_input_nodes):
            return super().run_node(node)
        target = self.fetch_attr(str(node.target)) if node.op == "call_module" else node.target
        arguments, keywords = self.fetch_args_kwargs_from_env(node)
        return self.translate(target, *arguments, *keywords.values())

    def translate(self, *call: Any) -> Any:
        """Write the operators for a module, function or method, which is followed by its arguments."""
        match call:
            case layers.Linear() as layer, rows, *windows:
                return self.linear(layer, rows, *windows)
            case nn.LSTM() as lstm, steps:
                return self.lstm(lstm, steps), None
            case layers.gather, rows, indices:
                return self.add("Gather", rows, indices)
            case layers.padded, rows, *fill:
                return self.add("Pad", rows, [0, 0, 1, 0], *fill)
            case function, left, right if function in ARITHMETIC:
                return self.add(ARITHMETIC[function], left, right)
            case operator.getitem, value, index:
                return self.index(value, index if isinstance(index, tuple) else (index,))
            case torch.cat, parts, axis:
                return self.add("Concat", *parts, axis=axis)
            case torch.arange, stop, _:
                return self.add("Range", 0, stop, 1)
            case (nn.functional.hardtanh, value, low, high, _) | ("clamp", value, low, high):
                return self.add("Clip", value, low, high)
            case (("relu" | torch.relu), value):
                return self.add("Relu", value)
            case "amax", value, axis:
                return self.add("ReduceMax", value, axes=[axis], keepdims=0)
            case "flatten", value, 1:
                return self.add("Flatten", value, axis=1)
            case "flatten", value, 0, -2:
                return self.add("Flatten", value, axis=-1)
            case builtins.getattr, value, "shape":
                return self.add("Shape", value)
            case builtins.getattr, _, "dtype" | "device" as name:
                return getattr(torch.zeros(0), name)  # float32, on the CPU
        raise NotImplementedError(f"There is no translation to ONNX of the call {call}.")

    def add(self, kind: str, *inputs: Any, **attributes: Any) -> _Value:
        """Append an operator. Tensors, numbers and lists among its inputs become constants."""
        names = [each if isinstance(each, _Value) else self.constant(each) for each in inputs]
        output = _Value(f"{kind}{len(self.nodes)}")
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(torch.as_tensor(value).detach().numpy(), name))
        return name

    def index(self, value: _Value, index: tuple[int | slice | None, ...]) -> _Value:
        axis = 0
        for each in index:
            if isinstance(each, int):
                value = self.add("Gather", value, each, axis=axis)
                continue
            if each is None:
                value = self.add("Unsqueeze", value, [axis])
            elif each != slice(None):
                bounds = [each.start or 0], [2**62 if each.stop is None else each.stop]
                value = self.add("Slice", value, *bounds, [axis], [each.step or 1])
            axis += 1
        return value

    def linear(self, layer: layers.Linear, rows: _Value, windows: _Value | None = None) -> _Value:
        scale, zero = self.largest_inputs[layer] / 127, torch.tensor(128).byte()
        rows = self.add("QuantizeLinear", rows, scale, zero)
        if windows:  # after quantising, so that a quarter of the bytes are copied
            rows = self.add("Flatten", self.add("Gather", rows, windows), axis=1)
        scales = layer.weight.abs().amax(1).clamp(min=1e-12) / WEIGHT_STEPS
        weights, zeros = (layer.weight.T / scales).round().char(), torch.zeros_like(scales).char()
        operands = rows, weights, scale, scales, zero, zeros, layer.bias
        return self.add("MatMulIntegerToFloat", *operands, domain="com.microsoft")

    def lstm(self, lstm: nn.LSTM, steps: _Value) -> _Value:
        # Torch orders the gates input, forget, cell, output. ONNX has input, output, forget, cell.
        inputs, hidden, *biases = (
            each.unflatten(0, (4, -1))[[0, 3, 1, 2]].flatten(0, 1)[None] for each in lstm.parameters()
        )
        states = self.add("LSTM", steps, inputs, hidden, torch.cat(biases, 1), hidden_size=lstm.hidden_size)
        return self.add("Squeeze", states, [1])
