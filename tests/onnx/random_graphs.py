"""Seeded graphs over the importer's operators, with random attributes. ONNX Runtime vets each node."""

import numpy as np
from onnx_model import Model, declare, reference
from onnxruntime.capi import onnxruntime_pybind11_state as ort

F = np.float32
MOST_ELEMENTS = 3000
REJECTIONS = ort.Fail, ort.InvalidArgument, ort.InvalidGraph, ort.NotImplemented, ort.RuntimeException


class Drawn(Model):
    def between(self, least, most):
        return int(self.random.integers(least, most + 1))

    def several(self, least, most, count):
        return self.random.integers(least, most + 1, count).tolist()

    def pick(self, *items):
        return items[self.random.integers(len(items))]

    def flag(self):
        return self.between(0, 1)

    def axis(self, shape):
        return self.between(-len(shape), len(shape) - 1)

    def axes(self, shape):
        chosen = self.random.permutation(len(shape))[: self.between(1, len(shape))]
        return [int(axis) - len(shape) * self.flag() for axis in chosen]

    def eighths(self, *shape):
        """Coarse, so that ties are common and sums are exact."""
        return (self.random.integers(-16, 17, shape) / 8).astype(F)

    def operand(self, *shape):
        return self.feed(self.eighths(*shape)) if self.flag() else self.eighths(*shape)

    def partner(self, shape):
        return self.operand(*[self.pick(n, n, 1) for n in shape[self.between(0, len(shape)) :]])

    def apply(self, operators, *operands, **attributes):
        return getattr(self, self.pick(*operators.split()))(*operands, **attributes)

    def window(self, shape):
        rank = len(shape) - 2
        if rank > 2:
            raise ValueError("snugc has no 3-D windows")
        sizes = self.several(1, 4, rank)
        window = {"kernel_shape": sizes, "strides": self.several(1, 3, rank)}
        if self.between(0, 3) == 0:
            # ONNX Runtime shifts a window that needs less than no padding.
            window["strides"] = np.minimum(window["strides"], sizes).tolist()
            return window | {"auto_pad": self.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
        pads = [self.between(0, size - 1) for size in sizes * 2]
        return window | {"pads": pads, "dilations": [self.pick(1, 1, 2) for _ in sizes]}


def convolution(m, x, s, weights=None):
    window, groups = m.window(s), m.pick(*[g for g in (1, 1, 2, s[1]) if s[1] % g == 0])
    outputs, weights = groups * m.between(1, 3), weights or (lambda axis, *shape: m.eighths(*shape))
    bias = [m.eighths(outputs)] * m.flag()
    if m.between(0, 2) > 0:
        return m.Conv(
            x, weights(0, outputs, s[1] // groups, *window["kernel_shape"]), *bias, group=groups, **window
        )
    filters = weights(1, s[1], outputs // groups, *window["kernel_shape"])
    extra = [m.between(0, stride - 1) for stride in window["strides"]]
    return m.ConvTranspose(x, filters, *bias, group=groups, output_padding=extra, **window)


def pool(m, x, s, operator, **attributes):
    window = m.window(s)
    spans = (np.array(window["kernel_shape"]) - 1) * window.get("dilations", 1) + 1
    if (spans > s[2:]).any():
        return x  # a window might then hold nothing but padding, for which ONNX defines no result
    return m.apply(operator, x, ceil_mode=m.flag(), **window, **attributes)


def average(m, x, s):
    return pool(m, x, s, "AveragePool", count_include_pad=m.flag())


def resize(m, x, s, mode="linear"):
    coordinates = m.pick("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
    rounding = m.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    scales = F([1, 1, *[m.pick(0.5, 1, 1.5, 2, 3) for _ in s[2:]]])
    size = (
        [scales]
        if m.flag() and coordinates != "align_corners"
        else ["", [*s[:2], *m.several(1, 12, len(s) - 2)]]
    )
    return m.Resize(
        x, "", *size, mode=mode, coordinate_transformation_mode=coordinates, nearest_mode=rounding
    )


def gemm(m, x, s):
    turns_a, turns_b, columns = m.flag(), m.flag(), m.between(1, 20)
    a = [s[0], int(np.prod(s[1:]))][:: -1 if turns_a else 1]
    b = m.operand(*[a[1], columns][:: -1 if turns_b else 1])
    scales = {"alpha": m.pick(1.0, 0.5), "beta": m.pick(1.0, 0.0, -2.0)}
    return m.Gemm(m.Flatten(x), b, m.partner([a[0], columns]), transA=turns_a, transB=turns_b, **scales)


def recurrent(m, x, s):
    operator, gates = m.pick(("LSTM", 4), ("GRU", 3), ("RNN", 1))
    direction, units = m.pick("forward", "reverse", "bidirectional"), m.between(1, 5)
    count = 1 + (direction == "bidirectional")
    weights = [m.values(count, gates * units, n) / 2 for n in (s[-1], units)]
    bias = [m.values(count, 2 * gates * units)] * m.flag()
    options = {"linear_before_reset": m.flag()} if operator == "GRU" else {}
    sequence = m.Reshape(m.Tanh(x), [s[0], -1, s[-1]])
    return m.pick(
        *m.apply(
            operator, sequence, *weights, *bias, hidden_size=units, direction=direction, outputs=2, **options
        )
    )


def sliced(m, x, s):
    axes = m.axes(s)
    starts, ends = ([m.between(-s[axis] - 1, s[axis] + 1) for axis in axes] for _ in range(2))
    return m.Slice(x, starts, ends, axes, [m.pick(1, 1, 2, 3, -1, -2) for _ in axes])


def padded(m, x, s):
    mode = m.pick("constant", "constant", "edge", "reflect", "wrap")
    pads = [m.pick(0, m.between(-1 if mode == "constant" and n > 2 else 0, min(n - 1, 3))) for n in s * 2]
    return m.Pad(x, pads, F(m.pick(0, 0, 1.5)), mode=mode)


def joined(m, x, s):
    axis = m.axis(s)
    other = list(s)
    other[axis] = m.between(1, 3)
    return m.Concat(*m.pick([x, m.operand(*other)], [m.operand(*other), x, x]), axis=axis)


def indices(m, extent, *shape):
    values = m.random.integers(-extent, extent, shape).astype(m.pick("int32", "int64"))
    return m.feed(values) if m.flag() else values


def scattered(m, x, s):
    axis = m.axis(s)
    shape = [m.between(1, n) for n in s]
    shape[axis] = 1  # so that no place is written twice
    return m.ScatterElements(x, indices(m, s[axis], *shape), m.operand(*shape), axis=axis)


def logic(m, x, s):
    a, b = (m.apply("Equal Less LessOrEqual Greater GreaterOrEqual", x, m.partner(s)) for _ in range(2))
    return m.Where(m.apply("And Or Xor", m.Not(a), b), x, m.partner(s))


def integers(m, x, s):
    kind = m.pick(6, 7)
    whole, divisor = (
        m.Cast(m.Mul(x, F(7)), to=kind),
        np.array(m.pick(-3, 2, 5), {6: "int32", 7: "int64"}[kind]),
    )
    result = (
        m.Mod(whole, divisor, fmod=m.flag())
        if m.flag()
        else m.apply("Add Sub Mul Div Min Max", whole, divisor)
    )
    return m.Cast(m.apply("Abs Neg Sign Identity", result), to=1)


def positive(m, x):
    return m.Add(m.Abs(x), F(0.5))


def along(draw):
    return lambda m, x, s: draw(m, x, s, m.axis(s))


CLAMPS = [
    lambda m, x, s: m.Relu(x),
    lambda m, x, s: m.Clip(x, m.pick("", F(0), F(-1)), m.pick("", F(1), F(6))),
]
# These round nothing.
MOVES = [
    sliced,
    padded,
    lambda m, x, s: m.Transpose(x, perm=m.random.permutation(len(s)).tolist()),
    lambda m, x, s: m.Reshape(
        x, m.pick([0, -1], [1, -1, s[-1]], m.random.permutation(s), [1, s[0], -1, s[-1]])
    ),
    lambda m, x, s: m.Flatten(x, axis=m.axis(s)),
    lambda m, x, s: m.Unsqueeze(x, [m.axis(s)]),
    lambda m, x, s: m.Squeeze(x),
    lambda m, x, s: m.pick(*m.Split(x, axis=m.axis(s), num_outputs=2, outputs=2)),
    lambda m, x, s: m.Tile(x, m.several(1, 2, len(s))),
    lambda m, x, s: m.Expand(x, [m.pick(1, n if n > 1 else 3) for n in s]),
    lambda m, x, s: m.DepthToSpace(x, blocksize=2, mode=m.pick("DCR", "CRD")),
    lambda m, x, s: m.SpaceToDepth(x, blocksize=2),
    lambda m, x, s: resize(m, x, s, "nearest"),
    lambda m, x, s: pool(m, x, s, "MaxPool"),
    lambda m, x, s: m.apply("GlobalMaxPool Abs Neg Identity Dropout", x),
    *CLAMPS,
    lambda m, x, s: m.apply("Min Max", x, m.partner(s)),
    lambda m, x, s: m.apply("ReduceMax ReduceMin", x, m.axes(s), keepdims=m.flag()),
    lambda m, x, s: m.Trilu(x, np.int64(m.between(-2, 2)), upper=m.flag()),
    lambda m, x, s: m.GatherND(x, m.random.integers(0, min(s[:2]), (3, min(len(s), 2)))),
    along(
        lambda m, x, s, axis: m.Gather(x, indices(m, s[axis], *m.several(1, 3, m.between(0, 2))), axis=axis)
    ),
    along(
        lambda m, x, s, axis: m.GatherElements(
            x, indices(m, s[axis], *[m.between(1, n) for n in s]), axis=axis
        )
    ),
    joined,
    scattered,
]
SUMS = [
    convolution,
    convolution,
    average,
    resize,
    gemm,
    lambda m, x, s: m.MatMul(x, m.operand(*m.pick([], [], s[:-2]), s[-1], m.between(1, 20))),
    lambda m, x, s: m.MatMul(m.operand(m.between(1, 5), s[-2]), x),
    lambda m, x, s: m.apply("Add Sub Mul Sum Mean", *m.pick([x, m.partner(s)], [m.partner(s), x], [x, x])),
    lambda m, x, s: m.PRelu(x, m.partner(s)),
    lambda m, x, s: m.GlobalAveragePool(x),
    lambda m, x, s: m.apply("ReduceSum ReduceMean", x, m.axes(s), keepdims=m.flag()),
    lambda m, x, s: m.BatchNormalization(x, *[m.values(s[1]) for _ in range(3)], m.values(s[1]) + 2),
    lambda m, x, s: m.apply("Sigmoid Tanh HardSwish Softsign Erf Mish Softplus Sin Cos", x),
    lambda m, x, s: m.apply("LeakyRelu Elu Celu Selu HardSigmoid", x, alpha=m.pick(0.25, 1.0, 1.5)),
    lambda m, x, s: m.Gelu(x, approximate=m.pick("none", "tanh")),
    lambda m, x, s: m.Softmax(x, axis=m.axis(s)),
]
SMOOTH = [
    recurrent,
    lambda m, x, s: pool(m, x, s, "LpPool", p=m.between(1, 3)),
    lambda m, x, s: m.apply(
        "ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp", x, m.axes(s), keepdims=m.flag()
    ),
    lambda m, x, s: m.apply(
        "ReduceLogSum ReduceProd", positive(m, m.Tanh(x)), [m.axis(s)], keepdims=m.flag()
    ),
    lambda m, x, s: m.apply("Exp Sinh Cosh Tan", m.Tanh(x)),
    lambda m, x, s: m.apply("Log Sqrt Reciprocal", positive(m, x)),
    lambda m, x, s: m.Pow(positive(m, x), m.partner(s)),
    lambda m, x, s: m.Div(m.partner(s), positive(m, x)),
    lambda m, x, s: m.LogSoftmax(x, axis=m.axis(s)),
    lambda m, x, s: m.CumSum(x, np.int64(m.axis(s)), exclusive=m.flag(), reverse=m.flag()),
    lambda m, x, s: m.Einsum(x, m.operand(s[-1], 3), equation=m.pick("...i,ij->...j", "...ki,ij->j...k")),
    lambda m, x, s: m.LRN(x, size=m.pick(1, 3, 5), alpha=0.5),
]
# These would magnify a difference in rounding, so they take only values that have none.
STEEP = [
    logic,
    integers,
    lambda m, x, s: m.apply("Ceil Floor Round Sign", x),
    lambda m, x, s: m.Hardmax(x, axis=m.axis(s)),
    lambda m, x, s: m.Shrink(m.ThresholdedRelu(x, alpha=-1.0), lambd=0.5, bias=0.25),
    lambda m, x, s: m.Mod(x, F(m.pick(0.75, -0.5)), fmod=1),
    lambda m, x, s: m.Cast(
        m.apply("ArgMax ArgMin", x, axis=m.axis(s), keepdims=m.flag(), select_last_index=m.flag()), to=1
    ),
    lambda m, x, s: m.OneHot(m.Cast(x, to=7), np.int64(3), F([-1, 2]), axis=m.axis(s)),
    lambda m, x, s: m.InstanceNormalization(x, m.values(s[1]), m.values(s[1]), epsilon=0.1),
    lambda m, x, s: m.GroupNormalization(
        x, m.values(s[1]), m.values(s[1]), num_groups=m.pick(1, s[1]), epsilon=0.1
    ),
    lambda m, x, s: m.LpNormalization(positive(m, x), axis=m.axis(s), p=m.between(1, 2)),
    along(lambda m, x, s, axis: m.LayerNormalization(x, m.values(*s[axis:]), axis=axis, epsilon=0.1)),
]


def try_adding(m, draw, x, shape):
    """Returns the new value's name and shape, or takes back what was added and returns None."""
    lists = m.nodes, m.initializers, m.inputs
    lengths, feeds = [len(items) for items in lists], dict(m.feeds)
    try:
        y = draw(m, x, shape)
        (value,) = reference(m.proto(declare(y)), m.feeds)
        if y != x and 0 < value.size <= MOST_ELEMENTS and 0 < value.ndim <= 5 and abs(value).max() < 50:
            return y, list(value.shape)
    except (*REJECTIONS, IndexError, ValueError):
        pass  # what was drawn does not suit this shape
    for items, length in zip(lists, lengths, strict=True):
        del items[length:]
    m.feeds = feeds
    return None


def first_shape(m):
    return [m.pick(1, 1, 2), m.pick(1, 2, 3, 4, 8), *m.several(2, 9, m.pick(1, 2, 2))]


def float_graph(seed, operators=6):
    """Returns the model and its outputs."""
    m = Drawn(seed=seed)
    shape = first_shape(m)
    values, exact = [(m.feed(m.eighths(*shape)), shape)], set(m.feeds)
    read = set()
    while len(values) <= operators:
        x, shape = m.pick(values[-1], values[-1], m.pick(*values))
        family = m.pick(MOVES, MOVES, SUMS, SUMS, SMOOTH, STEEP if x in exact else SUMS)
        if made := try_adding(m, m.pick(*family), x, shape):
            values.append(made)
            read.add(x)
            exact |= {made[0]} if x in exact and family is MOVES else set()
    return m, [name for name, _ in values if name not in read]


def quantized_graph(seed):
    """One layer between quantisations, with moves around it. Returns the model, its output and its step."""
    m = Drawn(seed=seed)
    dtype = m.pick("int8", "uint8")

    def snapped(x, scale):
        zero = np.array(m.pick(-128, 0, m.between(-50, 50)) + 128 * (dtype == "uint8"), dtype)
        return m.DequantizeLinear(m.QuantizeLinear(x, scale, zero), scale, zero)

    def weights(axis, *shape):
        count = [shape[axis]] * m.flag()
        scales = (abs(m.values(*count)) / 200 + 0.001).astype(F)
        kind = m.pick("int8", "int8", "uint8")
        zeros = np.full(count, 0 if kind == "int8" else m.between(90, 130), kind)
        return m.DequantizeLinear(m.values(*shape, dtype=kind), scales, zeros, axis=axis)

    layers = [
        *SUMS[2:],
        *[lambda m, x, s: convolution(m, x, s, weights)] * 6,
        *[lambda m, x, s: m.MatMul(x, weights(1, s[-1], m.between(1, 20)))] * 2,
        *[
            lambda m, x, s: m.apply(
                "Add Sub Mul Max", x, snapped(m.input(*[m.pick(n, n, 1) for n in s]), F(0.013))
            )
        ]
        * 3,
    ]
    shape = first_shape(m)
    value = snapped(m.input(*shape), F(m.random.uniform(0.004, 0.02))), shape
    for family in [*m.pick([], [MOVES]), layers, *m.pick([], [MOVES], [CLAMPS])]:
        while not (made := try_adding(m, m.pick(*family), *value)):
            pass
        value = made
    step = F(m.random.uniform(0.004, 0.05))
    return m, snapped(value[0], step), step
