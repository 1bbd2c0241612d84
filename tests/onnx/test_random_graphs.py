"""snugc against ONNX Runtime, on seeded graphs over most operators."""

import pytest
from onnx_model import check
from random_graphs import float_graph, quantized_graph
from test_layouts import SEEDS


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_graph_of_floats(seed, tmp_path):
    check(*float_graph(seed), tmp_path, slack=1e-4, compiles=seed in (0, 1) or seed % 100 == 0)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_graph_with_a_quantised_layer(seed, tmp_path):
    m, output, step = quantized_graph(seed)
    check(m, output, tmp_path, slack=1.01 * step, compiles=seed in (0, 1) or seed % 100 == 0)
