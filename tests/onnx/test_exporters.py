"""What exporters write around a network: detectors' ends, dynamic quantisation and scikit-learn's models."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_model import Model, assert_close, check, declare, error_of, reference, report_of, run
from test_layouts import SEEDS

ML = "ai.onnx.ml"
FEW_SEEDS = range(max(SEEDS // 4, 4))


def int64(name):
    return declare(name, dtype="int64")


@pytest.mark.parametrize("seed", FEW_SEEDS)
def test_random_graph_of_suppression(seed, tmp_path):
    m = Model(seed=seed)
    batch, classes, count, most = (int(m.random.integers(1, end)) for end in (3, 4, 90, 25))
    boxes = m.feed(abs(m.values(batch, count, 4)))
    limits = [np.array([most]), np.float32([0.3]), np.float32([-0.5])][: 2 + seed % 3]
    y = m.NonMaxSuppression(boxes, m.input(batch, classes, count), *limits, center_point_box=seed % 2)
    model = m.proto(declare(y, ["kept", 3], "int64"))
    (kept,) = reference(model, m.feeds)
    left_over = np.full((batch * classes * min(most, count) - len(kept), 3), -1)
    assert_close(run(model, m.feeds.values(), tmp_path, compiles=seed == 1), [np.vstack([kept, left_over])])


def test_quantised_scores_wait_for_suppression_as_bytes(tmp_path):
    m = Model()
    scores = m.feed(m.random.permutation(250).astype(np.uint8).reshape(1, 5, 50))
    scores = m.DequantizeLinear(scores, np.float32(1 / 256), np.uint8(0))
    y = m.NonMaxSuppression(m.input(1, 50, 4), scores, np.array([2]), np.float32([0.4]), np.float32([0.5]))
    model = check(m, [int64(y)], tmp_path)
    assert "dequantize" not in [op["type"] for op in report_of(model, tmp_path)["operators"]]


@pytest.mark.parametrize("repeats", ["Tile", "Expand"])
def test_the_best_boxes_are_kept_as_they_arrive(repeats, tmp_path):
    m = Model()
    boxes, last = m.input(1, 400, 4), np.array([-1])
    values, indices = m.TopK(m.ReduceMax(m.input(1, 400, 5), last, keepdims=0), np.array([7]), outputs=2)
    columns = getattr(m, repeats)(m.Unsqueeze(indices, last), np.array([1, 1, 4]))
    model = check(m, [m.GatherElements(boxes, columns, axis=1), values, int64(indices)], tmp_path)
    assert report_of(model, tmp_path, "--stream-input")["memories"][0]["bytes"] < 1000


@pytest.mark.parametrize(("weight_type", "per_channel"), [("QUInt8", False), ("QInt8", True)])
def test_dynamic_quantisation_is_as_near_the_floats_as_onnx_runtimes(weight_type, per_channel, tmp_path):
    m = Model(opset=17)
    features = m.Reshape(m.Relu(m.conv(m.input(1, 2, 6, 5), 2, 4)), np.array([4, 1, 30]))
    steps = m.LSTM(features, m.values(1, 32, 30) / 8, m.values(1, 32, 8), m.values(1, 64), hidden_size=8)
    model = m.proto(m.Gemm(m.Flatten(steps), m.values(8, 10), m.values(10)))
    onnx.save(model, tmp_path / "floats.onnx")
    path = tmp_path / "dynamic.onnx"
    # In a process of its own, since the quantiser has a module that is named as one of these tests' is.
    options = f"weight_type=q.QuantType.{weight_type}, per_channel={per_channel}"
    script = (
        f"import onnxruntime.quantization as q; q.quantize_dynamic('floats.onnx', '{path.name}', {options})"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    quantized = onnx.load(path)
    assert {"ConvInteger", "MatMulInteger", "DynamicQuantizeLSTM"} <= {
        node.op_type for node in quantized.graph.node
    }
    (real,), (theirs,) = reference(model, m.feeds), reference(quantized, m.feeds)
    (ours,) = run(path, m.feeds.values(), tmp_path)
    np.testing.assert_allclose(ours, theirs, 0, 0.03 * abs(real).max())
    assert np.linalg.norm(ours - real) < 1.2 * np.linalg.norm(theirs - real)


def test_dynamic_quantisation_that_is_no_layer_is_refused(tmp_path):
    m = Model()
    values, _, _ = m.DynamicQuantizeLinear(m.input(2, 3), outputs=3)
    assert "quantize_dynamic" in error_of(m.proto(values, dtype="uint8"), tmp_path, status=3)


def classical(m, *outputs):
    model = m.proto(*outputs)
    model.opset_import.append(helper.make_opsetid(ML, 1))
    return model


def floats(m, count):
    return m.values(count).tolist()


@pytest.mark.parametrize(
    ("scores", "labels", "transform", "norm"),
    [(3, [4, 7, 9], "SOFTMAX", "L1"), (2, [-1, 1], "LOGISTIC", "L2"), (3, [0, 1, 2], "NONE", "MAX")],
)
def test_a_linear_classifier_with_its_map_dropped(scores, labels, transform, norm, tmp_path):
    m = Model()
    x = m.Scaler(m.input(9, 5), offset=floats(m, 5), scale=floats(m, 5), domain=ML)
    weights = {"coefficients": floats(m, 5 * scores), "intercepts": floats(m, scores)}
    label, y = m.LinearClassifier(
        x, outputs=2, classlabels_ints=labels, post_transform=transform, domain=ML, **weights
    )
    y = m.Normalizer(y, norm=norm, domain=ML)
    expected = reference(classical(m, int64(label), y), m.feeds)
    maps = helper.make_sequence_type_proto(
        helper.make_map_type_proto(onnx.TensorProto.INT64, declare("").type)
    )
    mapped = helper.make_value_info(m.ZipMap(y, classlabels_int64s=labels, domain=ML), maps)
    assert_close(run(classical(m, int64(label), mapped), m.feeds.values(), tmp_path), expected)


def test_a_regressor_behind_its_preprocessing(tmp_path):
    m = Model()
    x = m.feed(np.where(m.values(6, 5) > 0.5, np.float32("nan"), m.values(6, 5)))
    x = m.Imputer(x, imputed_value_floats=floats(m, 5), replaced_value_float=float("nan"), domain=ML)
    x = m.ArrayFeatureExtractor(x, np.array([4, 0, 1]), domain=ML)
    y = m.LinearRegressor(x, coefficients=floats(m, 6), intercepts=floats(m, 2), targets=2, domain=ML)
    model = classical(m, y, m.Binarizer(x, threshold=0.1, domain=ML))
    assert_close(run(model, m.feeds.values(), tmp_path), reference(model, m.feeds))


def test_trees_are_no_neural_networks(tmp_path):
    m = Model()
    model = classical(m, m.TreeEnsembleRegressor(m.input(1, 4), domain=ML))
    assert "not neural networks" in error_of(model, tmp_path, status=3)


def test_a_constant_input_and_inner_outputs(tmp_path):
    m = Model()
    x, gains = m.input(2, 3), m.input(3)
    product = m.Mul(x, gains)
    inner = m.Relu(product)
    model = m.proto(m.Det(inner))
    got = run(model, [m.feeds[x]], tmp_path, "--constant", f"{gains}=1,-2,0.5", "--outputs", inner, product)
    expected = m.feeds[x] * np.float32([1, -2, 0.5])
    assert_close(got, [np.maximum(expected, 0), expected])
    assert f"did you mean '{inner}'" in error_of(model, tmp_path, "--outputs", inner.upper(), status=2)


def test_a_scan_along_any_axis_in_either_direction(tmp_path):
    m, body = Model(), Model(prefix="b")
    gain, state, row = m.input(3), body.input(2, 3), body.input(2, 3)
    state = body.Tanh(body.Add(body.Mul(state, gain), row))
    directions = {"scan_input_directions": [1], "scan_output_directions": [1]}
    axes = {"scan_input_axes": [1], "scan_output_axes": [-1]}
    graph = body.graph(state, body.Neg(state))
    outputs = m.Scan(
        m.input(2, 3), m.input(2, 5, 3), outputs=2, body=graph, num_scan_inputs=1, **directions, **axes
    )
    check(m, outputs, tmp_path, compiles=True)


def test_a_loop_that_gathers_and_has_scan_outputs_streams(tmp_path):
    """As tf2onnx writes a Keras layer, whose weights go round with its state."""
    m, body = Model(), Model(prefix="b")
    x, turn, goes_on, state = (
        m.input(50, 1, 4),
        body.input(dtype="int64"),
        body.input(dtype="bool"),
        body.input(1, 3),
    )
    weights = body.input(4, 3)
    of_input = body.MatMul(body.Gather(x, turn), weights)
    state = body.Tanh(body.Add(of_input, body.MatMul(state, body.values(3, 3))))
    graph = body.graph(
        declare(body.Identity(goes_on), dtype="bool"), state, body.Identity(weights), body.Identity(state)
    )
    outputs = m.Loop(np.array(50), np.array(True), m.values(1, 3), m.values(4, 3), outputs=3, body=graph)[::2]
    types = [op["type"] for op in report_of(check(m, outputs, tmp_path), tmp_path)["operators"]]
    assert "rnn" in types
    assert "while" not in types


@pytest.mark.parametrize("seed", FEW_SEEDS)
def test_random_graph_of_volumes(seed, tmp_path):
    m = Model(seed=seed)

    def each_axis(least, most, count=3):
        return m.random.integers(least, most + 1, count).tolist()

    x, weights = m.input(1 + seed % 2, 2, *each_axis(7, 9)), m.values(3, 2, *each_axis(1, 3))
    y = m.Conv(
        x, weights, m.values(3), strides=each_axis(1, 2), dilations=each_axis(1, 2), pads=each_axis(0, 2, 6)
    )
    window = {"kernel_shape": [2, 2, 2], "strides": each_axis(1, 2), "pads": each_axis(0, 1, 6)}
    check(m, [m.MaxPool(y, **window), m.AveragePool(y, count_include_pad=seed % 2, **window)], tmp_path)
