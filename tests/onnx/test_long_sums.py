"""Long float sums, against float64. Equal terms are the worst case: every rounding errs alike."""

import numpy as np
import pytest
from onnx_model import Model, RefusedError, run

VALUE = np.float32(0.7)


def flat(m, *shape):
    return m.feed(np.full(shape, VALUE))


def weights(*shape):
    return np.full(shape, 0.3, np.float32)


# Each gives an output, and the value of its last element.
CASES = {
    "global average": lambda m: (m.GlobalAveragePool(flat(m, 1, 2, 1024, 1024)), VALUE),
    "average pool": lambda m: (m.AveragePool(flat(m, 1, 1, 601, 600), kernel_shape=[600, 600]), VALUE),
    "sum": lambda m: (m.ReduceSum(flat(m, 2, 500_009), np.array([1])), VALUE * 500_009.0),
    "cumulative sum": lambda m: (m.CumSum(flat(m, 300_000), np.array(0)), VALUE * 300_000.0),
    "instance norm": lambda m: (
        m.InstanceNormalization(flat(m, 1, 1, 512, 512), weights(1), weights(1)),
        0.3,
    ),
    "softmax": lambda m: (m.Softmax(m.feed(np.float32([[1] + [0] * 400_000]))), 1 / (np.e + 400_000)),
    "dense": lambda m: (m.MatMul(flat(m, 1, 400_000), weights(400_000, 3)), 0.21 * 400_000),
    "dense by rows": lambda m: (
        m.MatMul(m.Flatten(m.Relu(flat(m, 1, 500, 800))), weights(400_000, 3)),
        0.21 * 400_000,
    ),
    "product": lambda m: (m.MatMul(flat(m, 2, 400_000), flat(m, 400_000, 2)), 0.49 * 400_000),
    "convolution": lambda m: (m.Conv(flat(m, 1, 40_000, 3, 4), weights(2, 40_000, 3, 3)), 0.21 * 360_000),
}


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_long_sum_does_not_drift(name, compiles, tmp_path):
    m = Model()
    output, wanted = CASES[name](m)
    (got,) = run(m.proto(output), m.feeds.values(), tmp_path, compiles=compiles)
    # A flat image's variance is only epsilon, which magnifies the last bit of its mean.
    assert got.ravel()[-1] == pytest.approx(wanted, rel=2e-3 if name == "instance norm" else 5e-5)


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("index", [5, -6, 1 << 40])
def test_an_index_outside_its_axis_fails_the_run(index, compiles, tmp_path):
    m = Model()
    model = m.proto(m.Gather(m.values(5, 3), m.feed(np.array([-5, 4, index]))))
    with pytest.raises(RefusedError, match="index"):
        run(model, m.feeds.values(), tmp_path, compiles=compiles)
