"""Images are channels-last inside. That changes no result, and costs no more transposes than it must."""

import os

import numpy as np
import pytest
from onnx_model import Model, check, report_of

SEEDS = int(os.environ.get("SNUGC_ONNX_SEEDS", 60))


def types_in(model, folder, *flags):
    return [operator["type"] for operator in report_of(model, folder, *flags)["operators"]]


def factors(random, count, rank):
    shape = [1] * rank
    for prime in (2, 3, 5, 7):
        while count % prime == 0:
            shape[random.integers(rank)] *= prime
            count //= prime
    shape[-1] *= count
    return shape


def add_random_node(m, x, shape, earlier):
    """Returns the new value and its shape, or None if what was drawn does not suit `x`."""
    random, rank, shape = m.random, len(shape), list(shape)
    axis = int(random.integers(rank))
    partners = [name for name, other in earlier if other == shape]
    partner = partners[random.integers(len(partners))]

    def resized(extent):
        return [*shape[:axis], extent, *shape[axis + 1 :]]

    match random.choice(["conv", "reshape", "transpose"] * 3 + list("abcdefghijklmn")):
        case "conv" if rank in (3, 4):
            groups = int(random.choice([g for g in (1, 2, shape[1]) if shape[1] % g == 0]))
            out = groups * int(random.integers(1, 3))
            weights = m.values(out, shape[1] // groups, *[3] * (rank - 2)) / shape[1]
            return m.Conv(x, weights, group=groups, pads=[1] * (2 * rank - 4)), [shape[0], out, *shape[2:]]
        case "reshape":
            shape = factors(random, int(np.prod(shape)), int(random.integers(1, 6)))
            return m.Reshape(x, shape), shape
        case "transpose":
            order = random.permutation(rank).tolist()
            return m.Transpose(x, perm=order), [shape[i] for i in order]
        case "a":
            return m.Sub(x, partner), shape
        case "b":
            return m.Mul(m.values(*[n if random.integers(2) else 1 for n in shape[axis:]]), x), shape
        case "c":
            return m.Concat(partner, x, axis=axis), resized(2 * shape[axis])
        case "d":
            return m.Slice(x, [-1], [-(2**62)], [axis], [-2]), resized((shape[axis] + 1) // 2)
        case "e":
            return m.Pad(x, [1, 2], "", [axis], mode=random.choice(["constant", "edge"])), resized(
                shape[axis] + 3
            )
        case "f":
            return m.Add(m.ReduceMax(x, [axis]), x), shape
        case "g" if rank > 1:
            return m.ReduceMean(x, [axis], keepdims=0), shape[:axis] + shape[axis + 1 :]
        case "h":
            return m.Softmax(x, axis=axis), shape
        case "i":
            return m.MatMul(x, m.values(shape[-1], 4)), [*shape[:-1], 4]
        case "j":
            return m.Gather(x, random.integers(shape[axis], size=3), axis=axis), resized(3)
        case "k":
            return m.Tile(x, [2 if i == axis else 1 for i in range(rank)]), resized(2 * shape[axis])
        case "l" if rank > 1:
            other = m.Transpose(partner, perm=[*range(rank - 2), rank - 1, rank - 2])
            return m.Tanh(m.MatMul(x, other)), [*shape[:-1], shape[-2]]
        case "m":
            return m.Flatten(x, axis=axis), [int(np.prod(shape[:axis])), int(np.prod(shape[axis:]))]
        case "n":
            stored = m.constant(m.values(*shape, dtype="int8"))
            scales = np.abs(m.values(shape[axis])) / 100 + 0.001
            earlier.append(
                (m.DequantizeLinear(stored, scales, m.values(shape[axis], dtype="int8"), axis=axis), shape)
            )
            return earlier.pop()
    return None


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_graph(seed, tmp_path):
    m = Model(seed=seed)
    shape = [int(n) for n in m.random.choice([1, 1, 2, 3, 4, 6], m.random.integers(3, 5))]
    values = [(m.input(*shape), shape)]
    while len(values) < 10:
        small = [value for value in values if np.prod(value[1]) <= 2000]
        if made := add_random_node(m, *small[-1], values):
            values.append(made)
    check(m, [values[-1][0], values[-3][0], values[4][0]], tmp_path, slack=1e-5)


def test_every_edge_is_kept(tmp_path):
    m = Model()
    x = m.conv(m.input(1, 3, 8, 6), 3, 4)
    residual = m.Add(m.conv(m.Relu(x), 4, 4), x)
    joined = m.Concat(x, residual, m.conv(residual, 4, 2, 1), axis=1)
    model = check(m, [m.conv(joined, 10, 3), residual], tmp_path, compiles=True)
    # One for the input, and one for each output.
    assert types_in(model, tmp_path).count("transpose") == 3


def test_flatten_reorders_the_weights(tmp_path):
    m = Model()
    x = m.Flatten(m.Relu(m.conv(m.input(1, 1, 6, 5), 1, 4)))
    model = check(m, m.Gemm(x, m.values(3, 120), m.values(3), transB=1), tmp_path)
    assert "transpose" not in types_in(model, tmp_path)


def test_a_channels_last_model_needs_no_transpose(tmp_path):
    m = Model()
    x = m.Transpose(m.input(1, 6, 5, 3), perm=[0, 3, 1, 2])
    x = m.Transpose(m.conv(m.Mul(x, m.values(3, 1, 1)), 3, 4), perm=[0, 2, 3, 1])
    model = check(m, m.MatMul(m.LayerNormalization(x, m.values(4)), m.values(4, 2)), tmp_path)
    assert "transpose" not in types_in(model, tmp_path)


def test_a_channel_shuffle_stays_in_the_cascade(tmp_path):
    m = Model()
    x = m.conv(m.input(1, 1, 32, 16), 1, 12)
    x = m.Reshape(m.Transpose(m.Reshape(x, [1, 2, 6, 32, 16]), perm=[0, 2, 1, 3, 4]), [1, 12, 32, 16])
    kept, changed = m.Split(x, axis=1, num_outputs=2, outputs=2)
    x = m.conv(m.Concat(kept, m.conv(changed, 6, 6), axis=1), 12, 12)
    model = check(m, m.GlobalAveragePool(x), tmp_path, compiles=True)
    assert types_in(model, tmp_path).count("transpose") == 1
    assert report_of(model, tmp_path)["memories"][0]["bytes"] < 12 * 32 * 16 * 4 / 2


@pytest.mark.parametrize("shape", [(1, 3, 32, 16), (1, 3, 64)])
def test_an_input_streams_by_rows_through_its_normalisation(shape, tmp_path):
    m = Model()
    ones = [1] * (len(shape) - 2)
    x = m.Div(m.Sub(m.input(*shape), m.values(3, *ones)), m.values(3, *ones) + 2)
    x = m.GlobalAveragePool(m.Conv(x, m.values(4, 3, *[3] * len(ones))))
    model = check(m, x, tmp_path, "--stream-input", compiles=True)
    report = report_of(model, tmp_path, "--stream-input")
    assert report["inputs"][0]["row_axis"] == 2
    assert report["memories"][0]["bytes"] < report["inputs"][0]["bytes"] / 2


def test_batch_normalisation_folds_into_a_convolution(tmp_path):
    m = Model()
    x = m.conv(m.input(1, 1, 6, 5), 1, 4)
    x = m.Relu(m.BatchNormalization(x, m.values(4), m.values(4), m.values(4), m.values(4) + 2))
    model = check(m, m.GlobalAveragePool(x), tmp_path)
    assert not {"mul", "add"} & set(types_in(model, tmp_path))


def test_an_assignment_to_a_slice_keeps_no_indices(tmp_path):
    m = Model()
    indices = np.moveaxis(np.mgrid[0:1, 0:4, 2:5, 0:30], 0, -1)
    model = check(m, m.ScatterND(m.input(1, 4, 6, 30), indices, m.input(1, 4, 3, 30)), tmp_path)
    assert sum(constant["bytes"] for constant in report_of(model, tmp_path)["constants"]) < 100
