"""`snugc quantize`: its models are near the float ones when snugc runs them, and they stay in integers."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import snugc
from command_line import DIGITS, SNUGC, call
from onnx_model import Model, reference, saved
from PIL import Image
from snugc._samples import Input, Pixels, samples_of

F = np.float32
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": str(Path(snugc.__file__).parents[1]),
    "SNUGC_PYTHON": sys.executable,
}


@pytest.fixture(autouse=True, scope="module")
def quantiser():
    """It imports a module of its own as `onnx_model`, which is the name of one of ours."""
    ours = sys.modules.pop("onnx_model")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(onnxruntime.__file__).with_name("transformers"))
        importlib.import_module("onnxruntime.quantization")
    sys.modules["onnx_model"] = ours


def normalised(m, x, channels):
    return m.BatchNormalization(x, *(m.values(channels) for _ in range(3)), m.values(channels) + F(1.5))


def residual(m, x):
    x = m.Relu(normalised(m, m.conv(x, 4, 8), 8))
    x = m.MaxPool(m.Relu(m.Add(m.conv(x, 8, 8), x)), kernel_shape=[2, 2], strides=[2, 2])
    return m.Gemm(m.Flatten(m.GlobalAveragePool(x)), m.values(5, 8), m.values(5), transB=1)


def gated(m, x):
    x = m.conv(x, 4, 8)
    x = m.Mul(x, m.Sigmoid(x))
    return m.Mul(x, m.HardSigmoid(m.conv(m.GlobalAveragePool(x), 8, 8, 1)))


def grown(m, x):
    y = m.ConvTranspose(m.conv(x, 4, 8), m.values(8, 4, 2, 2), m.values(4), strides=[2, 2])
    wide = m.Resize(x, "", F([1, 1, 2, 2]), mode="nearest")
    return m.conv(m.Concat(m.Relu(normalised(m, y, 4)), wide, axis=1), 8, 2)


def attention(m, x):
    x = m.Reshape(m.conv(x, 4, 4, 1), np.int64([1, 8, 32]))
    query, key = (m.Add(m.MatMul(x, m.values(32, 8) / F(8)), m.values(8)) for _ in range(2))
    shares = m.Softmax(m.Mul(m.MatMul(query, m.Transpose(key, perm=[0, 2, 1])), F(0.3)))
    return m.LayerNormalization(m.MatMul(shares, x), m.values(32), m.values(32))


def with_constants(m, x):
    shared = m.constant(m.values(4, 8, 8))
    x = m.PRelu(m.Add(m.conv(x, 4, 4), shared), m.values(4, 1, 1))
    return m.Sub(m.Clip(m.conv(x, 4, 4), F(0), F(6)), shared)


# Each takes an input of 1x4x8x8.
NETWORKS = {
    **{network.__name__: network for network in (residual, gated, grown, attention, with_constants)},
    "grouped_transposed": lambda m, x: m.ConvTranspose(x, m.values(4, 3, 2, 2), m.values(6), group=2),
    "late_normalisation": lambda m, x: m.conv(normalised(m, m.Relu(m.conv(x, 4, 4)), 4), 4, 4),
    "dead_channel": lambda m, x: m.Conv(
        x, m.values(2, 4, 8, 8) * F([1, 1e-12]).reshape(2, 1, 1, 1), F([0, 30]), pads=[2] * 4
    ),
    "bias_in_a_row": lambda m, x: m.Gemm(m.Flatten(x), m.values(256, 6), m.values(1, 6)),
    "padded": lambda m, x: m.conv(m.Pad(m.conv(x, 4, 4), np.int64([0, 0, 1, 0, 0, 0, 0, 1]), F(9)), 4, 4),
}


def network(name, opset=17):
    m = Model(opset)
    return m.proto(NETWORKS[name](m, m.input(1, 4, 8, 8)))


def drawn(count, seed=1):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 1, 4, 8, 8)).astype(F)


def snr_db(model, quantization, samples):
    """For each output, as snugc computes it."""
    wanted = zip(*(reference(model, {model.graph.input[0].name: sample}) for sample in samples), strict=True)
    got = snugc.run(quantization.model, samples, executor="interpreter")
    return [
        20 * np.log10(np.linalg.norm(a) / np.linalg.norm(a - b)) for a, b in zip(wanted, got, strict=True)
    ]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_stays_in_integers_and_has_the_snr_that_is_stated(name):
    model, samples = network(name), drawn(64)
    result = snugc.quantize(model.SerializeToString(), samples)
    types = [operator.type for operator in result.after.operators]
    assert (types.count("quantize"), types.count("dequantize")) == (1, 1)
    assert result.snr_db == max(result.snr_db_by_method.values()) > 22
    assert snr_db(model, result, samples[3::4]) == pytest.approx([result.snr_db], abs=1.5)


@pytest.mark.parametrize(("name", "opset"), [("residual", 11), ("with_constants", 17), ("gated", 21)])
def test_a_goal_is_met_with_16_bits(name, opset):
    model, samples = network(name, opset), drawn(64)
    goal_db = snugc.quantize(model.SerializeToString(), samples).snr_db + 2
    result = snugc.quantize(model.SerializeToString(), samples, min_snr=goal_db)
    assert result.snr_db >= goal_db
    assert snr_db(model, result, samples[3::4]) == pytest.approx([result.snr_db], abs=1)
    layers = [operator for operator in result.after.json["operators"] if operator["macs"] > 0]
    assert {(layer["kernel"].split()[0], layer["general_cycles"]) for layer in layers} == {("dsp", 0)}


def test_only_the_layers_around_the_worst_tensor_get_16_bits():
    m = Model()
    x = m.Relu(m.conv(m.Relu(m.conv(m.input(1, 4, 8, 8), 4, 4)), 4, 4))
    # One large channel, which the next layer ignores, takes all the steps of the third layer's result.
    x = m.Conv(x, m.values(4, 4, 1, 1), F([900, 0, 0, 0]))
    x = m.Conv(x, m.values(4, 4, 1, 1) * F([0, 1, 1, 1]).reshape(4, 1, 1))
    model = m.proto(m.conv(x, 4, 4)).SerializeToString()
    result = snugc.quantize(model, drawn(32), min_snr=28)
    assert [layer.bits for layer in result.layers] == [8, 8, 16, 16, 8]
    assert max(result.snr_db_by_method.values()) < 15
    assert [operator.type for operator in result.after.operators].count("dequantize") == 1
    with pytest.raises(snugc.DoesNotFit, match=r"the SNR is \d\d\.\d dB, not 90"):
        snugc.quantize(model, drawn(32), min_snr=90)


@pytest.mark.parametrize("name", ["residual", "grouped_transposed", "bias_in_a_row"])
def test_layers_are_split_for_a_goal_beyond_int8_weights(name):
    model, samples = network(name), drawn(16)
    goal_db = 60
    result = snugc.quantize(model.SerializeToString(), samples, min_snr=goal_db)
    assert any(layer.is_split for layer in result.layers)
    assert snr_db(model, result, samples[3::4])[0] > goal_db - 1
    assert [operator.type for operator in result.after.operators].count("dequantize") == 1


def test_the_bias_takes_back_what_rounded_weights_add():
    m = Model()
    weights = np.full((256, 3), 0.4, F)
    weights[0] = 127  # so that all the others round to 0
    model = m.proto(m.Gemm(m.Flatten(m.input(1, 4, 8, 8)), weights, m.values(3), alpha=2.0, beta=3.0))
    samples = drawn(32) + F(1)
    assert snr_db(model, snugc.quantize(model.SerializeToString(), samples), samples)[0] > 25  # else 7


def test_scores_do_not_share_a_scale_with_the_boxes_beside_them():
    m = Model()
    x = m.input(1, 4, 8, 8)
    model = m.proto(m.Concat(m.Mul(m.conv(x, 4, 4), F(100)), m.Sigmoid(m.conv(x, 4, 2)), axis=1))
    samples = drawn(16)
    (got,) = snugc.run(
        snugc.quantize(model.SerializeToString(), samples).model, samples[0], executor="interpreter"
    )
    np.testing.assert_allclose(got[:, 4:], reference(model, {x: samples[0]})[0][:, 4:], atol=0.05)


def test_an_outlier_is_clipped():
    samples = drawn(256)
    samples[0, 0, 0, 4, 4] = 100
    result = snugc.quantize(network("residual").SerializeToString(), samples)
    assert result.snr_db > result.snr_db_by_method["min-max"] + 6


def test_samples_that_are_held_back_set_no_range():
    model, samples = network("bias_in_a_row").SerializeToString(), drawn(16)
    samples[3::4] *= 10
    assert snugc.quantize(model, samples).snr_db < 3


def test_images_and_arrays_in_a_folder_become_the_models_input(tmp_path):
    (tmp_path / "class").mkdir()
    wide = np.zeros((40, 120, 3), np.uint8)
    wide[:, 20:100] = 255, 51, 0
    Image.fromarray(wide).save(tmp_path / "a.PNG")
    Image.fromarray(np.full((4, 4), 0x3300, np.uint16)).save(tmp_path / "b.png")
    (tmp_path / "notes.txt").write_text("not a sample")
    pixels = Pixels(mean=[0.5, 0, 0], std=[0.25], bgr=True)
    for shape, axes in ([1, 3, 4, 4], (0, 2, 3, 1)), ([1, 4, 4, 3], (0, 1, 2, 3)):
        np.save(tmp_path / "class/c.npy", np.ones([2, *shape[1:]]))
        samples = samples_of([tmp_path], [Input("x", np.dtype(F), shape)], pixels)
        colours = [[0, 0.8, 2], [0.8, 0.8, -1.2], [1, 1, 1], [1, 1, 1]]
        for sample, colour in zip(samples, colours, strict=True):
            np.testing.assert_allclose(
                sample["x"].transpose(axes), np.tile(F(colour), (1, 4, 4, 1)), strict=True
            )


def test_the_command_takes_several_inputs_and_fixes_free_axes(tmp_path):
    m = Model()
    x, y = m.input(1, 4, 8, 8, declared=["batch", 4, "height", "width"]), m.input(1, 4, 8, 8)
    model = saved(m.proto(m.Add(m.conv(x, 4, 4), m.conv(y, 4, 4))), tmp_path)
    np.save(tmp_path / "x.npy", drawn(8)[:, 0].astype(np.float64))
    np.save(tmp_path / "y.npy", drawn(8, seed=2))
    command = [
        SNUGC,
        "quantize",
        model,
        "--calibration",
        "x.npy",
        "y.npy",
        "-o",
        "out.onnx",
        "--target=cortex-m55",
    ]
    results = []
    for _ in range(2):
        result = call(*command, "--with=optimize=speed", env=ENVIRONMENT, cwd=tmp_path)
        results.append((tmp_path / "out.onnx").read_bytes())
    report = snugc.analyze(results[0], target="cortex-m55", optimize="speed")
    assert (result.stderr, results[1]) == ("", results[0])
    assert f"{report.estimated_cycles:,}" in result.stdout
    assert [(port.dtype, port.shape) for port in report.inputs + report.outputs] == [
        ("float32", [1, 4, 8, 8])
    ] * 3
    onnx.checker.check_model(results[0])
    command[7] = "x.npy"
    assert "would be lost" in call(*command, env=ENVIRONMENT, cwd=tmp_path, status=2).stderr


def with_nan(samples):
    samples[0, 0, 0, 0, 0] = np.nan
    return samples


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (drawn(3), "at least 4 samples"),
        (drawn(8)[..., 1:], "not samples of the input 'v1', of 1x4x8x8"),
        (drawn(8).astype(np.uint8), "holds uint8"),
        (with_nan(drawn(8)), "NaN"),
        (with_nan(drawn(8))[::-1], "NaN"),
        ([drawn(8), drawn(8)], "for each input"),
        ("none.npy", "cannot read none.npy"),
        (DIGITS, "not a .npy file"),
        (DIGITS.parents[2] / "cmake", "no .npy files and no images"),
    ],
)
def test_wrong_samples_are_refused(data, words):
    with pytest.raises(snugc.InvalidInput, match=words):
        snugc.quantize(network("padded").SerializeToString(), data)


def test_wrong_models_are_refused():
    m = Model()
    no_layers = m.proto(m.Relu(m.input(1, 4, 8, 8))).SerializeToString()
    done = snugc.quantize(network("bias_in_a_row").SerializeToString(), drawn(4)).model
    for model, words in (
        (DIGITS, "not an ONNX model"),
        (no_layers, "no float32 conv"),
        (done, "quantised already"),
    ):
        with pytest.raises(snugc.Error, match=words):
            snugc.quantize(model, drawn(4))


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["sweep", "m.onnx"], 'pip install "."'),
        (["quantize", "m.onnx", "--calibration=x.npy", "--output=out.onnx"], 'pip install ".[quantize]"'),
    ],
)
def test_without_the_package_a_command_says_how_to_get_it(words, advice, tmp_path):
    (tmp_path / "snugc.py").write_text("raise SystemExit(0)")  # nothing may come from the current folder
    for python in (sys.executable, str(tmp_path / "no-python")):
        result = call(SNUGC, *words, env={"SNUGC_PYTHON": python}, cwd=tmp_path, status=2)
        assert advice in result.stderr


def test_without_onnx_runtime_it_says_how_to_get_that(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(snugc.InvalidInput, match=r"-m pip install onnxruntime$"):
        snugc.quantize("model.onnx", "samples.npy")
