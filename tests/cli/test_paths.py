"""Folders and files may have spaces, and letters of any script."""

import os
import shutil

import numpy as np
import onnx
import pytest
from command_line import DIGITS, ROOT, SEVEN, contents, snugc
from onnx_model import Model

ODD = "Zoë's 模型 файл 🙂"


@pytest.fixture
def odd(tmp_path):
    (tmp_path / ODD).mkdir()
    return tmp_path / ODD


def test_a_compile_reads_and_writes_there(odd, tmp_path):
    m = Model()
    model = m.proto(m.MatMul(m.input(1, 40), m.values(40, 40)))
    onnx.save(model, tmp_path / "plain.onnx")
    onnx.save(model, odd / f"{ODD}.onnx", save_as_external_data=True, location=f"{ODD}.data")
    shutil.copy(ROOT / "targets/stm32l4r5.yaml", odd / f"{ODD}.yaml")
    snugc("compile", "plain.onnx", "--target=stm32l4r5", "-o", "plain", cwd=tmp_path)
    for _ in range(2):
        assert ODD in snugc("compile", f"{ODD}.onnx", "--target", f"{ODD}.yaml", "-o", odd / ODD, cwd=odd)
    assert contents(odd / ODD).keys() == contents(tmp_path / "plain").keys()
    assert f"{ODD}.absent: No such file" in snugc("analyze", f"{ODD}.absent", cwd=odd, status=2)


def test_other_programs_are_started_there(odd):
    shutil.copy(SEVEN, odd / f"{ODD}.npy")
    (odd / f"{ODD}.c").write_text("int unused;\n")
    there = {"cwd": odd, "env": os.environ | {"TMPDIR": str(odd)}}
    snugc("run", DIGITS, "-i", f"{ODD}.npy", "-o", ODD, "--custom-source", f"{ODD}.c", **there)
    assert np.load(odd / ODD / "output0.npy").argmax() == 7
    snugc("analyze", DIGITS, "--graph", f"{ODD}.svg", "--html", f"{ODD}.html", **there)
    assert {path.name.removeprefix(ODD) for path in odd.iterdir()} == {"", ".c", ".npy", ".svg", ".html"}
