"""A model's kernels are joined into one file, so no two that can meet there may define the same name."""

import subprocess
from pathlib import Path

import pytest

RUNTIME = Path(__file__).parents[2] / "runtime"
ARM = ["arm-none-eabi-gcc", "-mthumb", "-mfloat-abi=hard"]
COMPILERS = {
    "avx2": ["cc", "-march=native"],
    "dsp": [*ARM, "-mcpu=cortex-m4"],
    "helium": [*ARM, "-mcpu=cortex-m55"],
}


@pytest.mark.parametrize("tuned", COMPILERS)
def test_all_the_kernels_of_a_target_compile_as_one_file(tuned):
    others = COMPILERS.keys() - {tuned}
    sources = [path for path in sorted(RUNTIME.glob("*/*.c")) if path.parent.name not in others]
    text = "".join(f'#include "{path}"\n' for path in sources)
    command = [*COMPILERS[tuned], "-std=c99", "-Werror", "-fsyntax-only", f"-I{RUNTIME}", "-xc", "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
