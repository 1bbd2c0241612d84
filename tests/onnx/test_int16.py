"""QDQ models with int16 activations, one operator at a time, against ONNX Runtime."""

import numpy as np
import pytest
from onnx_model import Model, check, report_of

F = np.float32
STEP = 2**-14


def snapped(m, x, zero, step=STEP):
    return m.DequantizeLinear(m.QuantizeLinear(x, F(step), np.int16(zero)), F(step), np.int16(zero))


def weights(m, *shape, axis=0):
    scales = np.abs(m.values(shape[axis])) / 400 + 0.001
    zeros = np.zeros(shape[axis], np.int8)
    return m.DequantizeLinear(m.values(*shape, dtype="int8"), scales, zeros, axis=axis)


def long_sum(m, x):
    """Its sums need more than 32 bits."""
    values = m.random.choice(np.int8([127, 126]), (1920, 3))
    wide = m.Flatten(m.Concat(*[x] * 16, axis=1))
    return m.MatMul(wide, m.DequantizeLinear(values, F(1e-4), np.int8(0)))


# Each takes a function that makes an input of 1x4x6x5.
OPERATORS = {
    "conv": lambda m, x: m.Conv(x(), weights(m, 6, 4, 3, 3), m.values(6), pads=[1] * 4),
    "conv_relu": lambda m, x: m.Relu(m.Conv(x(), weights(m, 6, 4, 1, 1))),
    "depthwise": lambda m, x: m.Conv(x(), weights(m, 4, 1, 3, 3), group=4, pads=[1] * 4),
    "transposed": lambda m, x: m.ConvTranspose(x(), weights(m, 4, 3, 3, 3, axis=1), strides=[2, 2]),
    "dense": lambda m, x: m.Add(m.MatMul(m.Flatten(x()), weights(m, 120, 5, axis=1)), m.values(5)),
    "long_sum": lambda m, x: long_sum(m, x()),
    "add": lambda m, x: m.Add(x(), x()),
    "sub": lambda m, x: m.Sub(x(), x()),
    "maximum": lambda m, x: m.MaxPool(x(), kernel_shape=[2, 2]),
    "average": lambda m, x: m.AveragePool(x(), kernel_shape=[2, 3]),
    "padded_average": lambda m, x: m.AveragePool(x(), kernel_shape=[3, 3], pads=[1] * 4),
    "mean": lambda m, x: m.GlobalAveragePool(x()),
    "pad": lambda m, x: m.Pad(x(), np.int64([0, 0, 1, 0, 0, 0, 2, 1])),
    "clip": lambda m, x: m.Clip(x(), F(-0.3), F(0.4)),
    "leaky_relu": lambda m, x: m.LeakyRelu(x(), alpha=0.2),
}


def conversions(model, folder):
    return [operator["type"] for operator in report_of(model, folder)["operators"]].count("dequantize")


@pytest.mark.parametrize(("before", "after"), [(0, 0), (-9000, 2500), (700, -32768)])
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_stays_in_integers(name, before, after, tmp_path):
    m = Model()
    y = OPERATORS[name](m, lambda: snapped(m, m.input(1, 4, 6, 5), before))
    model = check(m, snapped(m, y, after, 1.3 * STEP), tmp_path, slack=1.3 * STEP)
    assert conversions(model, tmp_path) == 1


@pytest.mark.parametrize(("zero", "count"), [(0, 1), (-9000, 3)])
def test_a_product_with_zero_points_stays_float(zero, count, tmp_path):
    m = Model()
    y = m.Mul(*(snapped(m, m.input(1, 40), zero) for _ in range(2)))
    assert conversions(check(m, snapped(m, y, 0), tmp_path, slack=STEP), tmp_path) == count


@pytest.mark.parametrize("step", [STEP, 131 * STEP])
@pytest.mark.parametrize("narrow", [np.int8(0), np.uint8(100)])
@pytest.mark.parametrize("widens", [False, True])
def test_a_change_of_width_stays_in_integers(widens, narrow, step, tmp_path):
    m = Model()
    x = m.input(1, 4, 6, 5)
    for zero, scale in [(np.int16(0), F(STEP)), (narrow, F(step))][:: -1 if widens else 1]:
        x = m.DequantizeLinear(m.QuantizeLinear(x, scale, zero), scale, zero)
    # A rescale that shrinks rounds twice.
    model = check(m, x, tmp_path, slack=0 if widens else step, compiles=step > STEP and narrow > 0)
    assert conversions(model, tmp_path) == 1
