"""The operators on single values, along axes and by index, in each type: against TensorFlow Lite Micro where
it has them, and against NumPy where it does not. One model holds a whole family, side by side.

snugc derives the multipliers of SUB, DIV, RELU, LEAKY_RELU, ABS and RSQRT in float, as TFLM's commit 90b983c2
does. The later build on PyPI uses double for some, so these get scales for which the two agree. Quantisations
that TFLM gets wrong are in test_real_arithmetic.py."""

import math
import subprocess

import numpy as np
import pytest
from random_models import activation, axis_of, replaced
from test_against_tflm import SEEDS, SNUGC, run_tflm
from tflite_model import Model

QUANTIZED = ("int8", "int16")


class Family(Model):
    def __init__(self, seed):
        super().__init__(seed)
        self.data, self.results, self.labels, self.expected = {}, [], [], []

    def make(self, shape, dtype, span=None, **given):
        """A quantised tensor holds about [-span, span]."""
        if dtype == "bool":
            given = {"scale": 1, "zero_point": 0} | given
        if dtype in (*QUANTIZED, "uint8"):
            steps = 128 if dtype != "int16" else 32768
            given = {"scale": self.near((span or 4) / steps, 2)} | given
        return self.tensor(shape, dtype, **given)

    def round_scale(self, dtype, span):
        """A power of two, which divides exactly."""
        return {"scale": 2.0 ** np.round(np.log2(self.near(span, 2) / np.iinfo(dtype).max))}

    def shared_steps(self, dtype):
        """For operators that TFLM gets right only if all their tensors are quantised alike."""
        zero_point = self.between(-60, 60) if dtype == "int8" else 0
        return (
            {"scale": self.near(4 / np.iinfo(dtype).max, 2), "zero_point": zero_point}
            if dtype in QUANTIZED
            else {}
        )

    def draw(self, shape, dtype):
        if dtype == "bool":
            return self.rng.integers(0, 2, shape).astype(bool)
        return (
            self.rng.integers(-200, 200, shape, dtype)
            if dtype in ("int32", "int64")
            else self.values(shape, dtype)
        )

    def fed(self, shape, dtype, data=None, constant=False, **given):
        data = np.asarray(self.draw(shape, dtype) if data is None else data, dtype)
        tensor = self.make(shape, dtype, data=data if constant else None, **given)
        self.data[tensor.index] = data
        if not constant:
            self.inputs.append(tensor)
        return tensor

    def real(self, x):
        data = self.data[x.index]
        return (data.astype(float) - (x.zero_point or 0)) * x.scale if x.dtype.name in QUANTIZED else data

    def case(self, name, inputs, y, options=None, expected=None, **fields):
        self.results.append(self.apply(name, inputs, y, options, **fields))
        self.labels.append(f"{name} of {inputs[0].dtype} to {y.dtype}")
        self.expected.append(expected)

    def pair(self, dtype, **given):
        """Two operands that broadcast, and the shape of their result."""
        whole = self.shape()
        part = tuple(self.pick(1, extent) for extent in whole)[self.between(0, len(whole) - 1) :]
        shapes = self.pick((whole, whole), (whole, part), (part, whole))
        return (
            self.fed(shapes[0], dtype, **given),
            self.fed(shapes[1], dtype, constant=self.coin(), **given),
            whole,
        )

    def divisor(self, shape, dtype, **given):
        """Bytes keep clear of zero."""
        data = self.draw(shape, dtype)
        zero_point = self.between(-20, 20) if dtype == "int8" else 0
        data[np.abs(data.astype(float) - zero_point) < 0.1] = 100
        return self.fed(shape, dtype, data, zero_point=zero_point, **given)


def arithmetic(m):
    for dtype in ("int16", "float32", "int32"):
        for name in ("ADD", "SUB", "MUL"):
            *operands, shape = m.pair(dtype)
            y = m.make(shape, dtype, 8)
            if (name, dtype) == ("SUB", "int16"):
                operands = [m.fed(shape, dtype, span=1), m.fed(shape, dtype, **m.round_scale(dtype, 8))]
                y = m.make(shape, dtype, **m.round_scale(dtype, 8))
            fused = 0 if (name, dtype) == ("ADD", "int32") else activation(m)
            m.case(name, operands, y, name.title(), fusedActivationFunction=fused)
    for dtype in ("int16", "float32", "int32", "int64"):
        for name in ("MINIMUM", "MAXIMUM"):
            *operands, shape = m.pair(dtype, **m.shared_steps(dtype))
            m.case(name, operands, m.like(operands[0], shape))
    for dtype in (*QUANTIZED, "float32", "int32"):
        *operands, shape = m.pair(dtype)
        m.case("SQUARED_DIFFERENCE", operands, m.make(shape, dtype, 40))
    for dtype, slope in (("int16", "int8"), ("float32", "float32")):
        x = m.fed(m.shape(), dtype)
        m.case("PRELU", [x, m.fed(x.shape[-1:], slope, constant=True, span=1)], m.make(x.shape, dtype))
    for dtype in ("int8", "float32"):
        first = m.fed(m.shape(), dtype, zero_point=0)
        rest = [m.fed(first.shape, dtype, **first.quantization) for _ in range(m.between(1, 3))]
        m.case("ADD_N", [first, *rest], m.make(first.shape, dtype, 10))


def quotients(m):
    for dtype in ("int8", "float32", "int32"):
        x = m.fed((40, 50), dtype, **({"scale": m.near(0.04, 1.2)} if dtype == "int8" else {}))
        y = m.divisor(m.pick((40, 50), (50,)), dtype, **({"scale": 2**-5} if dtype == "int8" else {}))
        # With a coarser output, TFLM shifts by more than 31 bits.
        scale = {"scale": 2**-7} if dtype == "int8" else {}
        m.case("DIV", [x, y], m.make(x.shape, dtype, **scale), "Div", fusedActivationFunction=activation(m))
    for name in ("FLOOR_DIV", "FLOOR_MOD"):
        x = m.fed(m.shape(), "float32")
        m.case(name, [x, m.divisor(x.shape[-1:], "float32")], m.make(x.shape, "float32"))


def logic(m):
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        more = {"EQUAL": ["bool"], "NOT_EQUAL": ["bool"]}.get(name, [])
        for dtype in ("int8", "float32", "int32", "int64", *more):
            *operands, shape = m.pair(dtype, **m.shared_steps(dtype))
            for x in operands:
                if x in m.inputs and dtype not in ("int8", "bool") and m.coin():
                    m.data[x.index] = m.rng.integers(-2, 3, x.shape).astype(dtype)
            m.case(name, operands, m.make(shape, "bool"))
    for name in ("LOGICAL_AND", "LOGICAL_OR"):
        *operands, shape = m.pair("bool")
        m.case(name, operands, m.make(shape, "bool"))
    x = m.fed(m.shape(), "bool")
    m.case("LOGICAL_NOT", [x], m.make(x.shape, "bool"))
    for dtype in (*QUANTIZED, "float32"):
        *operands, shape = m.pair(dtype, **m.shared_steps(dtype))
        m.case("SELECT_V2", [m.fed(m.pick(shape, shape[-1:]), "bool"), *operands], m.like(operands[0], shape))


def real_functions(m):
    names = (
        "RELU RELU6 LOGISTIC TANH HARD_SWISH ELU EXP SIN COS ABS NEG SQUARE CEIL FLOOR ROUND LOG SQRT RSQRT"
    )
    for name in names.split():
        data = np.append(m.draw(50, "float32"), np.arange(-5.5, 6))
        x = m.fed(data.shape, "float32", abs(data) if name in ("LOG", "SQRT", "RSQRT") else data)
        m.case(name, [x], m.make(x.shape, "float32"))
    x = m.fed(m.shape(), "float32")
    m.case("LEAKY_RELU", [x], m.make(x.shape, "float32"), "LeakyRelu", alpha=m.rng.uniform(-1, 2))


def quantized_functions(m):
    def every(dtype, least=None, **given):
        limits = np.iinfo(dtype)
        data = np.arange(limits.min if least is None else least, limits.max + 1)
        return m.fed(data.shape, dtype, data, **given)

    for name, dtype in (("ABS", "int8"), ("ELU", "int8"), ("ABS", "int16"), ("RELU", "int16")):
        x = every(dtype)
        m.case(
            name, [x], m.like(x, x.shape) if m.coin() else m.make(x.shape, dtype, **m.round_scale(dtype, 4))
        )
    zero_point = m.between(-128, 0)
    x = every("int8", zero_point, zero_point=zero_point, scale=m.pick(2**-4, 2**-6))
    m.case("RSQRT", [x], m.make(x.shape, "int8"))
    x = every("int16", span=8)
    m.case("RELU6", [x], m.like(x, x.shape))
    y = m.make(x.shape, "int16", **m.round_scale("int16", 8))
    m.case("LEAKY_RELU", [x], y, "LeakyRelu", alpha=m.pick(0.125, 0.5, 2, -0.25))
    for name in ("LOGISTIC", "TANH"):
        x = every("int16", scale=m.pick(2**-12, 2**-11, m.near(2**-12, 30), m.near(2**-12, 30)))
        m.case(name, [x], m.make(x.shape, "int16", scale=2**-15))


def conversions(m):
    pairs = [
        ("float32", "int16"),
        ("int32", "int8"),
        ("int32", "int16"),
        ("int8", "int16"),
        ("int8", "int32"),
    ]
    for source, target in [*pairs, *(("int16", target) for target in (*QUANTIZED, "int32"))]:

        def scales(dtype):
            if dtype == "int8" or dtype == "float32":
                return {}
            return {
                "scale": m.near(0.02 if dtype == "int32" else 2**-13, 3),
                "zero_point": m.pick(0, m.between(-99, 99)),
            }

        x = m.fed((3, 200), source, **scales(source))
        m.case("QUANTIZE", [x], m.make(x.shape, target, **scales(target)))
    x = m.fed(m.shape(), "int16")
    m.case("DEQUANTIZE", [x], m.make(x.shape, "float32"))
    for source in (*QUANTIZED, "int32", "float32", "bool"):
        for target in (*QUANTIZED, "int32", "float32"):
            x = m.fed(m.shape(), source)
            m.case("CAST", [x], m.make(x.shape, target))


def vectors(m):
    def one(name, dtype, y, options=None, **fields):
        x = m.fed((m.between(1, 60), m.between(1, 40)), dtype, span=m.near(6, 8))
        m.case(name, [x], m.make(x.shape, **y), options, **fields)

    for dtype, y in (
        ("float32", {"dtype": "float32"}),
        ("int16", {"dtype": "int16", "scale": 2**-15}),
        ("int8", {"dtype": "int16", "scale": 2**-16, "zero_point": -32768}),
    ):
        one("SOFTMAX", dtype, y, "Softmax", beta=m.pick(1, m.near(1, 4)))
    one("LOG_SOFTMAX", "float32", {"dtype": "float32"})
    one("LOG_SOFTMAX", "int8", {"dtype": "int8", "scale": 1 / 16, "zero_point": 127})
    one("L2_NORMALIZATION", "float32", {"dtype": "float32"}, "L2Norm")
    one("L2_NORMALIZATION", "int8", {"dtype": "int8", "scale": 1 / 128, "zero_point": 0}, "L2Norm")
    # Short vectors reach the ends of the inverse square root.
    x = m.fed((200, 2), "int8", m.rng.integers(-4, 5, (200, 2)), zero_point=0)
    m.case("L2_NORMALIZATION", [x], m.make(x.shape, "int8", scale=1 / 128, zero_point=0), "L2Norm")


def reduction(m, name, dtype, function=None):
    x = m.fed(m.shape(1, 4), dtype)
    axes, spelled = zip(*(axis_of(m, len(x.shape)) for _ in range(m.between(1, 3))), strict=True)
    if dtype == "bool":
        m.data[x.index] = (m.rng.random(x.shape) < 0.1) ^ (name == "REDUCE_ALL")
    if name == "REDUCE_PROD":
        m.data[x.index] = m.rng.choice([-1, 1, 1, 1, 1, 1, 1, 1, 1, 2], x.shape).astype(dtype)
    keep = m.coin()
    result = (function or np.max)(m.data[x.index], tuple(set(axes)), keepdims=keep).astype(dtype)
    y = (
        m.make(result.shape, dtype, 15 if name == "SUM" else 2)
        if name in ("SUM", "MEAN")
        else m.like(x, result.shape)
    )
    m.case(name, [x, m.integers(spelled)], y, "Reducer", result if function else None, keepDims=keep)


def along_axes(m):
    for name, types in {
        "MEAN": ("int16", "float32"),
        "SUM": (*QUANTIZED, "float32"),
        "REDUCE_MAX": ("int8", "float32"),
        "REDUCE_MIN": ("int8", "float32"),
        "REDUCE_ALL": ("bool",),
    }.items():
        for dtype in types:
            reduction(m, name, dtype)
    for dtype in ("int8", "float32"):
        x = m.fed(m.shape(2, 4), dtype, zero_point=0)
        axis, spelled = axis_of(m, len(x.shape))
        for name in ("ARG_MAX", "ARG_MIN"):
            m.case(name, [x, m.integers([spelled])], m.make(replaced(x.shape, axis), "int32"))
        options = {"exclusive": m.coin(), "reverse": m.coin()}
        m.case("CUMSUM", [x, m.integers(spelled)], m.make(x.shape, dtype, 20), "Cumsum", **options)


def indexing(m):
    def indices(shape, end):
        return m.fed(shape, "int32", m.rng.integers(0, end, shape), constant=m.coin())

    for dtype in ("int8", "float32"):
        x = m.fed(m.shape(1, 4), dtype)
        axis, spelled = axis_of(m, len(x.shape))
        shared, own = m.between(0, axis), m.shape(2, 2)[: m.between(1, 2)]
        y = m.like(x, replaced(x.shape, axis, *own))
        m.case(
            "GATHER",
            [x, indices((*x.shape[:shared], *own), x.shape[axis])],
            y,
            "Gather",
            axis=spelled,
            batchDims=shared,
        )
        depth, count = m.between(1, len(x.shape)), m.between(1, 9)
        m.case(
            "GATHER_ND", [x, indices((count, depth), x.shape[:depth])], m.like(x, (count, *x.shape[depth:]))
        )
    for stored, dtype in (("int8", "int8"), ("int8", "float32"), ("float32", "float32")):
        table, count = m.fed(m.shape(2, 3), stored, constant=True, zero_point=0), m.between(1, 9)
        shape = (count, *table.shape[1:])
        y = m.like(table, shape) if stored == dtype else m.make(shape, dtype)
        m.case("EMBEDDING_LOOKUP", [indices((count,), table.shape[0]), table], y)
    for dtype in (*QUANTIZED, "float32", "int32"):
        x = m.fed(m.shape(), dtype)
        block = m.fed([m.between(1, extent) for extent in x.shape], dtype, **x.quantization)
        corner = m.fed(
            [len(x.shape)], m.pick("int32", "int64"), [m.between(-2, extent) for extent in x.shape]
        )
        m.case("DYNAMIC_UPDATE_SLICE", [x, block, corner], m.like(x, x.shape))


def movement(m):
    for dtype in ("int8", "float32"):
        x, mode = m.fed(m.shape(), dtype), m.between(0, 1)
        widths = [[m.between(0, min(extent - 1 + mode, 4)) for _ in range(2)] for extent in x.shape]
        y = m.like(x, np.add(x.shape, np.sum(widths, axis=1)))
        m.case("MIRROR_PAD", [x, m.integers(widths)], y, "MirrorPad", mode=mode)
        size, (batch, rows, columns, depth) = m.between(1, 3), m.shape(4, 4)
        wide, deep = (batch, rows * size, columns * size, depth), (batch, rows, columns, depth * size * size)
        for name, options, source, target in (
            ("SPACE_TO_DEPTH", "SpaceToDepth", wide, deep),
            ("DEPTH_TO_SPACE", "DepthToSpace", deep, wide),
        ):
            x = m.fed(source, dtype)
            m.case(name, [x], m.like(x, target), options, blockSize=size)
    for dtype in (*QUANTIZED, "float32", "int32", "int64", "bool"):
        x = m.fed(m.shape(), dtype)
        first = m.between(0, len(x.shape) - 1)
        m.case(
            "REVERSE_V2",
            [x, m.integers(range(first, m.between(first + 1, len(x.shape))))],
            m.like(x, x.shape),
        )
        part = m.fed([m.pick(1, extent) for extent in x.shape[first:]], dtype)
        m.case("BROADCAST_TO", [part, m.integers(x.shape)], m.like(part, x.shape))
    for dtype in ("int8", "float32", "int32"):
        x, value = m.fed(m.shape(), dtype, zero_point=0), m.fed((), dtype, constant=m.coin())
        m.case("FILL", [m.integers(x.shape), value], m.like(value, x.shape))
        m.case("ZEROS_LIKE", [x], m.like(x, x.shape))
    m.case("BROADCAST_ARGS", [m.integers([5, 1, 3]), m.integers([m.between(1, 9), 1])], m.make([3], "int32"))


def beyond_tflm(m):
    def gelu(x):
        return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2

    def gelu_tanh(x):
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2

    def unary(name, function, types, options=None, **fields):
        for dtype in types:
            x = m.fed((300,), dtype, span=3)
            with np.errstate(all="ignore"):
                expected = np.nan_to_num(function(m.real(x)), posinf=1e9, neginf=-1e9)
            m.case(name, [x], m.make(x.shape, dtype, 30 if name == "EXP" else 4), options, expected, **fields)

    everything = (*QUANTIZED, "float32")
    unary("GELU", gelu, everything)
    unary("GELU", gelu_tanh, everything, "Gelu", approximate=True)
    unary("RELU_N1_TO_1", lambda x: np.clip(x, -1, 1), (*everything, "int32"))
    unary("RELU_0_TO_1", lambda x: np.clip(x, 0, 1), everything)
    unary("HARD_SWISH", lambda x: x * np.clip(x + 3, 0, 6) / 6, ["int16"])
    unary("ELU", lambda x: np.where(x < 0, np.expm1(x), x), ["int16"])
    for name, function in {
        "LOG": np.log,
        "SQRT": np.sqrt,
        "SIN": np.sin,
        "COS": np.cos,
        "EXP": np.exp,
    }.items():
        unary(name, function, ["int8"])
    unary("SIGN", np.sign, ("float32", "int32"))
    for name, function in {"NEG": np.negative, "SQUARE": np.square, "ABS": np.abs}.items():
        unary(name, function, ("int8", "int32", "int64"))

    for dtype in ("float32", "int32"):
        x, y = m.fed((9, 5), dtype, m.rng.uniform(1, 9, (9, 5))), m.fed((5,), dtype, m.rng.uniform(0, 6, 5))
        m.case("POW", [x, y], m.make(x.shape, dtype), expected=m.real(x) ** m.real(y))
        reduction(m, "REDUCE_PROD", dtype, np.prod)
        x, counts = m.fed(m.shape(3, 4), dtype), [m.between(1, 3) for _ in range(4)]
        tiled = np.tile(m.real(x), counts[: len(x.shape)])
        m.case("TILE", [x, m.integers(counts[: len(x.shape)])], m.like(x, tiled.shape), expected=tiled)
        bounds = m.pick((2, 11, 3), (5, -4, -2))
        steps = np.arange(*bounds)
        m.case(
            "RANGE",
            [m.fed((), dtype, n, constant=True) for n in bounds],
            m.make(steps.shape, dtype),
            expected=steps,
        )
    for name, function in {"FLOOR_DIV": np.floor_divide, "FLOOR_MOD": np.mod}.items():
        x, y = m.fed((9, 5), "int32"), m.divisor((5,), "int32")
        m.case(name, [x, y], m.make(x.shape, "int32"), expected=function(m.real(x), m.real(y)))
    x, y = m.fed((9, 50), "int16"), m.fed((50,), "int16")
    m.case("GREATER", [x, y], m.make(x.shape, "bool"), expected=m.real(x) > m.real(y))
    reduction(m, "REDUCE_ANY", "bool", np.any)
    condition, x, y = m.fed((4,), "bool"), m.fed((4, 4), "int32"), m.fed((4, 4), "int32")
    m.case(
        "SELECT",
        [condition, x, y],
        m.like(x, x.shape),
        expected=np.where(m.real(condition)[:, None], m.real(x), m.real(y)),
    )
    m.case("RANK", [x], m.make((), "int32"), expected=np.array(2))


def check(family, seed, directory, executor="interpreter", forget_shapes=False):
    m = Family([seed, *family.__name__.encode()])
    family(m)
    inputs = [m.data[x.index] for x in m.inputs]
    exact = family is not beyond_tflm
    expected = run_tflm(m.to_bytes(m.results), inputs, len(m.results)) if exact else m.expected
    if forget_shapes:
        m.forget_shapes()
    (directory / "model.tflite").write_bytes(m.to_bytes(m.results))
    paths = [directory / f"input{index}.npy" for index in range(len(inputs))]
    for path, values in zip(paths, inputs, strict=True):
        np.save(path, values)
    command = [SNUGC, "run", directory / "model.tflite", "-o", directory / "out", "--executor", executor]
    result = subprocess.run([*command, "-i", *paths], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr

    for index, (y, label, wanted) in enumerate(zip(m.results, m.labels, expected, strict=True)):
        actual, where = np.load(directory / "out" / f"output{index}.npy"), f"{label}, seed {seed}"
        assert (actual.dtype, actual.shape) == (y.dtype, y.shape), where
        if y.dtype == "float32":
            np.testing.assert_allclose(actual, wanted, 1e-5, 1e-6, err_msg=where)
        elif exact or y.dtype.name not in QUANTIZED:
            np.testing.assert_array_equal(actual, wanted, err_msg=where)
        else:
            limits = np.iinfo(y.dtype)
            steps = np.clip(wanted / y.scale + (y.zero_point or 0), limits.min, limits.max)
            # A straight piece of an int16 curve cuts the corners of a hard swish.
            np.testing.assert_allclose(actual, steps, 0, 1 if y.dtype == "int8" else 60, err_msg=where)


FAMILIES = [
    arithmetic,
    quotients,
    logic,
    real_functions,
    quantized_functions,
    conversions,
    vectors,
    along_axes,
    indexing,
    movement,
    beyond_tflm,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_interpreter(family, tmp_path):
    for seed in range(SEEDS // 4):
        check(family, seed, tmp_path)


@pytest.mark.parametrize("family", [family for family in FAMILIES if family not in (movement, beyond_tflm)])
def test_free_axes_are_inferred(family, tmp_path):
    check(family, 0, tmp_path, forget_shapes=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_generated_code(family, tmp_path):
    for seed in range(SEEDS, SEEDS + max(SEEDS // 25, 1)):
        check(family, seed, tmp_path, "aot")
