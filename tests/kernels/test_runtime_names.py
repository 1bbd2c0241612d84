"""A model's kernels are joined into one file, so no two that a target can mix may share a name."""

import subprocess
from pathlib import Path

import pytest

RUNTIME = Path(__file__).parents[2] / "runtime"


@pytest.mark.parametrize(
    ("compiler", "foreign"),
    [("arm-none-eabi-gcc -mcpu=cortex-m55 -mfloat-abi=hard", {"avx2"}), ("cc", {"dsp", "helium"})],
)
def test_all_kernels_of_a_target_compile_as_one_file(compiler, foreign):
    sources = [path for path in sorted(RUNTIME.glob("*/*.[ch]")) if path.parent.name not in foreign]
    assert sources
    text = "".join(f'#include "{path.relative_to(RUNTIME)}"\n' for path in sources)
    command = [*compiler.split(), "-std=c99", "-Werror", "-fsyntax-only", f"-I{RUNTIME}", "-xc", "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
