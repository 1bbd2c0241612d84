"""The polynomials of runtime/typed/exp.h against real arithmetic, in each width that this machine has."""

import ctypes
import math
from pathlib import Path

import numpy as np
import pytest
from command_line import call

RUNTIME = Path(__file__).parents[2] / "runtime"
FUNCTIONS = {
    "exp": np.exp,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "erfc": np.vectorize(math.erfc),
}
LOOP = """void all_{0}(float *x, int32_t count) {{
  SNUG_FOR_LANES(i, n, count, {{ snug_store_floats(x + i, snug_{0}(snug_load_floats(x + i, n)), n); }});
}}
"""
SMALLEST_NORMAL = np.finfo(np.float32).tiny


@pytest.mark.parametrize("flags", ["-U__SSE2__", "", "-march=native", "-march=native -mno-avx512f"])
def test_each_function_is_as_near_as_the_manual_says(flags, tmp_path):
    (tmp_path / "all.c").write_text('#include "typed/exp.h"\n' + "".join(map(LOOP.format, FUNCTIONS)))
    call("gcc", "-std=c99", "-O2", "-shared", "-fPIC", *flags.split(), f"-I{RUNTIME}", "all.c", cwd=tmp_path)
    library = ctypes.CDLL(str(tmp_path / "a.out"))
    sizes = np.concatenate([np.linspace(0, 110, 40_000), np.geomspace(1e-30, 1e38, 10_000), [np.inf]])
    inputs = np.concatenate([sizes, -sizes, [np.nan]]).astype(np.float32)
    for name, function in FUNCTIONS.items():
        made = inputs.copy()
        getattr(library, f"all_{name}")(ctypes.c_void_p(made.ctypes.data), made.size)
        with np.errstate(over="ignore", invalid="ignore"):
            wanted = function(inputs.astype(np.float64)).astype(np.float32)
        floor = 6e-7 if name == "erfc" else SMALLEST_NORMAL
        np.testing.assert_allclose(made, wanted, rtol=4e-7, atol=floor, err_msg=name)
