"""The doubles that the harness gives Xtensa's C library, against this machine's."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).parents[2] / "harness/xtensa_arithmetic.c"


def test_doubles_have_this_machines_bits(tmp_path):
    unused = ["-fno-builtin", "-D__udivmoddi4=abort", "-D__divmoddi4=labs"]  # of a 32-bit libgcc
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-w", *unused, SOURCE, "-o", tmp_path / "arithmetic.so"], check=True
    )
    library = ctypes.CDLL(tmp_path / "arithmetic.so")
    noise = np.random.default_rng(1)
    edges = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        1 + 2**-52,
        2**-53,
        5e-324,
        2.3e-308,
        1.7e308,
        1e-45,
        np.inf,
        -np.inf,
        np.nan,
    ]
    values = np.concatenate(
        [edges, noise.normal(size=40), noise.integers(0, 2**64, 20, "uint64").view("float64")]
    )
    first, second = (grid.ravel() for grid in np.meshgrid(values, values))

    def check(name, expected, *operands):
        function = getattr(library, name)
        function.restype = ctypes.c_uint64 if expected.itemsize == 8 else ctypes.c_uint32
        bits = zip(
            *(operand.view(f"uint{8 * operand.itemsize}").tolist() for operand in operands), strict=True
        )
        made = np.array(
            [function(*map(ctypes.c_uint64, each)) for each in bits], f"uint{8 * expected.itemsize}"
        )
        are_nan = np.isnan(expected) & np.isnan(made.view(expected.dtype))
        assert (are_nan | (made == expected.view(made.dtype))).all(), name

    with np.errstate(all="ignore"):
        for name, operation in {
            "add": np.add,
            "sub": np.subtract,
            "mul": np.multiply,
            "div": np.divide,
        }.items():
            check(f"__{name}df3", operation(first, second), first, second)
        floats = values.astype("float32")
        check("__truncdfsf2", floats, values)
        check("__extendsfdf2", floats.astype("float64"), floats)
    integers = np.array([0, 1, -1, 12345, -(2**31), 2**31 - 1], "int32")
    check("__floatsidf", integers.astype("float64"), integers)
    check("__fixdfsi", integers, integers + np.sign(integers) * 0.75)
