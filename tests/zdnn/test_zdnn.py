"""--weight-layout zdnn: what zDNN's calls take, and the code on a big-endian CPU."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import STRICT, call, snugc
from onnx_model import Model, assert_close, reference, report_of, run, saved

ZDNN = "--weight-layout=zdnn"
LAYOUTS = ["1D", "2D", "2DS", "3DS", "HWCK"]
USAGES = ["weights", "biases", "hidden_weights", "hidden_biases"]
S390X = ["s390x-linux-gnu-gcc", "-static"]


def coarse(m, *shape):
    """Values that DLFLOAT16 holds exactly."""
    return np.round(m.values(*shape) * 16) / 64


def values_in(sticks, layout, dims, gates):
    """By zDNN's formula for the place of each element. Gates come first. All else must be zeros."""
    places = {"1D": [3], "2D": [2, 3], "2DS": [0, 3], "3DS": [0, 2, 3], "HWCK": [0, 1, 2, 3]}[layout]
    gate, *given = np.indices([max(gates, 1), *dims])
    index, extents = np.zeros((4, *gate.shape), int), np.ones(4, int)
    index[places], extents[places] = given, dims
    gate_tiles, pages = -(-extents[3] // 64), -(-extents[2] // 32)
    tile, tiles = gate * gate_tiles + index[3] // 64, max(gates, 1) * gate_tiles
    outer = tile * extents[0] + index[0] if layout == "HWCK" else index[0] * tiles + tile
    at = (
        2048 * ((outer * extents[1] + index[1]) * pages + index[2] // 32)
        + 64 * (index[2] % 32)
        + index[3] % 64
    )
    all_cells = np.frombuffer(sticks, ">u2").astype(np.int64)
    assert len(all_cells) == 2048 * extents[0] * extents[1] * tiles * pages
    cells = all_cells[at]
    assert not np.delete(all_cells, at.ravel()).any()
    values = (-1.0) ** (cells >> 15) * 2.0 ** ((cells >> 9 & 63) - 31) * (1 + (cells & 511) / 512)
    return np.where(cells & 0x7FFF, values, 0)[slice(None) if gates else 0]


def recurrent(m, kind, x, directions, inputs, units, **attributes):
    """Gives its output, and the arguments of its call, each as gate, direction, row and unit."""
    order = [2, 0, 3, 1] if kind == "LSTM" else [0, 1, 2]
    rows = len(order) * units
    w, r, b = (
        coarse(m, directions, rows, inputs),
        coarse(m, directions, rows, units),
        coarse(m, directions, 2 * rows),
    )
    by_gate = [np.stack(np.split(each, len(order), 1))[order] for each in (w, b[:, :rows], r, b[:, rows:])]
    arguments = [
        (f"zdnn_{kind.lower()}", usage, *(("3DS", each.swapaxes(2, 3)) if each.ndim == 4 else ("2DS", each)))
        for usage, each in zip(USAGES, by_gate, strict=True)
    ]
    return getattr(m, kind)(x, w, r, b, hidden_size=units, **attributes), arguments


def network():
    """Every call, among layers whose constants stay native. It gives the arguments that they should have."""
    m = Model()
    filters, stack, matrix, bias = (
        coarse(m, 66, 3, 3, 2),
        coarse(m, 2, 33, 70),
        coarse(m, 9, 70),
        coarse(m, 9),
    )
    x = m.Conv(m.input(1, 3, 4, 3), filters)
    x = m.Conv(x, m.values(66, 1, 1, 1), m.values(66), group=66)
    x = m.Gemm(
        m.Reshape(m.MatMul(m.Reshape(x, np.array([2, 4, 33])), stack), np.array([8, 70])),
        matrix,
        bias,
        transB=1,
    )
    x = m.Reshape(m.Mul(m.Tanh(x), m.values(8, 9)), np.array([8, 1, 9]))
    x, both = recurrent(m, "LSTM", x, 2, 9, 70, direction="bidirectional")
    x, back = recurrent(
        m, "GRU", m.Reshape(x, np.array([8, 1, 140])), 1, 140, 5, direction="reverse", linear_before_reset=1
    )
    arguments = [
        ("zdnn_conv2d", "kernel", "HWCK", filters.transpose(2, 3, 1, 0)),
        ("zdnn_conv2d", "bias", "1D", np.zeros(66)),
        ("zdnn_matmul_op", "input_b", "3DS", stack),
        ("zdnn_matmul_op", "input_c", "2DS", np.zeros((2, 70))),
        ("zdnn_matmul_op", "input_b", "2D", matrix.T),
        ("zdnn_matmul_op", "input_c", "1D", bias),
    ]
    return m, m.proto(x), arguments + both + back


def build(folder, compiler, *sources, status=0):
    flags = ["-std=c99", "-DNET_LINK_WEIGHTS", f"-Wa,-I,{folder}", f"-I{folder}", *STRICT]
    sources = [*sources, *folder.glob("*.[cS]")]
    return call(*compiler, *flags, *sources, "-o", folder / "program", "-lm", status=status)


@pytest.mark.parametrize(
    ("flags", "is_big_endian"),
    [
        ([], True),
        (["--weights=bin", "--target=portable"], True),
        (["--weights=bin", "--updatable"], False),
        (["--weights=bin", "--target=s390x"], True),
    ],
)
def test_the_header_describes_what_each_call_takes(flags, is_big_endian, tmp_path):
    m, model, arguments = network()
    snugc("compile", saved(model, tmp_path), "-o", tmp_path / "c", ZDNN, *flags)
    build(tmp_path / "c", S390X if is_big_endian else ["cc"], Path(__file__).with_name("wrap_parts.c"))
    dtype = ">f4" if is_big_endian else "<f4"
    (given,), (expected,) = m.feeds.values(), reference(model, m.feeds)
    command = [*["qemu-s390x"] * is_big_endian, tmp_path / "c/program"]
    printed = subprocess.run(command, input=given.astype(dtype).tobytes(), capture_output=True, check=True)
    output, *parts = printed.stdout.decode().splitlines()
    got = np.frombuffer(bytes.fromhex(output), dtype).astype(np.float32)
    assert_close([got.reshape(expected.shape)], [expected])

    for part, (*names, values) in zip(parts, arguments, strict=True):
        function, argument, *numbers, sticks = part.split()
        layout, gates, concat_info, *dims = map(int, numbers)
        assert [function, argument, LAYOUTS[layout]] == names
        assert concat_info == (gates and 10 * gates + 256 * (USAGES.index(argument) + 1))
        np.testing.assert_array_equal(values_in(bytes.fromhex(sticks), LAYOUTS[layout], dims, gates), values)
    header = (tmp_path / "c/net.h").read_text()
    assert "zdnn_lstm: BIDIR" in header
    assert "zdnn_gru: BWD" in header


def test_the_report_lists_both_directions_as_one_tensor(tmp_path):
    constants = report_of(network()[1], tmp_path, ZDNN, "--eager-constants")["constants"]
    shapes = [each["shape"] for each in constants if each["layout"] == "FICO"]
    assert shapes == [[4, 2, 9, 70], [4, 2, 70], [4, 2, 70, 70], [4, 2, 70]]


def test_one_direction_may_be_all_that_is_used(tmp_path):
    m = Model()
    x, _ = recurrent(m, "LSTM", m.input(3, 1, 4), 2, 4, 5, direction="bidirectional")
    model = m.proto(m.Slice(x, *(np.array([each]) for each in (1, 2, 1))))
    assert_close(run(model, m.feeds.values(), tmp_path, ZDNN, compiles=True), reference(model, m.feeds))


def gates(m, count):
    return m.input(2, 1, 3), m.values(1, 4 * count, 3), m.values(1, 4 * count, 4)


LAYERS = {
    "groups": (False, lambda m: m.Conv(m.input(1, 4, 5, 5), m.values(4, 2, 3, 3), group=2)),
    "depthwise": (False, lambda m: m.Conv(m.input(1, 4, 5, 5), m.values(4, 1, 3, 3), group=4)),
    "one channel": (True, lambda m: m.Conv(m.input(1, 1, 5, 5), m.values(4, 1, 3, 3))),
    "dilation": (False, lambda m: m.Conv(m.input(1, 4, 5, 5), m.values(4, 4, 2, 2), dilations=[2, 1])),
    "transposed": (
        False,
        lambda m: m.ConvTranspose(m.input(1, 4, 5, 5), m.values(4, 4, 3, 3), strides=[2, 2]),
    ),
    "stride 13": (True, lambda m: m.Conv(m.input(1, 2, 30, 3), m.values(2, 2, 2, 2), strides=[13, 1])),
    "stride 14": (False, lambda m: m.Conv(m.input(1, 2, 30, 3), m.values(2, 2, 2, 2), strides=[14, 1])),
    "64 taps": (True, lambda m: m.Conv(m.input(1, 2, 70, 3), m.values(2, 2, 64, 2))),
    "65 taps": (False, lambda m: m.Conv(m.input(1, 2, 70, 3), m.values(2, 2, 65, 2))),
    "32,768 columns": (True, lambda m: m.MatMul(m.input(1, 2), m.values(2, 32768))),
    "32,769 columns": (False, lambda m: m.MatMul(m.input(1, 2), m.values(2, 32769))),
    "32,769 rows": (False, lambda m: m.MatMul(m.input(1, 32769), m.values(32769, 2))),
    "plain recurrence": (False, lambda m: m.RNN(*gates(m, 1), hidden_size=4)),
    "early reset": (False, lambda m: m.GRU(*gates(m, 3), hidden_size=4)),
    "relu": (False, lambda m: m.LSTM(*gates(m, 4), hidden_size=4, activations=["Sigmoid", "Relu", "Relu"])),
}


@pytest.mark.parametrize("name", LAYERS)
def test_only_what_zdnn_can_run_is_stickified(name, tmp_path):
    (has_sticks, layer), m = LAYERS[name], Model()
    constants = report_of(m.proto(layer(m)), tmp_path, ZDNN)["constants"]
    assert {each["layout"] != "native" for each in constants} == {has_sticks}


@pytest.mark.parametrize(("target", "compiler"), [("portable", S390X), ("s390x", ["cc"])])
def test_a_file_of_floats_does_not_build_for_the_other_byte_order(target, compiler, tmp_path):
    m = Model()
    model = saved(m.proto(m.MatMul(m.input(1, 4), m.values(4, 4))), tmp_path)
    snugc("compile", model, "-o", tmp_path / "c", "--weights=bin", f"--target={target}")
    assert "this model's file of weights is" in build(tmp_path / "c", compiler, status=1).stderr


def test_an_ibm_z_has_each_constant_once(tmp_path):
    m = Model()
    model = m.proto(m.Gather(m.values(1000, 10), m.feed(np.array([3]))))
    for target, copies in ("host", 2), ("s390x", 1):
        snugc(
            "compile",
            saved(model, tmp_path),
            "-o",
            tmp_path / "c",
            ZDNN,
            "--weights=bin",
            f"--target={target}",
        )
        constants = json.loads((tmp_path / "c/report.json").read_text())["constants"]
        assert [each["bytes"] for each in constants] == [40000] * copies


def test_validate_expects_the_rounding_of_zdnn_in_weights_alone(tmp_path):
    m = Model()
    x, weights = m.input(1, 40, 40), m.constant(m.values(40, 40))
    model = saved(m.proto(m.MatMul(x, weights), m.Mul(x, weights)), tmp_path)
    assert "agrees with the interpreter" in snugc("validate", model, ZDNN, "--target=s390x")


@pytest.mark.parametrize("place", [(0, 0), (39, 69)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_nan_is_refused_by_name(place, sign, tmp_path):
    m = Model()
    values = m.values(40, 70)
    values[place] = np.copysign(np.nan, sign)
    x, weights = m.input(1, 40), m.constant(values)
    model = saved(m.proto(m.MatMul(x, weights)), tmp_path)
    assert f"'{weights}' holds a NaN" in snugc("compile", model, "-o", tmp_path / "out", ZDNN, status=2)
    assert not (tmp_path / "out").exists()
