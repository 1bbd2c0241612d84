"""For each operator, a function that draws a model with random shapes, options and quantisation.

Each takes a Model and returns its outputs. They keep to what TensorFlow Lite Micro can run, and gets right.
"""

from functools import partial
from math import prod, sqrt

import numpy as np

SAME, VALID = 0, 1


def activation(m):
    return m.pick(0, 0, 1, 2, 3)


def image(m, channels=None):
    return m.input((m.pick(1, 1, 2), m.between(1, 14), m.between(1, 11), channels or m.between(1, 9)))


def axis_of(m, rank):
    """An axis, and the same one as a model may spell it."""
    axis = m.between(0, rank - 1)
    return axis, m.pick(axis, axis - rank)


def replaced(shape, axis, *extents):
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def window(m, x, dilated):
    """Returns a window's size, the output's rows and columns, and the options that go with them."""
    options, size, output = {"padding": m.pick(SAME, VALID)}, [], []
    for name, extent in zip("HW", x.shape[1:3], strict=True):
        stride, dilation, taps = m.pick(1, 1, 2, 3), m.pick(1, 1, 2, 3) if dilated else 1, m.between(1, 5)
        if options["padding"] == VALID:
            taps = min(taps, (extent - 1) // dilation + 1)
            extent -= (taps - 1) * dilation
        size.append(taps)
        output.append(-(-extent // stride))
        options[f"stride{name}"] = stride
        if dilated:
            options[f"dilation{name}Factor"] = dilation
    return size, output, options | {"fusedActivationFunction": activation(m)}


def weights_and_bias(m, x, shape, axis=0):
    """Scaled to keep the real outputs near 1. A per-channel scale may be 0 or less, as in real models."""
    channels = shape[axis]
    spread = 74 * sqrt(prod(shape) / channels)
    typical = 0.02 / x.scale / spread
    if m.coin() and channels > 1:
        scale = np.float32([m.near(typical, 3) * m.pick(*[1] * 12, -1, -1, 0) for _ in range(channels)])
    else:
        scale = np.float32([m.near(typical)])
    data = m.rng.integers(-127 if min(scale) < 0 else -128, 128, shape)
    weights = m.tensor(shape, scale=scale, zero_point=0, data=data, axis=axis)
    data = m.rng.uniform(-40, 40, channels) * spread
    return [weights, m.tensor((channels,), "int32", scale=scale * np.float32(x.scale), data=data)]


def maybe_without_bias(m, parameters):
    return m.pick(parameters, parameters, parameters[:1])


def conv(m, x=None):
    groups = 1 if x else m.pick(1, 1, 2, 3)
    x = x or image(m, groups * m.between(1, 9))
    size, pixels, options = window(m, x, dilated=True)
    channels = groups * m.between(1, 9)
    parameters = maybe_without_bias(m, weights_and_bias(m, x, (channels, *size, x.shape[3] // groups)))
    return m.apply(
        "CONV_2D", [x, *parameters], m.tensor((x.shape[0], *pixels, channels)), "Conv2D", **options
    )


def depthwise_conv(m, x=None):
    x = x or image(m)
    size, pixels, options = window(m, x, dilated=True)
    options["depthMultiplier"] = m.pick(1, 1, 2, 3)
    channels = x.shape[3] * options["depthMultiplier"]
    parameters = maybe_without_bias(m, weights_and_bias(m, x, (1, *size, channels), axis=3))
    y = m.tensor((x.shape[0], *pixels, channels))
    return m.apply("DEPTHWISE_CONV_2D", [x, *parameters], y, "DepthwiseConv2D", **options)


def transposed_conv(m):
    x, padding = image(m), m.pick(SAME, VALID)
    size, stride = [m.between(1, 5), m.between(1, 4)], [m.between(1, 3), m.between(1, 3)]
    # Any of the sizes that the forward convolution takes to that of x.
    pixels = [
        (extent - 1) * step + (taps if padding == VALID else 1) + m.between(0, step - 1)
        for extent, taps, step in zip(x.shape[1:3], size, stride, strict=True)
    ]
    y = m.tensor((x.shape[0], *pixels, m.between(1, 6)))
    weights, *bias = maybe_without_bias(m, weights_and_bias(m, x, (y.shape[3], *size, x.shape[3])))
    options = {"padding": padding, "strideH": stride[0], "strideW": stride[1]}
    inputs = [m.integers(y.shape), weights, x, *bias]
    return m.apply(
        "TRANSPOSE_CONV", inputs, y, "TransposeConv", fusedActivationFunction=activation(m), **options
    )


def dense(m, x=None):
    x = x or m.input(m.shape(2, 4))
    keep, channels = m.coin(), m.between(1, 40)
    depth = x.shape[-1] if keep else prod(x.shape[m.between(1, len(x.shape) - 1) :])
    y = m.tensor((*x.shape[:-1], channels) if keep else (prod(x.shape) // depth, channels))
    weights, bias = weights_and_bias(m, x, (channels, depth))
    options = {"keepNumDims": keep, "fusedActivationFunction": activation(m)}
    return m.apply("FULLY_CONNECTED", [x, weights, m.pick(bias, bias, None)], y, "FullyConnected", **options)


def pool(name, m, x=None):
    x = x or image(m)
    (height, width), pixels, options = window(m, x, dilated=False)
    y = m.like(x, (x.shape[0], *pixels, x.shape[3]))
    return m.apply(name, [x], y, "Pool2D", filterHeight=height, filterWidth=width, **options)


def binary(name, options, m):
    whole = m.shape()
    shapes = [m.pick(whole, whole, tuple(m.pick(1, extent) for extent in whole)), whole]
    if m.between(0, 2):
        shapes[1] = tuple(m.pick(1, extent) for extent in whole)[m.between(0, len(whole)) :]
    if m.coin():
        shapes.reverse()
    first, second = m.pick((m.input, m.input), (m.input, m.constant), (m.constant, m.input))
    y = m.tensor(np.broadcast_shapes(*shapes), scale=m.near(0.06, 2))
    steps = y.quantization if name in ("MINIMUM", "MAXIMUM") else {}
    operands = [first(shapes[0], **steps), second(shapes[1], **steps)]
    return m.apply(name, operands, y, options, fusedActivationFunction=activation(m))


def unary(name, m, **output):
    x = m.input((2, 700), scale=m.near(0.05, 12))
    y = (
        m.like(x, x.shape)
        if name == "RELU6"
        else m.tensor(x.shape, **({"scale": m.near(x.scale, 3)} | output))
    )
    return m.apply(name, [x], y, "LeakyRelu" if name == "LEAKY_RELU" else None, alpha=m.rng.uniform(-1, 2))


def quantize(m):
    source, target = m.pick(("float32", "int8"), ("int8", "int8"), ("int8", "uint8"), ("uint8", "int8"))
    x = m.input((3, 400), source)
    return m.apply("QUANTIZE", [x], m.tensor(x.shape, target, scale=m.pick(None, x.scale)))


def dequantize(m):
    x = m.input(m.shape(), m.pick("int8", "uint8"))
    return m.apply("DEQUANTIZE", [x], m.tensor(x.shape, "float32"))


def softmax(m, x=None):
    x = x or m.input(m.shape(), scale=m.near(0.05, 30))
    y = m.tensor(x.shape, scale=1 / 256, zero_point=-128)
    return m.apply("SOFTMAX", [x], y, "Softmax", beta=m.pick(1, m.near(1, 4)))


def mean(m, x=None):
    x = x or m.input(m.shape(1, 5))
    axes, spelled = zip(*(axis_of(m, len(x.shape)) for _ in range(m.between(1, 3))), strict=True)
    keep = m.coin()
    shape = np.zeros(x.shape).sum(tuple(set(axes)), keepdims=keep).shape
    y = m.like(x, shape) if m.coin() else m.tensor(shape)
    return m.apply("MEAN", [x, m.integers(spelled)], y, "Reducer", keepDims=keep)


def resize(name, options, m):
    x, size = image(m), (m.between(1, 30), m.between(1, 20))
    align = m.coin()
    half_pixel = m.coin() and not (align and name == "RESIZE_BILINEAR")
    y = m.like(x, (x.shape[0], *size, x.shape[3]))
    return m.apply(name, [x, m.integers(size)], y, options, alignCorners=align, halfPixelCenters=half_pixel)


def any_input(m, least_rank=1, most_rank=4):
    return m.input(m.shape(least_rank, most_rank), m.pick("int8", "int8", "float32"))


def reshapes(m):
    x = any_input(m)
    axis, spelled = axis_of(m, len(x.shape) + 1)
    y = m.apply("EXPAND_DIMS", [x, m.integers(spelled)], m.like(x, (*x.shape[:axis], 1, *x.shape[axis:])))
    y = m.apply("SQUEEZE", [y], m.like(x, x.shape), "Squeeze", squeezeDims=[spelled])
    return m.apply("RESHAPE", [y, m.integers([-1, x.shape[0]])], m.like(x, (prod(x.shape[1:]), x.shape[0])))


def transpose(m):
    x = any_input(m, 1, 5)
    order = m.rng.permutation(len(x.shape))
    return m.apply("TRANSPOSE", [x, m.integers(order)], m.like(x, [x.shape[axis] for axis in order]))


def plain_slice(m):
    x = any_input(m, 1, 5)
    begin = [m.between(0, extent // 2) for extent in x.shape]
    room = [extent - first for extent, first in zip(x.shape, begin, strict=True)]
    size = [m.pick(-1, m.between(1, most)) for most in room]
    shape = [most if count < 0 else count for count, most in zip(size, room, strict=True)]
    return m.apply("SLICE", [x, m.integers(begin), m.integers(size)], m.like(x, shape))


def subscript(m, extent):
    """An index, or a slice that is not empty."""
    if m.between(0, 5) == 0:
        return m.between(-extent, extent - 1)
    while True:
        bounds = [m.pick(None, m.between(-extent - 2, extent + 2)) for _ in range(2)]
        result = slice(*bounds, m.pick(1, 1, 2, 3, -1, -2, 50))
        if range(extent)[result]:
            return result


def subscripted(m, x, subscripts):
    """x[subscripts], as TensorFlow writes it. Entries that a mask overrides hold junk."""
    masks = dict.fromkeys(["beginMask", "endMask", "ellipsisMask", "newAxisMask", "shrinkAxisMask"], 0)
    entries = []
    for position, item in enumerate(subscripts):
        if isinstance(item, slice):
            masks["beginMask"] |= (item.start is None) << position
            masks["endMask"] |= (item.stop is None) << position
            entries.append([m.between(-3, 3) if n is None else n for n in (item.start, item.stop, item.step)])
        elif isinstance(item, int):
            masks["shrinkAxisMask"] |= 1 << position
            entries.append([item, item + 1, 1])
        else:
            masks["newAxisMask" if item is None else "ellipsisMask"] |= 1 << position
            entries.append([0, 0, 1])
    y = m.like(x, np.zeros(x.shape)[tuple(subscripts)].shape)
    return m.apply("STRIDED_SLICE", [x, *map(m.integers, np.transpose(entries))], y, "StridedSlice", **masks)


def strided_slice(m):
    x = any_input(m)
    return subscripted(m, x, [subscript(m, extent) for extent in x.shape])


def split(m):
    shape, count = m.shape(), m.between(1, 3)
    axis, spelled = axis_of(m, len(shape))
    x = m.input(replaced(shape, axis, count * shape[axis]))
    parts = [m.like(x, shape) for _ in range(count)]
    return m.apply("SPLIT", [m.integers(spelled), x], parts, "Split", numSplits=count)


def split_sizes(m):
    shape, sizes = m.shape(), [m.between(1, 5) for _ in range(m.between(1, 4))]
    axis, spelled = axis_of(m, len(shape))
    x = m.input(replaced(shape, axis, sum(sizes)))
    parts = [m.like(x, replaced(shape, axis, size)) for size in sizes]
    if m.coin():
        sizes[m.between(0, len(sizes) - 1)] = -1
    return m.apply(
        "SPLIT_V", [x, m.integers(sizes), m.integers(spelled)], parts, "SplitV", numSplits=len(sizes)
    )


def unpack(m):
    x = any_input(m, 3, 4)
    axis, spelled = axis_of(m, len(x.shape))
    parts = [m.like(x, replaced(x.shape, axis)) for _ in range(x.shape[axis])]
    return m.apply("UNPACK", [x], parts, "Unpack", num=len(parts), axis=spelled)


def pack(m):
    x = any_input(m)
    parts = [
        x,
        *(m.pick(m.input, m.constant)(x.shape, x.dtype, **x.quantization) for _ in range(m.between(0, 3))),
    ]
    axis, spelled = axis_of(m, len(x.shape) + 1)
    y = m.like(x, (*x.shape[:axis], len(parts), *x.shape[axis:]))
    return m.apply("PACK", parts, y, "Pack", valuesCount=len(parts), axis=spelled)


def concatenation(m):
    x = any_input(m, 1, 5)
    axis, spelled = axis_of(m, len(x.shape))
    shapes = [replaced(x.shape, axis, m.between(1, 4)) for _ in range(m.between(0, 3))]
    parts = [x, *(m.pick(m.input, m.constant)(shape, x.dtype, **x.quantization) for shape in shapes)]
    y = m.like(x, replaced(x.shape, axis, sum(part.shape[axis] for part in parts)))
    return m.apply("CONCATENATION", parts, y, "Concatenation", axis=spelled)


def pad(m, x=None):
    widths = None if x is None else [[0, 0], *m.rng.integers(0, 4, (2, 2)), [0, 0]]
    x = x or any_input(m, 1, 5)
    widths = widths or m.rng.integers(0, 3, (len(x.shape), 2))
    y = m.like(x, np.add(x.shape, np.sum(widths, axis=1)))
    if m.between(0, 2):
        return m.apply("PAD", [x, m.integers(widths)], y)
    return m.apply("PADV2", [x, m.integers(widths), m.constant((), x.dtype, **x.quantization)], y)


def network(m):
    """Several layers, and an inner tensor among the outputs."""
    layers = [image(m)]
    for _ in range(m.between(3, 6)):
        layer = m.pick(conv, conv, depthwise_conv, pad, partial(pool, "MAX_POOL_2D"))
        layers.append(layer(m, layers[-1]))
    return [softmax(m, dense(m, layers[-1])), m.pick(*layers[1:])]


MODELS = {
    "add": partial(binary, "ADD", "Add"),
    "average_pool": partial(pool, "AVERAGE_POOL_2D"),
    "concatenation": concatenation,
    "conv": conv,
    "dense": dense,
    "depthwise_conv": depthwise_conv,
    "dequantize": dequantize,
    "hard_swish": partial(unary, "HARD_SWISH"),
    "leaky_relu": partial(unary, "LEAKY_RELU"),
    "logistic": partial(unary, "LOGISTIC", scale=1 / 256, zero_point=-128),
    "max_pool": partial(pool, "MAX_POOL_2D"),
    "maximum": partial(binary, "MAXIMUM", None),
    "mean": mean,
    "minimum": partial(binary, "MINIMUM", None),
    "mul": partial(binary, "MUL", "Mul"),
    "network": network,
    "pack": pack,
    "pad": pad,
    "prelu": partial(binary, "PRELU", None),
    "quantize": quantize,
    "relu": partial(unary, "RELU"),
    "relu6": partial(unary, "RELU6"),
    "reshapes": reshapes,
    "resize_bilinear": partial(resize, "RESIZE_BILINEAR", "ResizeBilinear"),
    "resize_nearest": partial(resize, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
    "slice": plain_slice,
    "softmax": softmax,
    "split": split,
    "split_sizes": split_sizes,
    "strided_slice": strided_slice,
    "sub": partial(binary, "SUB", "Sub"),
    "tanh": partial(unary, "TANH", scale=1 / 128, zero_point=0),
    "transpose": transpose,
    "transposed_conv": transposed_conv,
    "unpack": unpack,
}
