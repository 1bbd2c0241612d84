"""Float kernels as each CPU builds them by default: fused, in vectors, and with their own exponentials."""

import pytest
from onnx_model import Model, check

CPUS = ["host", "cortex-m4", "cortex-m7", "cortex-m55"]


@pytest.mark.parametrize("cpu", CPUS)
def test_recurrent_layers_vectors_and_products(cpu, tmp_path):
    m = Model()
    outputs = []
    for operator, gates, units, attributes in [
        ("LSTM", 4, 5, {}),
        ("LSTM", 4, 37, {}),
        ("GRU", 3, 19, {}),
        ("GRU", 3, 35, {"linear_before_reset": 1}),
        ("RNN", 1, 9, {}),
    ]:
        weights = [m.values(1, gates * units, 7), m.values(1, gates * units, units) / 2]
        biases = m.values(1, 2 * gates * units)
        outputs.append(
            getattr(m, operator)(m.input(3, 2, 7), *weights, biases, hidden_size=units, **attributes)
        )
    for depth in (3, 8, 291):
        x = m.feed(8 * m.values(2, depth))
        outputs += [m.Softmax(x), m.LogSoftmax(x), m.LayerNormalization(x, m.values(depth), m.values(depth))]
        outputs += [m.Sigmoid(x), m.Tanh(x), m.Exp(x), m.Gelu(x), m.Elu(x)]
    for depth, columns in [(3, 2), (16, 16), (21, 75)]:
        x = m.input(5, depth)
        outputs.append(m.MatMul(x, m.input(depth, columns)))
        outputs.append(m.Gemm(x, m.input(columns, depth), m.values(columns), transB=1))
        outputs.append(m.Gemm(m.input(depth, 5), m.input(depth, columns), transA=1))
    check(m, outputs, tmp_path, "--target", cpu, "--optimize=speed", compiles=True)
