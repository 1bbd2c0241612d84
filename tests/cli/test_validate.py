"""What validate lets pass."""

import numpy as np
import pytest
from command_line import DIGITS, SEVEN, saved, snugc, tflm_output
from onnx_model import Model
from onnx_model import saved as saved_model


@pytest.mark.parametrize("shape", [(1, 6, 100), (1, 100, 6), (1, 6)])
def test_scores_do_not_hide_behind_boxes(shape, tmp_path):
    m = Model()
    scales = np.float32([640] * 4 + [1] * 2).reshape([-1] + [1] * (len(shape) - 1 - shape.index(6)))
    x = m.input(*shape)
    right = m.feeds[x] * scales
    words = [
        "validate",
        saved_model(m.proto(m.Mul(x, scales)), tmp_path),
        "-i",
        saved(tmp_path / "x.npy", m.feeds[x]),
    ]
    assert "gives the expected" in snugc(
        *words, "--expect", saved(tmp_path / "y.npy", right * np.float32(1.00001))
    )
    words += ["--expect", saved(tmp_path / "y.npy", right + np.float32(0.03) * (scales == 1))]
    assert "The largest error is 0.03," in snugc(*words, status=1)
    snugc(*words, "--tolerance=0.02")


def test_a_tolerance_counts_the_steps_of_integers(tmp_path):
    scores = tflm_output(DIGITS, np.load(SEVEN))
    scores[0, 0] += 2
    words = ["validate", DIGITS, "-i", SEVEN, "--expect", saved(tmp_path / "y.npy", scores)]
    assert "The largest error is 2, at [0, 0] of output 0" in snugc(*words, "--tolerance=1", status=1)
    snugc(*words, "--tolerance=2")


def test_nan_from_finite_inputs_fails(tmp_path):
    m = Model()
    x = m.Log(m.input(1, 40))
    model = saved_model(m.proto(x, m.MatMul(x, m.values(40, 3))), tmp_path)
    printed = snugc("validate", model, status=1)
    assert "of the 40 elements of output 0 are NaN" in printed
    assert "Every element of output 1 is NaN" in printed
    for value in (2, np.nan):
        snugc("validate", model, "-i", saved(tmp_path / "x.npy", np.full((1, 40), value, np.float32)))


def ids(m, *shape):
    return m.input(*shape, dtype="int64")


def within_a_branch(m):
    tokens, branch = ids(m, 50), Model(prefix="b")
    graph = branch.graph(branch.Gather(branch.values(30, 4), tokens))
    return m.If(m.input(1, dtype="bool"), then_branch=graph, else_branch=graph)


INDEXED = {
    "cast": lambda m: m.Gather(m.values(30, 4), m.Cast(m.input(1, 50, dtype="int32"), to=7)),
    "elements": lambda m: m.GatherElements(m.input(6, 5, 4), ids(m, 6, 5, 4), axis=1),
    "scatter": lambda m: m.ScatterElements(m.input(6, 5), ids(m, 1, 5), m.input(1, 5)),
    "batches": lambda m: m.GatherND(m.input(9, 3, 4), ids(m, 9, 1), batch_dims=1),
    "sum": lambda m: m.Gather(m.values(30, 4), m.Add(m.Add(ids(m, 50), ids(m, 50)), np.int64(20))),
    "positions": lambda m: m.Gather(m.values(64, 4), m.CumSum(ids(m, 50), np.int64(0))),
    "floats": lambda m: m.Gather(m.values(30, 4), m.Cast(m.Mul(m.input(50), np.float32(100)), to=7)),
    "branch": within_a_branch,
}


@pytest.mark.parametrize("name", INDEXED)
def test_random_indices_are_in_range(name, tmp_path):
    m = Model()
    snugc("validate", saved_model(m.proto(INDEXED[name](m)), tmp_path))
