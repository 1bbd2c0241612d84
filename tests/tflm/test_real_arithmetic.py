"""Each quantised operator against its meaning in real numbers, and against LiteRT's reference kernels.

Every tensor has a scale and a zero point of its own. TensorFlow Lite Micro overlooks that in many operators,
so agreeing with it would show nothing here."""

import math
import subprocess
from functools import partial

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from random_models import SAME, VALID, weights_and_bias
from test_against_tflm import SEEDS, SNUGC
from tflite_model import Model


class Case(Model):
    """One operator. `expect` keeps what it should give."""

    def __init__(self, seed, dtype):
        super().__init__(seed)
        self.dtype, self.data = dtype, {}

    def steps(self, span):
        """For about [-span, span]."""
        if self.dtype == "int16":
            return {"scale": self.near(span / 32768, 1.6), "zero_point": 0}
        zero_point = self.between(-30, 30) + (128 if self.dtype == "uint8" else 0)
        return {"scale": self.near(span / 128, 1.6), "zero_point": zero_point}

    def fed(self, *shape, span=4, data=None, **given):
        tensor = self.input(shape, self.dtype, **(self.steps(span) | given))
        self.data[tensor.index] = self.values(shape, self.dtype) if data is None else data.astype(self.dtype)
        return tensor

    def real(self, tensor):
        if tensor.index not in self.data:
            buffer = self.file.buffers[self.graph.tensors[tensor.index].buffer]
            self.data[tensor.index] = buffer.data.view(tensor.dtype).reshape(tensor.shape)
        axis = self.graph.tensors[tensor.index].quantization.quantizedDimension
        scale = np.reshape(tensor.scale, [-1] + [1] * (len(tensor.shape) - 1 - axis))
        return (self.data[tensor.index].astype(float) - (tensor.zero_point or 0)) * scale

    def expect(self, name, inputs, real, options=None, steps=None, **fields):
        self.wanted = real
        if real.dtype == bool:
            self.result = self.tensor(real.shape, "bool", scale=1, zero_point=0)
        else:
            self.result = self.tensor(
                real.shape, self.dtype, **(steps or self.steps(max(abs(real).max(), 0.5)))
            )
        self.apply(name, inputs, self.result, options, **fields)


def unary(name, function, m, least=None, options=None, **fields):
    stored = np.linspace(np.iinfo(m.dtype).min, np.iinfo(m.dtype).max, 256).round()
    x = m.fed(256, span=2 if name == "EXP" else 7, data=stored)
    if least is not None:
        m.data[x.index] = np.maximum(m.data[x.index], x.zero_point + math.ceil(least / x.scale)).astype(
            m.dtype
        )
    m.expect(name, [x], function(m.real(x)), options, **fields)


def binary(name, function, m, options=None):
    a, b = m.fed(6, 40), m.fed(*m.pick((6, 40), (40,)), span=m.pick(1, 4))
    if name == "DIV":
        m.data[b.index][abs(m.real(b)) < 0.3] = np.iinfo(m.dtype).max
    m.expect(name, [a, b], function(m.real(a), m.real(b)), options)


def comparison(name, function, m):
    """Scales far below 1/256, which is as finely as TensorFlow Lite Micro compares."""
    a, b = m.fed(30, 40, span=0.02), m.fed(30, 40, span=0.03)
    gap = abs(m.real(a) - m.real(b))
    m.unsure = (gap > 0) & (gap < 1e-3 * a.scale)
    m.expect(name, [a, b], function(m.real(a), m.real(b)))


def windows(x, size, stride=1):
    return np.lib.stride_tricks.sliding_window_view(x, (size, size), (1, 2))[:, ::stride, ::stride]


def pool(name, function, m):
    x = m.fed(1, 9, 8, 5)
    window = {"filterHeight": 3, "filterWidth": 3, "strideH": 2, "strideW": 2, "padding": VALID}
    m.expect(name, [x], function(windows(m.real(x), 3, 2), (-2, -1)), "Pool2D", **window)


def layer(name, m):
    x = m.fed(1, 6, 5, 4)
    shape = {"CONV_2D": (3, 3, 3, 4), "DEPTHWISE_CONV_2D": (1, 3, 3, 4), "FULLY_CONNECTED": (7, 120)}.get(
        name, (3, 2, 2, 4)
    )
    weights, bias = weights_and_bias(m, x, shape, 3 if name == "DEPTHWISE_CONV_2D" else 0)
    w, b, strides = m.real(weights), m.real(bias), {"strideH": 1, "strideW": 1, "padding": VALID}
    if name == "CONV_2D":
        m.expect(
            name,
            [x, weights, bias],
            np.einsum("nyxcij,oijc->nyxo", windows(m.real(x), 3), w) + b,
            "Conv2D",
            **strides,
        )
    elif name == "DEPTHWISE_CONV_2D":
        real = np.einsum("nyxcij,ijc->nyxc", windows(m.real(x), 3), w[0]) + b
        m.expect(name, [x, weights, bias], real, "DepthwiseConv2D", depthMultiplier=1, **strides)
    elif name == "FULLY_CONNECTED":
        m.expect(name, [x, weights, bias], m.real(x).reshape(1, -1) @ w.T + b, "FullyConnected")
    else:
        real = np.einsum("nyxc,oijc->nyixjo", m.real(x), w).reshape(1, 12, 10, 3) + b
        m.expect(
            name,
            [m.integers(real.shape), weights, x, bias],
            real,
            "TransposeConv",
            strideH=2,
            strideW=2,
            padding=SAME,
        )


def matmul(m):
    a, b = m.fed(2, 5, 9), m.fed(2, 9, 4)
    m.expect("BATCH_MATMUL", [a, b], m.real(a) @ m.real(b), "BatchMatMul")


def reduction(name, function, m):
    x = m.fed(3, 7, 5)
    m.expect(name, [x, m.integers([1])], function(m.real(x), 1), "Reducer")


def add_n(m):
    first = m.fed(90)
    terms = [first, *(m.fed(90, **first.quantization) for _ in range(m.pick(2, 40)))]
    m.expect("ADD_N", terms, sum(map(m.real, terms)))


def cumulative_sum(m):
    x = m.fed(3, m.pick(9, 300))
    m.expect("CUMSUM", [x, m.integers(1)], np.cumsum(m.real(x), 1), "Cumsum")


def softmax(name, m):
    x = m.fed(9, 12, span=3)
    shares = np.exp(m.real(x)) / np.exp(m.real(x)).sum(-1, keepdims=True)
    if name == "LOG_SOFTMAX":
        return m.expect(name, [x], np.log(shares), steps={"scale": 1 / 16, "zero_point": 127})
    least = np.iinfo(m.dtype).min
    steps = (
        {"scale": 2**-15, "zero_point": 0} if m.dtype == "int16" else {"scale": 1 / 256, "zero_point": least}
    )
    return m.expect(name, [x], shares, "Softmax", steps, beta=1)


def l2_norm(m):
    x = m.fed(9, 12)
    real = m.real(x) / np.linalg.norm(m.real(x), axis=-1, keepdims=True)
    m.expect("L2_NORMALIZATION", [x], real, "L2Norm", m.pick(None, {"scale": 1 / 128, "zero_point": 0}))


def resize(name, m):
    x, size = m.fed(1, 11, 8, 2), (m.pick(33, 100), 24)
    real = m.real(x)
    for axis, extent in enumerate(size, 1):
        places = (np.arange(extent) + 0.5) * real.shape[axis] / extent
        if name == "RESIZE_BILINEAR":
            real = np.apply_along_axis(
                lambda line, at=places - 0.5: np.interp(at, range(len(line)), line), axis, real
            )
        else:
            real = np.take(real, places.astype(int), axis)
    options = "ResizeBilinear" if name == "RESIZE_BILINEAR" else "ResizeNearestNeighbor"
    m.expect(name, [x, m.integers(size)], real, options, halfPixelCenters=True)


def moved(name, operands, function, m, options=None, **fields):
    x = m.fed(4, 6, 4, 4)
    m.expect(name, [x, *map(m.integers, operands)], function(m.real(x)), options, **fields)


def inner_reshape(m):
    """At a model's output, a reshape keeps its input's quantisation instead."""
    x = m.fed(6, 20)
    flat = m.apply("RESHAPE", [x, m.integers([120])], m.tensor([120], m.dtype, **m.steps(8)))
    m.expect("RELU", [flat], np.maximum(m.real(x).ravel(), 0), steps=flat.quantization)


def concatenation(m):
    a, b = m.fed(3, 20), m.fed(4, 20)
    m.expect("CONCATENATION", [a, b], np.concatenate([m.real(a), m.real(b)]), "Concatenation")


def select(m):
    chosen = m.rng.integers(0, 2, 200).astype(bool)
    condition, a, b = m.tensor([200], "bool", 1, 0, chosen), m.fed(200), m.fed(200)
    m.expect("SELECT_V2", [condition, a, b], np.where(chosen, m.real(a), m.real(b)))


def svdf(m):
    """Its first run, in which the history holds only the newest feature."""
    x = m.fed(1, 10, span=2)
    feature = m.constant((12, 10), scale=0.004, zero_point=0)
    time = m.tensor((12, 4), "int16", 1e-4, data=m.rng.integers(-9000, 9000, (12, 4)))
    history = m.tensor((1, 48), "int16", 5e-4)
    m.graph.tensors[history.index].isVariable = True
    bias = m.tensor((12,), "int32", 5e-8, data=m.rng.integers(-(10**7), 10**7, 12))
    real = np.maximum(m.real(x) @ m.real(feature).T * m.real(time)[:, -1] + m.real(bias), 0)
    m.expect("SVDF", [x, feature, time, bias, history], real, "SVDF", rank=1, fusedActivationFunction=1)


ALL, BYTES, SIGNED, INT8 = ("int8", "uint8", "int16"), ("int8", "uint8"), ("int8", "int16"), ("int8",)
LAYERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV")
WEIGHTED = (*LAYERS, "SVDF")  # their weights suit only some types
BORDERS = [[0, 0], [1, 2], [2, 0], [0, 0]]
# With the types that snugc must accept. It may refuse the others, but never give a wrong result.
CASES = {
    "ABS": (partial(unary, "ABS", abs), SIGNED),
    "ELU": (partial(unary, "ELU", lambda x: np.where(x < 0, np.expm1(x), x)), INT8),
    "EXP": (partial(unary, "EXP", np.exp), INT8),
    "HARD_SWISH": (partial(unary, "HARD_SWISH", lambda x: x * np.clip(x + 3, 0, 6) / 6), BYTES),
    "LEAKY_RELU": (
        partial(unary, "LEAKY_RELU", lambda x: np.maximum(x, 0.2 * x), options="LeakyRelu", alpha=0.2),
        ALL,
    ),
    "LOG": (partial(unary, "LOG", np.log, least=0.1), INT8),
    "LOGISTIC": (partial(unary, "LOGISTIC", lambda x: 1 / (1 + np.exp(-x))), BYTES),
    "NEG": (partial(unary, "NEG", np.negative), INT8),
    "QUANTIZE": (partial(unary, "QUANTIZE", lambda x: x), ALL),
    "RELU": (partial(unary, "RELU", lambda x: np.maximum(x, 0)), ALL),
    "RELU6": (partial(unary, "RELU6", lambda x: np.clip(x, 0, 6)), ALL),
    "RELU_N1_TO_1": (partial(unary, "RELU_N1_TO_1", lambda x: np.clip(x, -1, 1)), ALL),
    "RSQRT": (partial(unary, "RSQRT", lambda x: x**-0.5, least=0.2), INT8),
    "SQRT": (partial(unary, "SQRT", np.sqrt, least=0), INT8),
    "TANH": (partial(unary, "TANH", np.tanh), BYTES),
    "ZEROS_LIKE": (partial(unary, "ZEROS_LIKE", np.zeros_like), ALL),
    "ADD": (partial(binary, "ADD", np.add, options="Add"), ALL),
    "DIV": (partial(binary, "DIV", np.divide, options="Div"), BYTES),
    "MAXIMUM": (partial(binary, "MAXIMUM", np.maximum), ALL),
    "MINIMUM": (partial(binary, "MINIMUM", np.minimum), ALL),
    "MUL": (partial(binary, "MUL", np.multiply, options="Mul"), ALL),
    "PRELU": (partial(binary, "PRELU", lambda x, slope: np.where(x < 0, x * slope, x)), BYTES),
    "SQUARED_DIFFERENCE": (partial(binary, "SQUARED_DIFFERENCE", lambda a, b: (a - b) ** 2), INT8),
    "SUB": (partial(binary, "SUB", np.subtract, options="Sub"), ALL),
    "EQUAL": (partial(comparison, "EQUAL", np.equal), BYTES),
    "GREATER": (partial(comparison, "GREATER", np.greater), ALL),
    "LESS_EQUAL": (partial(comparison, "LESS_EQUAL", np.less_equal), BYTES),
    "AVERAGE_POOL_2D": (partial(pool, "AVERAGE_POOL_2D", np.mean), ALL),
    "MAX_POOL_2D": (partial(pool, "MAX_POOL_2D", np.max), ALL),
    **{name: (partial(layer, name), SIGNED) for name in LAYERS},
    "BATCH_MATMUL": (matmul, SIGNED),
    "MEAN": (partial(reduction, "MEAN", np.mean), ALL),
    "REDUCE_MAX": (partial(reduction, "REDUCE_MAX", np.max), ()),
    "SUM": (partial(reduction, "SUM", np.sum), SIGNED),
    "ADD_N": (add_n, INT8),
    "CUMSUM": (cumulative_sum, INT8),
    "LOG_SOFTMAX": (partial(softmax, "LOG_SOFTMAX"), INT8),
    "SOFTMAX": (partial(softmax, "SOFTMAX"), ALL),
    "L2_NORMALIZATION": (l2_norm, ()),
    "RESIZE_BILINEAR": (partial(resize, "RESIZE_BILINEAR"), ALL),
    "RESIZE_NEAREST_NEIGHBOR": (partial(resize, "RESIZE_NEAREST_NEIGHBOR"), ALL),
    "GATHER": (partial(moved, "GATHER", [[3, 0]], lambda x: x[[3, 0]], options="Gather"), ALL),
    "MIRROR_PAD": (
        partial(moved, "MIRROR_PAD", [BORDERS], lambda x: np.pad(x, BORDERS, "reflect"), options="MirrorPad"),
        ALL,
    ),
    "PAD": (partial(moved, "PAD", [BORDERS], lambda x: np.pad(x, BORDERS)), ALL),
    "SLICE": (partial(moved, "SLICE", [[1, 0, 0, 0], [2, 6, 4, 4]], lambda x: x[1:3]), ALL),
    "TILE": (partial(moved, "TILE", [[2, 1, 1, 1]], lambda x: np.tile(x, (2, 1, 1, 1))), ALL),
    "TRANSPOSE": (partial(moved, "TRANSPOSE", [[3, 2, 1, 0]], np.transpose), ALL),
    "RESHAPE": (inner_reshape, ALL),
    "CONCATENATION": (concatenation, ()),
    "SELECT_V2": (select, ALL),
    "SVDF": (svdf, INT8),
}
# In int16, these interpolate in tables or in 1/1024 of a pixel, or round their multipliers to 15 bits.
COARSE_IN_INT16 = {
    "ELU",
    "EXP",
    "HARD_SWISH",
    "LOG",
    "RSQRT",
    "SQRT",
    "RESIZE_BILINEAR",
    "SOFTMAX",
    "SQUARED_DIFFERENCE",
}


def under_snugc(m, folder, executor="interpreter"):
    """None if it is refused."""
    (folder / "model.tflite").write_bytes(m.to_bytes(m.result))
    paths = [folder / f"input{x.index}.npy" for x in m.inputs]
    for path, x in zip(paths, m.inputs, strict=True):
        np.save(path, m.data[x.index])
    command = [SNUGC, "run", folder / "model.tflite", "-o", folder, "--executor", executor, "-i", *paths]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 3), result.stderr
    return None if result.returncode else np.load(folder / "output0.npy")


def under_litert(m):
    interpreter = litert.Interpreter(
        model_content=m.to_bytes(m.result), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for x in m.inputs:
        interpreter.set_tensor(x.index, m.data[x.index])
    interpreter.invoke()
    return interpreter.get_tensor(m.result.index)


def drawn(name, dtype, seed):
    m = Case([seed, *name.encode()], dtype)
    CASES[name][0](m)
    return m


def check_real(name, m, actual):
    if m.wanted.dtype == bool:
        np.testing.assert_array_equal(actual | m.unsure, m.wanted | m.unsure)
        return
    limits = np.iinfo(m.dtype)
    steps = np.clip(m.wanted / m.result.scale + m.result.zero_point, limits.min, limits.max)
    allowed = 1.5 if m.dtype != "int16" else 128 if name in COARSE_IN_INT16 else 2.5
    np.testing.assert_allclose(actual, steps, 0, allowed, err_msg=m.dtype)


@pytest.mark.parametrize("name", CASES)
def test_an_operator_is_right_or_refused(name, tmp_path):
    for dtype in CASES[name][1] if name in WEIGHTED else ALL:
        for seed in range(SEEDS // 8):
            m = drawn(name, dtype, seed)
            actual = under_snugc(m, tmp_path)
            assert actual is not None or dtype not in CASES[name][1], dtype
            if actual is not None:
                check_real(name, m, actual)


# Those whose tensors LiteRT, unlike TensorFlow Lite Micro, takes at their word.
AS_LITERT = {
    **dict.fromkeys(["RELU", "RELU6", "RELU_N1_TO_1", "ADD", "MUL", "MEAN", "QUANTIZE", "LEAKY_RELU"], BYTES),
    **dict.fromkeys(["TANH", "HARD_SWISH", "SUB", "PRELU", "SOFTMAX"], BYTES),
    **dict.fromkeys(["ABS", "ELU", "EXP", "LOG", "RSQRT", "SUM", "SQUARED_DIFFERENCE", "LOG_SOFTMAX"], INT8),
    **dict.fromkeys(["BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"], INT8),
}


@pytest.mark.parametrize("name", AS_LITERT)
def test_an_operator_is_within_a_step_of_litert(name, tmp_path):
    for dtype in AS_LITERT[name]:
        m = drawn(name, dtype, 2)
        np.testing.assert_allclose(under_snugc(m, tmp_path), under_litert(m).astype(int), 0, 1, err_msg=dtype)


def test_a_uint8_resize_is_within_a_step_of_litert(tmp_path):
    m = Case(0, "uint8")
    x = m.fed(1, 33, 33, 2)
    m.expect(
        "RESIZE_BILINEAR",
        [x, m.integers([300, 300])],
        np.zeros((1, 300, 300, 2)),
        "ResizeBilinear",
        x.quantization,
    )
    np.testing.assert_allclose(under_snugc(m, tmp_path), under_litert(m).astype(int), 0, 1)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("RELU6", "int16"), ("AVERAGE_POOL_2D", "int8"), ("SVDF", "int8"), ("GREATER", "int8")],
)
def test_generated_code(name, dtype, tmp_path):
    m = drawn(name, dtype, 0)
    check_real(name, m, under_snugc(m, tmp_path, "aot"))
