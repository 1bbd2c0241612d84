"""Which tensors of a float model to quantise, so that snugc finds its integer kernels between them.

ONNX Runtime would round after every node that it knows. But a convolution, its bias and its activation are
one kernel, as is a curve such as x * sigmoid(x), so a rounding within them only adds noise.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import onnx

from snugc._float_model import ONNX_DOMAINS, copy_of, unused_name

WEIGHTED = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
BINARY = {"Add", "Sub", "Mul", "PRelu", "Max", "Min"}
OTHER_ARITHMETIC = {"GlobalAveragePool", "ReduceMean", "Softmax", "LayerNormalization", "RMSNormalization"}
CLAMPS = {"Relu", "Clip"}
# Their results keep the quantisation of their operands.
MOVES = {
    *(
        "Reshape",
        "Flatten",
        "Squeeze",
        "Unsqueeze",
        "Transpose",
        "Identity",
        "Slice",
        "Split",
        "Gather",
        "Pad",
    ),
    *(
        "Concat",
        "Resize",
        "DepthToSpace",
        "SpaceToDepth",
        "MaxPool",
        "GlobalMaxPool",
        "ReduceMax",
        "AveragePool",
    ),
}
CURVES = {
    *("Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "LeakyRelu", "Elu", "Selu", "Gelu", "Erf", "Softplus"),
    *("Mish", "Abs", "Neg", "Div", *CLAMPS, *BINARY),
}
MOST_JOINED_RATIO = 16  # of two parts' ranges
LEAST_MASK = 1e4  # a constant so large stands for infinity, and would take all of a tensor's steps


@dataclass
class Layer:
    """Nodes that become one integer operator."""

    nodes: list[onnx.NodeProto]
    inputs: list[str]
    outputs: list[str]

    @property
    def name(self) -> str:
        return str(self.nodes[0].name)

    @property
    def type(self) -> str:
        return str(self.nodes[0].op_type)


class Graph:
    """What the search needs to know of a model's tensors."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {tensor.name: tensor for tensor in graph.initializer}
        self.outputs = {port.name for port in graph.output}
        self.shapes = {
            value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
            for value in (*graph.input, *graph.value_info, *graph.output)
            if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT and value.name not in self.constants
        }
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in self.variables(node):
                self.readers[name].append(node)

    def variables(self, node: onnx.NodeProto) -> list[str]:
        return [name for name in dict.fromkeys(node.input) if name in self.shapes]

    def float_constants(self, node: onnx.NodeProto) -> list[onnx.TensorProto]:
        tensors = (self.constants[name] for name in node.input if name in self.constants)
        return [tensor for tensor in tensors if tensor.data_type == onnx.TensorProto.FLOAT]

    def only_reader(self, name: str) -> onnx.NodeProto | None:
        return self.readers[name][0] if len(self.readers[name]) == 1 and name not in self.outputs else None

    def has_weights(self, node: onnx.NodeProto) -> bool:
        is_float = node.op_type in WEIGHTED and node.input[0] in self.shapes and node.output[0] in self.shapes
        return is_float and node.domain in ONNX_DOMAINS and {*node.input[1:]} - {""} <= self.constants.keys()

    def is_mask(self, node: onnx.NodeProto) -> bool:
        return node.op_type not in CLAMPS and any(
            np.abs(onnx.numpy_helper.to_array(tensor)).max(initial=0) >= LEAST_MASK
            for tensor in self.float_constants(node)
        )

    def is_curve(self, node: onnx.NodeProto) -> bool:
        scalars = all(math.prod(tensor.dims) == 1 for tensor in self.float_constants(node))
        return node.op_type in CURVES and scalars and not self.is_mask(node)

    def folds_into(self, node: onnx.NodeProto, weighted: onnx.NodeProto) -> bool:
        """Whether it is a bias or a batch normalisation along the channels of that layer."""
        if len(self.variables(node)) != 1 or node.op_type not in ("Add", "BatchNormalization"):
            return False
        is_dense = weighted.op_type in ("Gemm", "MatMul")
        rank = len(self.shapes[weighted.output[0]])
        if node.op_type == "BatchNormalization":
            return not is_dense or rank == 2
        channels_from_end = 1 if is_dense else rank - 1
        sizes = [size for tensor in self.float_constants(node) for size in reversed(tensor.dims)]
        return all(size == 1 for from_end, size in enumerate(sizes, 1) if from_end != channels_from_end)

    def with_followers(self, first: onnx.NodeProto) -> list[onnx.NodeProto]:
        nodes = [first]
        while follower := self.only_reader(nodes[-1].output[0]):
            if follower.op_type in CLAMPS and len(self.variables(follower)) == 1:
                return [*nodes, follower]
            if not (self.has_weights(first) and self.folds_into(follower, first)) or self.is_mask(follower):
                break
            nodes.append(follower)
        return nodes

    def whole_curve(self, first: onnx.NodeProto) -> list[onnx.NodeProto]:
        """The longest run of elementwise nodes from one tensor, of which only the last is read elsewhere."""
        known, nodes, length = {*self.variables(first), first.output[0]}, [first], 1
        waiting = list(self.readers[first.output[0]])
        while ready := [node for node in waiting if self.is_curve(node) and {*self.variables(node)} <= known]:
            if nodes[-1].output[0] in self.outputs:
                break
            node = ready[0]
            nodes.append(node)
            known.add(node.output[0])
            waiting = [other for other in waiting if other is not node]
            if not waiting:
                length = len(nodes)
            waiting += self.readers[node.output[0]]
        return nodes[:length]


def with_normalisations_as_layers(model: onnx.ModelProto) -> onnx.ModelProto:
    """A batch normalisation that folds into no layer becomes a depthwise convolution, to stay in integers."""
    model = copy_of(model)
    graph = Graph(model.graph)
    folded = {member.name for layer in layers_of(model) for member in layer.nodes}
    names = {*graph.constants, *graph.shapes}
    for node in model.graph.node:
        rank = len(graph.shapes.get(node.output[0], ()))
        is_plain = node.op_type == "BatchNormalization" and len(node.output) == 1 and rank in (3, 4)
        if not is_plain or node.name in folded or len(graph.float_constants(node)) != 4:
            continue
        scale, bias, mean, variance = map(onnx.numpy_helper.to_array, graph.float_constants(node))
        epsilon = next((attribute.f for attribute in node.attribute if attribute.name == "epsilon"), 1e-5)
        factors = scale / np.sqrt(variance + epsilon)
        parts = {"weights": factors.reshape(-1, *[1] * (rank - 1)), "bias": bias - mean * factors}
        constants = [
            onnx.numpy_helper.from_array(values, unused_name(f"{node.name}_{part}", names))
            for part, values in parts.items()
        ]
        model.graph.initializer.extend(constants)
        operands = [node.input[0], *(constant.name for constant in constants)]
        node.CopyFrom(onnx.helper.make_node("Conv", operands, node.output, node.name, group=len(factors)))
    return model


def unlike_joins(layers: list[Layer], ranges: Mapping[str, tuple[float, float]]) -> set[str]:
    """Concatenations, after the last weights, of parts that one scale cannot serve, as boxes and scores."""
    feeding: set[str] = set()
    joins = set()
    for layer in reversed(layers):
        widths = [ranges[name][1] - ranges[name][0] for name in layer.inputs]
        if layer.type in WEIGHTED or feeding.intersection(layer.outputs):
            feeding.update(layer.inputs)
        elif layer.type == "Concat" and max(widths) > MOST_JOINED_RATIO * min(widths):
            joins.add(layer.name)
    return joins


def layers_of(model: onnx.ModelProto, kept_float: Collection[str] = ()) -> list[Layer]:
    """Layers with weights are quantised, and others where their operands are. The rest stays float."""
    graph = Graph(model.graph)
    quantised = {node.input[0] for node in model.graph.node if graph.has_weights(node)}
    layers: list[Layer] = []
    taken = set(kept_float)
    for node in model.graph.node:
        inputs = graph.variables(node)
        is_float = inputs and all(name in graph.shapes for name in node.output)
        if node.name in taken or node.domain not in ONNX_DOMAINS or not is_float:
            continue
        if graph.has_weights(node):
            nodes = graph.with_followers(node)
        elif not quantised.issuperset(inputs):
            continue
        elif len(inputs) == 1 and graph.is_curve(node):
            nodes = graph.whole_curve(node)
        elif node.op_type in BINARY and not graph.is_mask(node):
            nodes = graph.with_followers(node)
        elif node.op_type in MOVES | OTHER_ARITHMETIC or (node.op_type == "MatMul" and len(inputs) == 2):
            nodes = [node]
        else:
            continue
        layers.append(Layer(nodes, inputs, list(nodes[-1].output)))
        taken.update(member.name for member in nodes)
        quantised.update(nodes[-1].output)
    return layers


def activations_of(model: onnx.ModelProto, layers: list[Layer]) -> list[list[str]]:
    """The layers' tensors, in groups that have one quantisation, so that nothing is rescaled as it moves."""
    graph = Graph(model.graph)
    groups = {name: [name] for layer in layers for name in (*layer.inputs, *layer.outputs)}
    for layer in layers:
        is_mean = layer.type == "AveragePool" and math.prod(graph.shapes[layer.outputs[0]][2:]) == 1
        if layer.type not in MOVES or is_mean:
            continue
        sources = layer.inputs
        if layer.type == "Concat":  # a part that is read elsewhere too keeps its finer steps
            sources = [name for name in sources if all(map(graph.only_reader, groups[name]))]
        joined = list(dict.fromkeys(member for name in (*sources, *layer.outputs) for member in groups[name]))
        groups.update(dict.fromkeys(joined, joined))
    return list({id(group): group for group in groups.values()}.values())
