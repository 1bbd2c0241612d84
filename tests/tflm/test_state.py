"""Models with state against TensorFlow Lite Micro, over consecutive runs."""

import json
import os

import numpy as np
import pytest
from command_line import STRICT, call, saved, snugc, written
from stateful_models import MODELS, add, assign, call_once, constant_like, less, lstm, read, subgraph
from tflite_micro.python.tflite_micro import runtime
from tflite_model import Model, as_list

SEEDS = int(os.environ.get("SNUGC_TFLM_SEEDS", "25"))
RUNS = 12


def tflm_runs(path, inputs, output_count):
    interpreter = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=1 << 20)
    runs = []
    for values in zip(*inputs, strict=True):
        for index, value in enumerate(values):
            interpreter.set_input(value, index)
        interpreter.invoke()
        runs.append([interpreter.get_output(index) for index in range(output_count)])
    return [np.stack(output) for output in zip(*runs, strict=True)]


def case(name, seed, directory):
    """Returns a model's path, its input files, and TFLM's outputs."""
    model = Model([seed, *name.encode()])
    outputs = as_list(MODELS[name](model))
    path = written(directory / "model.tflite", model, outputs)
    inputs = [model.values((RUNS, *tensor.shape), tensor.dtype) for tensor in model.inputs]
    files = [saved(directory / f"input{index}.npy", values) for index, values in enumerate(inputs)]
    return path, files, tflm_runs(path, inputs, len(outputs))


def compare(name, seed, directory, *flags):
    """Returns the number of distinct values in the model's first output."""
    path, files, expected = case(name, seed, directory)
    snugc("run", path, "-o", directory / "out", *flags, "-i", *files)
    for index, values in enumerate(expected):
        actual = np.load(directory / "out" / f"output{index}.npy")
        tolerance = 1e-5 * np.abs(values).max() if values.dtype.kind == "f" else 0
        np.testing.assert_allclose(actual, values, 0, tolerance, err_msg=f"seed {seed}", strict=True)
    return len(np.unique(expected[0]))


@pytest.mark.parametrize("name", MODELS)
def test_interpreter(name, tmp_path):
    distinct = [compare(name, seed, tmp_path, "--executor", "interpreter") for seed in range(SEEDS)]
    assert np.median(distinct) > 20, "outputs that are saturated or constant show little"


@pytest.mark.parametrize("name", MODELS)
def test_generated_code(name, tmp_path):
    for seed in range(max(SEEDS // 25, 1)):
        compare(name, seed, tmp_path, *[["--target", "portable"], ["--optimize", "speed"]][seed % 2])


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("name", ["stacked_lstms", "svdf_int16"])
def test_generated_code_on_a_board(name, target, tmp_path):
    for seed in range(max(SEEDS // 25, 1)):
        compare(name, seed, tmp_path, "--target", target, "--stream-input")


def test_validate_names_the_first_run_that_differs(tmp_path):
    path, files, (expected,) = case("sliding_window", 0, tmp_path)
    assert "In each of 8 consecutive runs" in snugc("validate", path)
    expected[4].flat[0] ^= 1
    wrong = saved(tmp_path / "wrong.npy", expected)
    assert "In run 5, after 4" in snugc("validate", path, "-i", *files, "--expect", wrong, status=1)
    short = saved(tmp_path / "short.npy", expected[:3])
    assert "of 12 runs, but" in snugc("validate", path, "-i", *files, "--expect", short, status=2)


def test_inputs_must_agree_on_the_number_of_runs(tmp_path):
    path, files, _ = case("branches", 0, tmp_path)
    saved(files[1], np.load(files[1])[:2])
    assert "holds 2 runs, but" in snugc("run", path, "-o", tmp_path / "out", "-i", *files, status=2)


COUNTER = r"""
#include <stdio.h>
#include <string.h>
#include "net.h"

static float arena[NET_ARENA_BYTES / sizeof(float)] __attribute__((aligned(NET_ALIGNMENT)));
static net_context context = {.arena = arena};

static void count(float step) {
  memcpy(net_input(&context, 0), &step, sizeof step);
  if (net_run(&context) == 0) printf("%g ", *(const float *)net_output(&context, 0));
}

int main(void) {
  const struct { size_t offset, bytes; } spans[NET_STATE_COUNT] = NET_STATE_SPANS;
  char kept[NET_PERSISTENT_BYTES];
  if (net_init(&context) != 0) return 1;
  count(1), count(2);
  memcpy(kept, (char *)arena + spans[0].offset, spans[0].bytes);
  if (net_init(&context) != 0) return 1;
  count(10);
  memcpy((char *)arena + spans[0].offset, kept, spans[0].bytes);
  count(4);
}
"""


def test_init_resets_a_carried_state_and_firmware_can_restore_it(tmp_path):
    model = Model(0)
    total, step = model.input([1], "float32"), model.input([1], "float32")
    path = written(tmp_path / "model.tflite", model, [add(model, total, step), add(model, step, total)])
    assert "4 are state" in snugc("compile", path, "--carry", "1:t0", "-o", tmp_path / "net")
    report = json.loads((tmp_path / "net/report.json").read_text())
    assert report["memories"][0]["persistent_bytes"] == 4
    assert [len(report["inputs"]), len(report["outputs"])] == [1, 1]
    (tmp_path / "main.c").write_text(COUNTER)
    sources = [tmp_path / "main.c", *(tmp_path / "net").glob("*.c")]
    call("cc", *STRICT, "-I", tmp_path / "net", *sources, "-lm", "-o", tmp_path / "counter")
    assert call(tmp_path / "counter").stdout == "1 3 10 7 "


def test_a_variable_that_only_an_initialiser_assigns_can_be_weights(tmp_path):
    model = Model(0)
    x, matrix = model.input((1, 4), "float32"), model.tensor((4, 4), "float32")
    call_once(model, lambda inner: assign(inner, "matrix", constant_like(inner, matrix)))
    inputs = [x, read(model, "matrix", matrix), None]
    y = model.apply("FULLY_CONNECTED", inputs, model.like(x, x.shape), "FullyConnected")
    report = json.loads(snugc("analyze", written(tmp_path / "model.tflite", model, y), "--json"))
    assert report["memories"][0]["persistent_bytes"] == 0
    assert report["macs"] == 16


def growing_variable(model):
    x = model.input([3], "float32")
    y = read(model, "v", x)
    assign(model, "v", model.input([4], "float32"))
    return y


def late_initialiser(model):
    x = model.input([3], "float32")
    y = read(model, "v", x)
    call_once(model, lambda inner: assign(inner, "v", constant_like(inner, x)))
    return y


def calling(model, index):
    x = model.input([1], "float32")
    indices = {"thenSubgraphIndex": index, "elseSubgraphIndex": index}
    return model.apply("IF", [less(model, x, x), x], model.like(x, x.shape), "If", **indices)


def unknown_in_a_branch(model):
    like = model.tensor([1], "float32")
    index = subgraph(model, [like], lambda inner, x: inner.apply("UNIQUE", [x], inner.like(x, x.shape)))
    return calling(model, index)


def read_without_handle(model):
    x = model.input([3], "float32")
    return model.apply("READ_VARIABLE", [x], model.like(x, x.shape))


@pytest.mark.parametrize(
    ("build", "status", "reason"),
    [
        (lambda model: lstm(model, "int8", extra_inputs=[10]), 3, "peepholes"),
        (lambda model: lstm(model, "int8", extra_inputs=[16]), 3, "a projection"),
        (lambda model: lstm(model, "int8", extra_inputs=[21]), 3, "layer normalisation"),
        (lambda model: lstm(model, "float32", fusedActivationFunction=1), 3, "activation is not TANH"),
        (lambda model: lstm(model, "float32", extra_inputs=[2]), 2, "inputs 1 and 2 differ"),
        (growing_variable, 3, "'v' changes from float32 3 to float32 4"),
        (late_initialiser, 3, "'v' is used before it"),
        (lambda model: calling(model, 0), 3, "more than 16 deep"),
        (lambda model: calling(model, 7), 2, "refers to subgraph 7"),
        (unknown_in_a_branch, 3, "operator 0 of subgraph 1, UNIQUE"),
        (read_without_handle, 2, "not the handle of a variable"),
    ],
)
def test_a_refusal_names_its_cause(build, status, reason, tmp_path):
    model = Model(0)
    assert reason in snugc("analyze", written(tmp_path / "model.tflite", model, build(model)), status=status)
