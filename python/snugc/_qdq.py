"""Has ONNX Runtime's quantiser write the QDQ form of a model."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnxruntime.quantization import QDQQuantizer, QuantType
from onnxruntime.quantization.calibrate import CalibrationMethod, TensorData, TensorsData
from onnxruntime.quantization.quant_utils import add_infer_metadata

from snugc._calibration import Ranges
from snugc._float_model import ONNX_DOMAINS, copy_of, declared, unused_name
from snugc._layers import BINARY, Graph, Layer

# With a zero point, a product of int16 has no integer kernel.
INT16 = {"quant_type": QuantType.QInt16, "symmetric": True}
MOST_BIAS_STEPS = 2**30


class Quantizer:
    """For one use. It works on a copy of the model."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = copy_of(model)
        add_infer_metadata(self.model)
        self.graph = Graph(self.model.graph)
        self.nodes = {node.name: node for node in self.model.graph.node}
        self.names = {*self.nodes, *self.graph.constants, *self.graph.shapes}
        self.ranges: Ranges = {}
        self.overrides: dict[str, list[dict[str, Any]]] = {}
        self.with_constants: list[str] = []  # the nodes whose constants are quantised

    def round(self, name: str, ends: tuple[float, float], is_wide: bool = False) -> None:
        self.ranges[name] = ends
        if is_wide:
            self.overrides[name] = [dict(INT16)]

    def copy_for(self, name: str, readers: Sequence[Layer]) -> str:
        """Gives those layers a tensor of their own, which can then have another type."""
        copy = unused_name(f"{name}_converted", self.names)
        self.model.graph.node.append(onnx.helper.make_node("Identity", [name], [copy], copy))
        self.model.graph.value_info.append(declared(copy))
        for node in (self.nodes[member.name] for layer in readers for member in layer.nodes):
            node.input[:] = [copy if operand == name else operand for operand in node.input]
        return copy

    def round_constants(self, layer: Layer, is_wide: bool) -> None:
        node = self.nodes[layer.name]
        if self.graph.has_weights(node):
            if channel_axis(node, self.graph.constants) is None:
                self.overrides[node.input[1]] = [{"symmetric": True}]
        elif layer.type in {*BINARY, "Concat"} and not self.graph.is_curve(node):
            for constant in self.graph.float_constants(node):  # a layer of the other width may share it
                own = self.model.graph.initializer.add()
                own.CopyFrom(constant)
                own.name = unused_name(constant.name, self.names)
                node.input[list(node.input).index(constant.name)] = own.name
                if is_wide:
                    self.overrides[own.name] = [dict(INT16)]
        else:
            return
        self.with_constants.append(node.name)

    def leave_room_for_sums(self, layer: Layer, input_ends: tuple[float, float]) -> None:
        """A channel whose weights are all but 0 has so fine a scale that its bias would fill 32 bits."""
        node = self.nodes[layer.name]
        axis = channel_axis(node, self.graph.constants) if self.graph.has_weights(node) else None
        input_scale = (input_ends[1] - input_ends[0]) / 255
        if axis is None or not any(node.input[2:]) or input_scale == 0:
            return
        weights, bias = (
            np.abs(onnx.numpy_helper.to_array(self.graph.constants[name])) for name in node.input[1:]
        )
        largest = np.moveaxis(weights, axis, 0).reshape(len(bias), -1).max(axis=1)
        needed = bias * np.float32(127 / (input_scale * MOST_BIAS_STEPS))
        if (needed > largest).any():
            ends = np.maximum(largest, needed)
            self.overrides[node.input[1]] = [{"axis": axis, "rmin": -end, "rmax": end} for end in ends]

    def result(self) -> onnx.ModelProto:
        types = sorted({self.nodes[name].op_type for name in self.with_constants})
        opset = max(entry.version for entry in self.model.opset_import if entry.domain in ONNX_DOMAINS)
        has_int16 = any("quant_type" in override for override, *_ in self.overrides.values())
        ranges = {
            name: TensorData(lowest=np.float32(least), highest=np.float32(most))
            for name, (least, most) in self.ranges.items()
        }
        quantizer = QDQQuantizer(
            self.model,
            per_channel=True,
            reduce_range=False,
            weight_qType=QuantType.QInt8,
            activation_qType=QuantType.QInt8,
            tensors_range=TensorsData(CalibrationMethod.MinMax, ranges),
            nodes_to_quantize=self.with_constants,
            nodes_to_exclude=[],
            op_types_to_quantize=types,
            extra_options={
                "OpTypesToExcludeOutputQuantization": types,
                "TensorQuantOverrides": self.overrides,
                "UseQDQContribOps": has_int16 and opset < 21,
            },
        )
        for name in self.ranges:
            quantizer.quantize_activation_tensor(name)
        quantizer.quantize_model()
        quantizer.model.topological_sort()
        model: onnx.ModelProto = quantizer.model.model
        return model


def channel_axis(node: onnx.NodeProto, constants: Mapping[str, onnx.TensorProto]) -> int | None:
    """Of a layer's weights. None where ONNX Runtime cannot give each channel a scale."""
    sizes = constants[node.input[1]].dims
    attributes = {attribute.name: attribute.i for attribute in node.attribute}
    if node.op_type == "Gemm":
        axis = 0 if attributes.get("transB") else 1
        return (
            axis if not any(node.input[2:]) or list(constants[node.input[2]].dims) == [sizes[axis]] else None
        )
    if node.op_type == "ConvTranspose":
        return 1 if attributes.get("group", 1) == 1 else None
    if node.op_type == "MatMul":
        return 1 if len(sizes) == 2 else None
    return 0


def quantized(
    model: onnx.ModelProto,
    layers: Sequence[Layer],
    narrow: Ranges,
    wide: Ranges,
    wide_layers: Collection[str],
) -> onnx.ModelProto:
    """A layer reads and writes one width, so a tensor is converted for those readers that have the other."""
    quantizer = Quantizer(model)
    made_wide = {name: layer.name in wide_layers for layer in layers for name in layer.outputs}
    readers: dict[tuple[str, bool], list[Layer]] = defaultdict(list)
    for layer in layers:
        quantizer.round_constants(layer, layer.name in wide_layers)
        if layer.name not in wide_layers:  # the others may sum in 64 bits
            quantizer.leave_room_for_sums(layer, narrow[layer.inputs[0]])
        for name in layer.inputs:
            readers[name, layer.name in wide_layers].append(layer)
    for name in dict.fromkeys(name for layer in layers for name in (*layer.inputs, *layer.outputs)):
        is_wide = made_wide.get(name, bool(readers[name, True]))
        quantizer.round(name, (wide if is_wide else narrow)[name], is_wide)
        if others := readers[name, not is_wide]:
            quantizer.round(
                quantizer.copy_for(name, others), (narrow if is_wide else wide)[name], not is_wide
            )
    return quantizer.result()


def with_one_rounding(model: onnx.ModelProto, ranges: Ranges) -> onnx.ModelProto:
    """All else stays float, the weights too."""
    quantizer = Quantizer(model)
    for name, ends in ranges.items():
        quantizer.round(name, ends)
    return quantizer.result()


def rounded_names(model: onnx.ModelProto, names: Sequence[str]) -> list[str]:
    """What the QDQ model calls each of those tensors once it is rounded. An output keeps its name."""
    steps = {
        node.input[0]: node.output[0]
        for node in model.graph.node
        if node.op_type in ("QuantizeLinear", "DequantizeLinear")
    }
    outputs = {port.name for port in model.graph.output}
    return [steps[steps[name]] if name in steps and name not in outputs else name for name in names]
