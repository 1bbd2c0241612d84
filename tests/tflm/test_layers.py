"""Layers in the types beyond int8, against TensorFlow Lite Micro. Integers are exact, and floats nearly so.

TFLM runs neither hybrid nor float16 weights, so it gets the same model with their values as float32.
"""

from dataclasses import dataclass
from functools import partial
from math import prod, sqrt

import numpy as np
import pytest
from random_models import SAME, VALID, activation, window
from test_against_tflm import SEEDS, assert_snugc_gives, run_tflm
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema
from tflite_model import Model


@dataclass
class Types:
    values: str
    weights: str
    bias: str

    @property
    def is_float(self):
        return self.values == "float32"


TYPES = {
    "float32": Types("float32", "float32", "float32"),
    "float16": Types("float32", "float16", "float32"),
    "hybrid": Types("float32", "int8", "float32"),
    "16x8_int32": Types("int16", "int8", "int32"),
    "16x8_int64": Types("int16", "int8", "int64"),
    "int8": Types("int8", "int8", "int32"),
    "int4": Types("int8", "int4", "int32"),
}


def quantization(m, types, size=1):
    """Real values reach about 4 times `size`."""
    if types.is_float:
        return {}
    return {"scale": m.near(size * 4 / np.iinfo(types.values).max)}


def values(m, types, shape, size=1):
    return m.tensor(shape, types.values, **quantization(m, types, size))


def given(m, types, shape):
    return m.input(shape, types.values, **quantization(m, types))


def image(m, types, channels=None):
    return given(m, types, (m.pick(1, 1, 2), m.between(1, 12), m.between(1, 9), channels or m.between(1, 19)))


def int4_tensor(m, data, **quantization):
    halves = np.pad(data.ravel(), (0, data.size % 2)) & 15
    tensor = m.tensor(
        data.shape, "int8", data=(halves[::2] | halves[1::2] << 4).astype("int8"), **quantization
    )
    m.graph.tensors[tensor.index].type = schema.TensorType.INT4
    return tensor


def weights_and_bias(m, types, x, shape, axis=0, per_channel=True):
    """Scaled to keep the real outputs near 1. The bias is often left out."""
    channels, limit = shape[axis], 8 if types.weights == "int4" else 128
    count = channels if per_channel and m.coin() else 1
    scale = np.float32([m.near(1.5 / limit / sqrt(prod(shape) / channels)) for _ in range(count)])
    if count == 1 and len(shape) == 2:
        # Builds of TFLM differ in how they round its product with the input's; see docs/arithmetic.md.
        scale = 2 ** np.round(np.log2(scale))
    data = m.rng.integers(-limit, limit, shape)
    real = data * np.moveaxis(scale.reshape(-1, *[1] * (len(shape) - 1)), 0, axis)
    if types.weights == "float16":
        real = real.astype("float16")
    if types.weights == "float32" or (types.is_float and m.is_for_tflm):
        weights = m.tensor(shape, "float32", data=real)
    elif types.weights == "float16":
        weights = m.apply("DEQUANTIZE", [m.tensor(shape, "float16", data=real)], m.tensor(shape, "float32"))
    elif types.weights == "int4":
        weights = int4_tensor(m, data, scale=scale, zero_point=0, axis=axis)
    else:
        weights = m.tensor(shape, scale=scale, zero_point=0, data=data, axis=axis)
    if m.between(0, 3) == 0:
        return [weights]
    bias = m.rng.uniform(-1, 1, channels)
    if types.is_float:
        return [weights, m.tensor((channels,), "float32", data=bias)]
    scale = scale * np.float32(x.scale)
    return [weights, m.tensor((channels,), types.bias, scale=scale, data=bias / scale)]


def sum_type(types):
    return getattr(schema.TensorType, types.bias.upper())


def conv(m, types):
    groups = m.pick(1, 1, 2)
    x = image(m, types, groups * m.between(1, 9))
    size, pixels, options = window(m, x, dilated=True)
    y = values(m, types, (x.shape[0], *pixels, groups * m.between(1, 18)))
    parameters = weights_and_bias(m, types, x, (y.shape[3], *size, x.shape[3] // groups))
    return m.apply("CONV_2D", [x, *parameters], y, "Conv2D", quantizedBiasType=sum_type(types), **options)


def depthwise_conv(m, types):
    x, copies = image(m, types), m.pick(1, 1, 2, 3)
    size, pixels, options = window(m, x, dilated=True)
    y = values(m, types, (x.shape[0], *pixels, x.shape[3] * copies))
    parameters = weights_and_bias(m, types, x, (1, *size, y.shape[3]), axis=3)
    return m.apply(
        "DEPTHWISE_CONV_2D", [x, *parameters], y, "DepthwiseConv2D", depthMultiplier=copies, **options
    )


def transposed_conv(m, types):
    x, padding = image(m, types), m.pick(SAME, VALID)
    size, stride = [m.between(1, 5), m.between(1, 4)], [m.between(1, 3), m.between(1, 3)]
    pixels = [
        (extent - 1) * step + (taps if padding == VALID else step)
        for extent, taps, step in zip(x.shape[1:3], size, stride, strict=True)
    ]
    y = values(m, types, (x.shape[0], *pixels, m.between(1, 9)))
    weights, *bias = weights_and_bias(m, types, x, (y.shape[3], *size, x.shape[3]))
    shape = m.integers(y.shape) if m.coin() else m.input((4,), "int32")
    options = {"padding": padding, "strideH": stride[0], "strideW": stride[1]}
    return m.apply("TRANSPOSE_CONV", [shape, weights, x, *bias], y, "TransposeConv", **options)


def dense(m, types, computes_weights=False):
    x = given(m, types, m.shape(2, 4))
    depth = prod(x.shape[m.between(1, len(x.shape) - 1) :])
    y = values(m, types, (prod(x.shape) // depth, m.between(1, 40)), sqrt(depth) if computes_weights else 1)
    per_channel = types.weights != "int4" and not computes_weights
    weights, *bias = weights_and_bias(m, types, x, (y.shape[1], depth), per_channel=per_channel)
    if computes_weights:
        zero_point = {"zero_point": 0} if types.values == "int16" else {}
        weights = m.input(
            weights.shape, types.weights, **({} if types.is_float else {"scale": 1 / 128} | zero_point)
        )
        for tensor in bias if not types.is_float else []:
            m.graph.tensors[tensor.index].quantization.scale = [x.scale / 128]
    options = {"fusedActivationFunction": activation(m), "quantizedBiasType": sum_type(types)}
    return m.apply("FULLY_CONNECTED", [x, weights, *(bias or [None])], y, "FullyConnected", **options)


def matmul(m, types):
    batches = [m.between(1, 3) for _ in range(m.between(0, 2))]
    height, depth, width = m.between(1, 9), m.between(1, 20), m.between(1, 19)
    swaps = m.coin(), m.coin()
    shapes = [
        (
            *(m.pick(1, extent) for extent in batches[m.between(0, len(batches)) :]),
            *matrix[:: -1 if swap else 1],
        )
        for matrix, swap in zip([(height, depth), (depth, width)], swaps, strict=True)
    ]
    first = given(m, types, shapes[0])
    second = m.pick(m.input, m.constant)(shapes[1], types.values, **quantization(m, types))
    shape = (*np.broadcast_shapes(shapes[0][:-2], shapes[1][:-2]), height, width)
    y = values(m, types, shape, 3 * sqrt(depth))
    return m.apply("BATCH_MATMUL", [first, second], y, "BatchMatMul", adjX=swaps[0], adjY=swaps[1])


def pool(name, m, types):
    x = image(m, types)
    (height, width), pixels, options = window(m, x, dilated=False)
    if m.between(0, 3) == 0:
        (height, width), pixels = x.shape[1:3], (1, 1)
        options["padding"] = VALID
    y = m.like(x, (x.shape[0], *pixels, x.shape[3]))
    return m.apply(name, [x], y, "Pool2D", filterHeight=height, filterWidth=width, **options)


def resize(name, options, m, types):
    x, size = image(m, types), (m.between(1, 30), m.between(1, 20))
    align, half_pixel = m.pick((False, False), (True, False), (False, True))
    y = m.like(x, (x.shape[0], *size, x.shape[3]))
    return m.apply(name, [x, m.integers(size)], y, options, alignCorners=align, halfPixelCenters=half_pixel)


# Each with the types that TFLM has for it.
LAYERS = {
    "conv": (conv, "float32 float16 hybrid 16x8_int32 16x8_int64 int4"),
    "depthwise_conv": (depthwise_conv, "float32 hybrid 16x8_int64 int4"),
    "transposed_conv": (transposed_conv, "float32 hybrid 16x8_int64"),
    "dense": (dense, "float32 float16 hybrid 16x8_int32 16x8_int64 int4"),
    "dense_of_two_inputs": (partial(dense, computes_weights=True), "float32 int8 16x8_int64"),
    "matmul": (matmul, "float32 int8 16x8_int64"),
    "average_pool": (partial(pool, "AVERAGE_POOL_2D"), "float32 16x8_int64"),
    "max_pool": (partial(pool, "MAX_POOL_2D"), "float32 16x8_int64"),
    "l2_pool": (partial(pool, "L2_POOL_2D"), "float32"),
    "resize_nearest": (
        partial(resize, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
        "float32 16x8_int64",
    ),
    "resize_bilinear": (partial(resize, "RESIZE_BILINEAR", "ResizeBilinear"), "float32"),
}
CASES = [(layer, types) for layer, (_, names) in LAYERS.items() for types in names.split()]


def build(layer, types, seed, is_for_tflm):
    model = Model([seed, *layer.encode()])
    model.is_for_tflm = is_for_tflm
    model_bytes = model.to_bytes(LAYERS[layer][0](model, TYPES[types]))
    return model_bytes, [model.values(tensor.shape, tensor.dtype) for tensor in model.inputs]


@pytest.mark.parametrize(("layer", "types"), CASES)
def test_interpreter(layer, types, tmp_path):
    """The differential tests hold the generated code to the interpreter."""
    distinct = []
    for seed in range(SEEDS // 2):
        expected = run_tflm(*build(layer, types, seed, True), 1)
        model_bytes, inputs = build(layer, types, seed, False)
        assert_snugc_gives(
            expected, model_bytes, inputs, "interpreter", tmp_path / f"seed{seed}", tolerance=1e-5
        )
        distinct.append(len(np.unique(expected[0])))
    assert np.median(distinct) > 3, "outputs that are saturated or constant show little"
