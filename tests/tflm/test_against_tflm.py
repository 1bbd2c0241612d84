"""snugc against TensorFlow Lite Micro itself, byte for byte, on seeded random models."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from random_models import MODELS, subscript, subscripted
from tflite_micro.python.tflite_micro import runtime
from tflite_model import Model, as_list

SNUGC = os.environ.get("SNUGC", Path(__file__).parents[2] / "build/release/snugc")
SEEDS = int(os.environ.get("SNUGC_TFLM_SEEDS", "25"))


def run_tflm(model_bytes, inputs, output_count):
    interpreter = runtime.Interpreter.from_bytes(model_bytes, arena_size=1 << 22)
    for index, values in enumerate(inputs):
        interpreter.set_input(values, index)
    interpreter.invoke()
    return [interpreter.get_output(index) for index in range(output_count)]


def assert_snugc_gives(expected, model_bytes, inputs, executor, directory, tolerance=0):
    """Floats may differ by `tolerance`, as a share of the largest expected value."""
    directory.mkdir()
    (directory / "model.tflite").write_bytes(model_bytes)
    command = [
        SNUGC,
        "run",
        directory / "model.tflite",
        "-o",
        directory / "out",
        "--executor",
        executor,
        "-i",
    ]
    for index, values in enumerate(inputs):
        command.append(directory / f"input{index}.npy")
        np.save(command[-1], values)
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    for index, values in enumerate(expected):
        actual = np.load(directory / "out" / f"output{index}.npy")
        where = f"output {index} in {directory}"
        if tolerance and values.dtype.kind == "f":
            np.testing.assert_allclose(
                actual, values, 0, tolerance * abs(values).max(), err_msg=where, strict=True
            )
        else:
            np.testing.assert_array_equal(actual, values, err_msg=where, strict=True)


def compare(name, seed, executor, directory, forget_shapes=False):
    """Returns the number of distinct values in the model's outputs."""
    model = Model([seed, *name.encode()])
    outputs = as_list(MODELS[name](model))
    inputs = [model.values(tensor.shape, tensor.dtype) for tensor in model.inputs]
    expected = run_tflm(model.to_bytes(outputs), inputs, len(outputs))
    if forget_shapes:
        model.forget_shapes()
    assert_snugc_gives(expected, model.to_bytes(outputs), inputs, executor, directory / f"seed{seed}")
    return len(np.unique(np.concatenate([values.ravel() for values in expected])))


@pytest.mark.parametrize("name", MODELS)
def test_interpreter(name, tmp_path):
    distinct = [compare(name, seed, "interpreter", tmp_path) for seed in range(SEEDS)]
    assert np.median(distinct) > 3, "outputs that are saturated or constant show little"


@pytest.mark.parametrize("name", MODELS)
def test_free_axes_are_inferred(name, tmp_path):
    for seed in range(SEEDS // 3):
        compare(name, seed, "interpreter", tmp_path, forget_shapes=True)


@pytest.mark.parametrize("name", MODELS)
def test_generated_code(name, tmp_path):
    compare(name, SEEDS, "aot", tmp_path)


def test_subscripts_that_tflm_lacks_follow_numpy(tmp_path):
    """An ellipsis, new axes, and fewer subscripts than axes."""
    for seed in range(2 * SEEDS):
        model = Model(seed)
        x = model.input(model.shape(2, 4))
        subscripts = [subscript(model, extent) for extent in x.shape]
        first = model.between(1, len(subscripts))
        if model.coin():
            subscripts[first - 1 : model.between(first - 1, len(subscripts))] = [...]
        else:
            del subscripts[first:]
        for _ in range(model.between(0, 2)):
            subscripts.insert(model.between(0, len(subscripts)), None)
        model_bytes = model.to_bytes(subscripted(model, x, subscripts))
        values = model.values(x.shape, x.dtype)
        expected = [values[tuple(subscripts)]]
        assert_snugc_gives(expected, model_bytes, [values], "interpreter", tmp_path / f"seed{seed}")


def test_slice_with_relative_ends_follows_numpy(tmp_path):
    model = Model(0)
    x = model.input((12, 5))
    operands = map(model.integers, ([-7, 1], [2, 3], [1, 1]))
    y = model.apply("STRIDED_SLICE", [x, *operands], model.like(x, (2, 3)), "StridedSlice", offset=True)
    values = model.values(x.shape, x.dtype)
    assert_snugc_gives([values[5:7, 1:4]], model.to_bytes(y), [values], "interpreter", tmp_path / "case")
