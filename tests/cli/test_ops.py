"""The list of operators, dilation in TensorFlow's form, and custom operators."""

import json

import numpy as np
import pytest
from command_line import ROOT, STRICT, call, saved, snugc, tflm_output, written
from tflite_model import Model

VALID = 1


def test_the_docs_list_what_the_command_does():
    """After a change, put the output of `snugc ops --markdown` below the page's introduction."""
    assert (ROOT / "docs/supported.md").read_text().endswith(snugc("ops", "--markdown"))
    assert "CONV_2D" in snugc("ops", "--format", "tflite")
    assert "CONV_2D" not in snugc("ops", "--format", "onnx")


def convolution(m, x, pixels, weights, **options):
    y = m.tensor((x.shape[0], *pixels, 4), scale=0.4, zero_point=3)
    bias = m.tensor((4,), "int32", data=[9, -9, 0, 70], scale=x.scale * 0.01)
    filters = m.tensor(weights.shape, data=weights, scale=0.01, zero_point=0)
    return m.apply("CONV_2D", [x, filters, bias], y, "Conv2D", strideH=1, strideW=1, **options)


@pytest.mark.parametrize("is_signal", [False, True])
def test_space_to_batch_around_a_convolution_is_dilation(tmp_path, is_signal):
    height, taps, rate = (1, 1, 1) if is_signal else (7, 3, 2)
    weights = np.random.default_rng(1).integers(-127, 128, (4, taps, 3, 2), np.int8)
    plain = Model(1)
    x = plain.input((1, height, 10, 2), scale=0.05, zero_point=-20)
    y = convolution(plain, x, (height, 10), weights, dilationHFactor=rate, dilationWFactor=3)
    values = plain.values(x.shape, x.dtype)
    expected = tflm_output(written(tmp_path / "plain.tflite", plain, y), values)

    m = Model(1)
    spatial = slice(1, 2) if is_signal else slice(0, 2)
    blocks, pads, crops = ([rate, 3][spatial], [[2, 3], [3, 5]][spatial], [[0, 1], [0, 2]][spatial])
    x = m.input((1, *[height, 10][spatial], 2), **x.quantization)
    split = m.like(x, (3 * rate, *[6, 6][spatial], 2))
    m.apply("SPACE_TO_BATCH_ND", [x, m.integers(blocks), m.integers(pads)], split)
    if is_signal:
        split = m.apply("EXPAND_DIMS", [split, m.integers(1)], m.like(x, (3, 1, 6, 2)))
    y = convolution(m, split, (1 if is_signal else 4, 4), weights, padding=VALID)
    if is_signal:
        y = m.apply("RESHAPE", [y, m.integers([3, 4, 4])], m.like(y, (3, 4, 4)))
    y = m.apply(
        "BATCH_TO_SPACE_ND", [y, m.integers(blocks), m.integers(crops)], m.like(y, (*x.shape[:-1], 4))
    )
    model = written(tmp_path / "model.tflite", m, y)

    for executor in ("aot", "interpreter"):
        path = saved(tmp_path / "x.npy", values.reshape(x.shape))
        snugc("run", model, "-i", path, "-o", tmp_path / "out", "--executor", executor)
        np.testing.assert_array_equal(np.load(tmp_path / "out/output0.npy").ravel(), expected.ravel())
    kernels = [op["kernel"] for op in json.loads(snugc("analyze", model, "--json"))["operators"]]
    assert sum(not kernel.startswith(("fused into", "folded")) for kernel in kernels) == 1


def custom_model(path, name, shape=(2, 3)):
    m = Model(1)
    y = m.apply("CUSTOM", [m.input((2, 3))], m.tensor(shape, "float32"))
    m.file.operatorCodes[-1].customCode = name
    m.graph.operators[-1].customOptions = [5, 6, 7]
    return written(path, m, y)


def test_a_custom_operator_is_refused_by_name_or_declared(tmp_path):
    model = custom_model(tmp_path / "model.tflite", "Mine*/")
    message = snugc("compile", model, "-o", tmp_path / "net", status=3)
    assert "custom 'Mine*/'" in message
    assert "--custom-ops" in message
    snugc("compile", model, "-o", tmp_path / "net", "--custom-ops")
    header = (tmp_path / "net/net.h").read_text()
    assert "net_user_function net_custom_Mine_0x2a_0x2f;" in header
    assert "(int8 2x3) to (float32 2x3), with 3 bytes of options" in header
    call("c++", *STRICT, "-fsyntax-only", tmp_path / "net/net.h")


def test_a_custom_operator_needs_shapes(tmp_path):
    model = custom_model(tmp_path / "model.tflite", "Mine", shape=())
    assert "does not give the shape" in snugc("analyze", model, "--custom-ops", status=3)
    message = snugc("analyze", model, status=3)
    assert "does not give the shape" in message
    assert "--custom-ops" not in message


HALVING = """#include "net.h"
int net_custom_Half(const net_user_call *call) {
  const int8_t *in = net_user_input(call, 0, NULL);
  float *out = net_user_output(call, 0, NULL);
  for (int i = 0; i < 6; i++) out[i] = (float)in[i] / 2 + (float)call->options[0];
  return 0;
}
"""


def test_run_and_validate_take_the_users_functions(tmp_path):
    m = Model(1)
    half = m.apply("CUSTOM", [m.input((2, 3))], m.tensor((2, 3), "float32"))
    m.file.operatorCodes[-1].customCode, m.graph.operators[-1].customOptions = "Half", [5]
    model = written(tmp_path / "model.tflite", m, m.apply("NEG", [half], m.like(half, half.shape)))
    values, source = m.values((2, 3), "int8"), tmp_path / "half.c"
    source.write_text(HALVING)
    inputs, expected = ["-i", saved(tmp_path / "x.npy", values)], -(np.float32(values) / 2 + 5)

    assert "--custom-source" in snugc("run", model, "--custom-ops", "-o", tmp_path, *inputs, status=3)
    snugc("run", model, "--custom-source", source, "--target", "cortex-m4", "-o", tmp_path, *inputs)
    np.testing.assert_array_equal(np.load(tmp_path / "output0.npy"), expected)
    validate = ["validate", model, "--custom-source", source, *inputs, "--expect"]
    snugc(*validate, saved(tmp_path / "y.npy", expected))
    snugc(*validate, saved(tmp_path / "y.npy", expected + 1), status=1)
    source.write_text(HALVING.replace("Half", "Third"))
    assert "net_custom_Half" in snugc(*validate, tmp_path / "y.npy", status=2)


@pytest.mark.parametrize("flags", [[], ["--custom-ops"]])
def test_a_model_from_vela_is_recognised(tmp_path, flags):
    assert "Vela" in snugc("analyze", custom_model(tmp_path / "model.tflite", "ethos-u"), *flags, status=3)
