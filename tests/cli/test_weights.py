"""Weights in a file: what the code accepts, and what it takes to write them."""

import json
import resource
import signal

import numpy as np
import onnx
import pytest
import tflite_model
from command_line import DIGITS, SNUGC, STRICT, call, contents, snugc, tflm_output, written
from onnx_model import Model, check, saved

MAIN = """
#include <stdio.h>
#include "net.h"

static uint8_t arena[NET_ARENA_BYTES] NET_ARENA_ATTRIBUTES;
static uint8_t weights[1 << 20] NET_FLASH_ATTRIBUTES;

int main(int argc, char **argv) {
  net_context context = {.arena = arena, .weights = weights};
#ifdef NET_LINK_WEIGHTS
  context.weights = net_weights_file;
#endif
  if (argc != 4 || fread(weights, 1, sizeof weights, fopen(argv[1], "rb")) == 0) return 1;
  const int status = net_init(&context);
  if (status != 0) return status == NET_ERROR_WEIGHTS && net_run(&context) == status ? 3 : 1;
  if (net_check_weights(context.weights, NET_WEIGHTS_BYTES - 1) != NET_ERROR_WEIGHTS) return 1;
  if (net_check_weights(context.weights, NET_WEIGHTS_BYTES) != 0) return 4;
  if (fread(net_input(&context, 0), NET_INPUT0_BYTES, 1, fopen(argv[2], "rb")) != 1) return 1;
  if (net_run(&context)) return 1;
#ifdef UPDATABLE
  const net_quantization in = net_input_quantization(&context, 0), out = net_output_quantization(&context, 0);
  printf("[%.9g, %d, %.9g, %d]", in.scale, (int)in.zero_point, out.scale, (int)out.zero_point);
#endif
  return fwrite(net_output(&context, 0), NET_OUTPUT0_BYTES, 1, fopen(argv[3], "wb")) != 1;
}
"""


def trained(path, seed, channels=8):
    """One architecture. Each seed gives other weights, scales and zero points."""
    m = tflite_model.Model(seed)
    x = m.input([1, 9, 9, channels])
    window = {"strideW": 1, "strideH": 1, "fusedActivationFunction": 3}
    values = m.values([channels, 3, 3, channels], "int8")
    values[seed % channels] = 0
    scales = [m.near(0.001) for _ in range(channels)]
    weights = m.tensor(values.shape, scale=scales, zero_point=0, data=values)
    y = m.apply("CONV_2D", [x, weights], m.tensor(x.shape), "Conv2D", **window)
    y = m.apply("ADD", [x, y], m.tensor(x.shape), "Add")
    y = m.apply("MEAN", [y, m.integers([1, 2])], m.tensor([1, channels]), "Reducer")
    weights = m.constant([5, channels], scale=m.near(0.004), zero_point=0)
    y = m.apply("FULLY_CONNECTED", [y, weights, None], m.tensor([1, 5]), "FullyConnected")
    return written(path, m, y), x, y


def firmware(model, folder, *flags, defines=()):
    snugc("compile", model, "-o", folder, "--weights", "bin", *flags)
    (folder / "main.c").write_text("#define UPDATABLE\n" * ("--updatable" in flags) + MAIN)
    call(
        "gcc", "-std=c99", *STRICT, *defines, f"-Wa,-I{folder}", *folder.glob("*.[cS]"), "-o", folder / "main"
    )
    values = np.random.default_rng(0).integers(-128, 128, [1, 9, 9, 8], "int8")
    values.tofile(folder / "input")

    def infer(weights, of=None, status=0):
        printed = call(folder / "main", weights, folder / "input", folder / "output", status=status).stdout
        if of:
            assert (folder / "output").read_bytes() == tflm_output(of, values).tobytes()
        return printed

    return infer


def test_only_the_codes_own_file_is_accepted(tmp_path):
    first, second = (trained(tmp_path / f"{seed}.tflite", seed)[0] for seed in (1, 2))
    infer = firmware(first, tmp_path / "first")
    infer(tmp_path / "first/net.weights", of=first)
    snugc("compile", second, "-o", tmp_path / "second", "--weights", "bin")
    infer(tmp_path / "second/net.weights", status=3)

    whole = (tmp_path / "first/net.weights").read_bytes()
    assert whole[:24] == b"SNUGCWTS\2\0\0\0\0\0\0\0" + len(whole).to_bytes(8, "little")
    for damaged in (
        whole[:-1] + bytes([whole[-1] ^ 1]),
        whole[: len(whole) // 2],
        whole[:8] + b"\1" + whole[9:],
    ):
        (tmp_path / "damaged").write_bytes(damaged)
        infer(tmp_path / "damaged", status=3)


@pytest.mark.parametrize("flags", [[], ["--updatable"]])
def test_parts_of_two_versions_are_refused(flags, tmp_path):
    for version in (1, 2):
        m = Model(seed=version)
        model = saved(m.proto(m.MatMul(m.input(1, 30), m.values(30, 21))), tmp_path)
        infer = firmware(model, tmp_path / str(version), *flags)
    old, new = ((tmp_path / f"{version}/net.weights").read_bytes() for version in (1, 2))
    assert old[:40] == new[:40]
    infer(tmp_path / "2/net.weights")
    # net_init sees a download that stopped, and net_check_weights one that missed a block.
    for mixed, status in (
        (new[:999] + old[999:], 3),
        (old[:999] + new[999:], 3),
        (new[:999] + old[999:1003] + new[1003:], 4),
    ):
        (tmp_path / "mixed").write_bytes(mixed)
        infer(tmp_path / "mixed", status=status)


def test_the_stub_links_the_file(tmp_path):
    model = trained(tmp_path / "model.tflite", 1)[0]
    firmware(model, tmp_path / "out", defines=["-DNET_LINK_WEIGHTS"])(model, of=model)


@pytest.mark.parametrize("target", ["host", "portable"])
def test_retrained_weights_are_swapped_in(target, tmp_path):
    flags = ["--updatable", "--target", target]
    infer = firmware(trained(tmp_path / "first.tflite", 1)[0], tmp_path / "first", *flags)
    for seed in range(2, 8):
        model, x, y = trained(tmp_path / "next.tflite", seed)
        snugc("compile", model, "-o", tmp_path / "next", *flags)
        printed = json.loads(infer(tmp_path / "next/net.weights", of=model))
        assert printed == pytest.approx([x.scale, x.zero_point, y.scale, y.zero_point])
    snugc("compile", trained(tmp_path / "wider.tflite", 1, 12)[0], "-o", tmp_path / "next", *flags)
    infer(tmp_path / "next/net.weights", status=3)


@pytest.mark.parametrize("flags", [[], ["--weights=bin"], ["--weights=bin", "--weight-layout=zdnn"]])
def test_eager_constants_give_the_same_bytes(flags, tmp_path):
    m = Model()
    x = m.BatchNormalization(m.conv(m.input(1, 3, 6, 6), 3, 8), *(m.values(8) + 1.5 for _ in range(4)))
    chain = m.Reshape(m.Mul(m.Transpose(m.values(7, 288)), m.values(7)), np.array([288, 7]))
    model = saved(m.proto(m.MatMul(m.Flatten(x), chain)), tmp_path)
    snugc("compile", model, "-o", tmp_path / "lazy", *flags)
    snugc("compile", model, "-o", tmp_path / "eager", *flags, "--eager-constants")
    assert contents(tmp_path / "lazy") == contents(tmp_path / "eager")
    assert "mul(transpose(file" in snugc("analyze", model, "--dump=lower", *flags)


def test_equal_weights_are_stored_once(tmp_path):
    m = Model()
    x, same = m.input(1, 64), m.values(64, 64)
    for weights in (same, m.values(64, 64), same.copy()):
        x = m.Tanh(m.MatMul(x, weights))
    model = saved(check(m, x, tmp_path, compiles=True), tmp_path)
    assert json.loads(snugc("analyze", model, "--json"))["memories"][-1]["bytes"] < 3 * same.nbytes


@pytest.mark.parametrize("layout", ["native", "zdnn"])
def test_one_tensor_may_be_larger_than_memory(layout, tmp_path):
    rows, columns = 4096, 12288  # 192 MiB
    with (tmp_path / "data").open("wb") as file:
        file.truncate(4 * rows * columns)
    m = Model()
    weights = onnx.TensorProto(name="w", data_type=1, dims=[columns, rows], data_location=1)
    weights.external_data.add(key="location", value="data")
    m.initializers.append(weights)
    model = saved(m.proto(m.MatMul(m.input(1, rows), m.Mul(m.Transpose("w"), m.values(columns)))), tmp_path)
    command = [SNUGC, "compile", model, "-o", tmp_path / "out", "--weights=bin", f"--weight-layout={layout}"]
    peak_kib = int(call("time", "--format=%M", *command).stderr)
    assert peak_kib < 100 << 10
    assert (tmp_path / "out/net.weights").stat().st_size > 2 * rows * columns


def test_a_full_disk_leaves_the_earlier_output_whole(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    m = Model()
    model = saved(m.proto(m.MatMul(m.input(1, 1024), m.values(1024, 1500))), tmp_path)
    snugc("compile", DIGITS, "-o", tmp_path / "out", "--weights=bin")
    earlier = contents(tmp_path / "out")
    message = snugc(
        "compile", model, "-o", tmp_path / "out", "--weights=bin", status=2, preexec_fn=limit_files
    )
    assert "net.weights: File too large" in message
    assert contents(tmp_path / "out") == earlier
