"""Writes TFLite models with the schema that ships in tflite-micro, which shares nothing with snugc's."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema


@dataclass
class Tensor:
    index: int
    shape: tuple
    dtype: np.dtype
    scale: float | None
    zero_point: int

    @property
    def quantization(self):
        return {"scale": self.scale, "zero_point": self.zero_point}


class Model:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.inputs = []
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.file = schema.ModelT()
        self.file.version = 3
        self.file.subgraphs, self.file.operatorCodes, self.file.buffers = [self.graph], [], [schema.BufferT()]

    def between(self, least, most):
        """Both limits are included."""
        return int(self.rng.integers(least, most + 1))

    def pick(self, *items):
        return items[self.rng.integers(len(items))]

    def coin(self):
        return self.pick(False, True)

    def near(self, value, factor=1.5):
        """Now and then a power of two, since those make ties in rounding common."""
        result = value * factor ** self.rng.uniform(-1, 1)
        return float(2 ** np.round(np.log2(result)) if self.between(0, 4) == 0 else np.float32(result))

    def shape(self, least_rank=1, most_rank=4):
        rank = self.between(least_rank, most_rank)
        return tuple(self.between(1, (300, 30, 12, 7, 5)[rank - 1]) for _ in range(rank))

    def values(self, shape, dtype):
        if np.dtype(dtype).kind == "f":
            return self.rng.uniform(-5, 5, shape).astype(dtype)
        limits = np.iinfo(dtype)
        return self.rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)

    def tensor(self, shape, dtype="int8", scale=None, zero_point=None, data=None, axis=0):
        """Bytes get a random scale and zero point, unless they are given."""
        dtype = np.dtype(dtype)
        table = schema.TensorT()
        table.name = f"t{len(self.graph.tensors)}"
        table.shape = [int(extent) for extent in shape]
        table.type = getattr(schema.TensorType, dtype.name.upper())
        if dtype.itemsize == 1 and dtype.kind != "b":
            scale = self.near(0.03, 2) if scale is None else scale
            if zero_point is None:
                zero_point = self.pick(-128, 0, *self.rng.integers(-60, 60, 6)) + (
                    128 if dtype == "uint8" else 0
                )
        if scale is not None:
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = np.atleast_1d(np.float32(scale))
            table.quantization.zeroPoint = [int(zero_point or 0)] * np.size(scale)
            table.quantization.quantizedDimension = axis
        if data is not None:
            table.buffer = len(self.file.buffers)
            self.file.buffers.append(schema.BufferT())
            self.file.buffers[-1].data = np.frombuffer(np.asarray(data, dtype).tobytes(), np.uint8)
        self.graph.tensors.append(table)
        return Tensor(len(self.graph.tensors) - 1, tuple(table.shape), dtype, scale, zero_point)

    def like(self, other, shape):
        return self.tensor(shape, other.dtype, **other.quantization)

    def input(self, shape, dtype="int8", **quantization):
        self.inputs.append(self.tensor(shape, dtype, **quantization))
        return self.inputs[-1]

    def constant(self, shape, dtype="int8", **quantization):
        return self.tensor(shape, dtype, data=self.values(shape, dtype), **quantization)

    def integers(self, values):
        return self.tensor(np.shape(values), "int32", data=values)

    def apply(self, name, inputs, outputs, options=None, **fields):
        """Adds an operator, and returns `outputs`: a tensor or a list of them. An input may be None."""
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        operator = schema.OperatorT()
        operator.opcodeIndex = len(self.file.operatorCodes)
        operator.inputs = [-1 if tensor is None else tensor.index for tensor in inputs]
        operator.outputs = [tensor.index for tensor in as_list(outputs)]
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")()
            for field, value in fields.items():
                assert hasattr(operator.builtinOptions, field), field
                setattr(operator.builtinOptions, field, value)
        self.file.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return outputs

    def forget_shapes(self):
        """Stores 1 for each axis of each result and marks it free, as the converter may."""
        for operator in self.graph.operators:
            for index in operator.outputs:
                table = self.graph.tensors[index]
                table.shape, table.shapeSignature = [1] * len(table.shape), [-1] * len(table.shape)

    def to_bytes(self, outputs):
        self.graph.inputs = [tensor.index for tensor in self.inputs]
        self.graph.outputs = [tensor.index for tensor in as_list(outputs)]
        builder = flatbuffers.Builder()
        builder.Finish(self.file.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def as_list(tensors):
    return tensors if isinstance(tensors, list) else [tensors]
