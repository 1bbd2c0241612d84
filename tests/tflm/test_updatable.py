"""With --updatable, no scale of any operator may reach the code."""

import subprocess

import numpy as np
import pytest
import stateful_models
from test_against_tflm import SNUGC
from test_real_arithmetic import CASES, drawn
from tflite_model import Model, as_list


def rescale(m, seed):
    """Equal scales stay equal: they are part of the architecture, as are those fixed at a power of two."""
    rng, factors = np.random.default_rng(seed), {}
    for table in m.graph.tensors:
        scales = table.quantization.scale if table.quantization else []
        if len(scales) and np.log2(scales[0]) % 1:
            factor = factors.setdefault(scales[0], 2 ** rng.uniform(-1.5, 0))
            table.quantization.scale = np.float32(scales * factor)


def fingerprint(m, outputs, folder):
    """None if it is refused."""
    (folder / "model.tflite").write_bytes(m.to_bytes(outputs))
    command = [SNUGC, "compile", folder / "model.tflite", "-o", folder / "out", "--updatable"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 3), result.stderr
    return None if result.returncode else (folder / "out/net.weights").read_bytes()[24:40]


def fingerprints(m, outputs, folder):
    found = [fingerprint(m, outputs, folder)]
    for seed in range(3):
        rescale(m, seed)
        found.append(fingerprint(m, outputs, folder))
    return [each for each in found if each]


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name][1]])
def test_an_operator_keeps_its_fingerprint(name, tmp_path):
    for dtype in CASES[name][1]:
        m = drawn(name, dtype, 0)
        found = fingerprints(m, m.result, tmp_path)
        assert len(found) > 1, dtype
        assert len(set(found)) == 1, dtype


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_an_lstm_keeps_its_fingerprint(dtype, tmp_path):
    m = Model(1)
    found = fingerprints(m, as_list(stateful_models.lstm(m, dtype)), tmp_path)
    assert len(found) > 1
    assert len(set(found)) == 1
