"""Two changes to a float model, after which the rounding of its weights to int8 does less harm."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from snugc._float_model import Tensors, copy_of, declared, results, unused_name
from snugc._layers import CLAMPS, Graph, Layer


def mean_tensors(model: onnx.ModelProto, names: Sequence[str], samples: Sequence[Tensors]) -> Tensors:
    sums: Tensors = {}
    for tensors in results(model, names, samples):
        sums = {name: values.astype(np.float64) + sums.get(name, 0) for name, values in tensors.items()}
    return {name: (total / len(samples)).astype(np.float32) for name, total in sums.items()}


def without_bias(node: onnx.NodeProto, operands: Sequence[str], result: str) -> onnx.NodeProto:
    other = onnx.helper.make_node(node.op_type, operands, [result], result)
    other.attribute.extend(node.attribute)
    return other


class Weights:
    """What the rounding does to each layer. `quantised` is any QDQ form of the model."""

    def __init__(
        self, model: onnx.ModelProto, quantised: onnx.ModelProto, samples: Sequence[Tensors]
    ) -> None:
        self.model, self.graph = model, Graph(model.graph)
        self.nodes = {node.name: node for node in model.graph.node if self.graph.has_weights(node)}
        names = {node.name: node.input[1] for node in quantised.graph.node if node.name in self.nodes}
        values = next(results(quantised, list(names.values()), samples[:1]))
        self.rounded = {node: values[name] for node, name in names.items()}
        means = mean_tensors(model, [node.input[0] for node in self.nodes.values()], samples)
        self.shifts = {
            name: self.mean_shift(node, means[node.input[0]])
            for name, node in self.nodes.items()
            if node.op_type != "MatMul"  # which has no bias
        }

    def constant(self, name: str) -> NDArray[Any]:
        return onnx.numpy_helper.to_array(self.graph.constants[name])

    def error(self, node: onnx.NodeProto) -> NDArray[Any]:
        return np.asarray(self.rounded[node.name] - self.constant(node.input[1]))

    def mean_shift(self, node: onnx.NodeProto, mean_input: NDArray[Any]) -> NDArray[Any]:
        """Of each channel. A layer is linear, so its mean input gives its mean error."""
        ports = [declared("x"), declared("w")]
        graph = onnx.helper.make_graph([without_bias(node, ["x", "w"], "y")], "layer", ports, [])
        layer = onnx.helper.make_model(
            graph, opset_imports=self.model.opset_import, ir_version=self.model.ir_version
        )
        values = next(results(layer, ["y"], [{"x": mean_input, "w": self.error(node)}]))["y"]
        return np.asarray(values.mean(axis=(0, *range(2, values.ndim))))

    def can_split(self, layer: Layer) -> bool:
        return layer.name in self.nodes and all(node.op_type in CLAMPS for node in layer.nodes[1:])


class Edit:
    """A copy of the float model, as it is changed."""

    def __init__(self, weights: Weights) -> None:
        self.weights, self.model = weights, copy_of(weights.model)
        self.nodes = {node.name: node for node in self.model.graph.node}
        self.names = {*self.nodes, *weights.graph.constants, *weights.graph.shapes}

    def new_constant(self, name: str, values: NDArray[Any]) -> str:
        name = unused_name(name, self.names)
        self.model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
        return name

    def correct_biases(self, layers: Collection[str]) -> None:
        """An input's mean is seldom 0, so rounded weights shift each channel. The bias takes that back."""
        for name in (name for name in self.weights.shifts if name in layers):
            node = self.nodes[name]
            bias = self.weights.constant(node.input[2]) if any(node.input[2:]) else np.zeros((), np.float32)
            for beta in (attribute for attribute in node.attribute if attribute.name == "beta"):
                bias, beta.f = bias * np.float32(beta.f), 1
            node.input[2:] = [self.new_constant(f"{name}_bias", bias - self.weights.shifts[name])]

    def round_weights(self, layer: str) -> None:
        self.nodes[layer].input[1] = self.new_constant(f"{layer}_rounded", self.weights.rounded[layer])

    def split(self, layer: Layer) -> list[Layer]:
        """A second layer adds what the rounding takes from the first, as if the weights had 16 bits.

        Returns those two and their sum. The model's nodes are then out of order.
        """
        node = self.nodes[layer.name]
        errors = self.new_constant(f"{node.name}_errors", -self.weights.error(node))
        self.round_weights(node.name)
        coarse, fine, total = (
            unused_name(f"{node.name}_{part}", self.names) for part in ("coarse", "fine", "sum")
        )
        second = without_bias(node, [node.input[0], errors], fine)
        add = onnx.helper.make_node("Add", [coarse, fine], node.output, total)
        node.output[0] = coarse
        self.model.graph.node.extend([second, add])
        self.model.graph.value_info.extend([declared(coarse), declared(fine)])
        return [
            Layer([node], layer.inputs, [coarse]),
            Layer([second], layer.inputs, [fine]),
            Layer([add, *layer.nodes[1:]], [coarse, fine], layer.outputs),
        ]
