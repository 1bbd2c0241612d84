"""A model's kernels are joined into one file, so no two that can meet there may define the same name."""

import subprocess
from pathlib import Path

import pytest
from command_line import STRICT, compiler

RUNTIME = Path(__file__).parents[2] / "runtime"
CPUS = {"avx2": "-march=native", "dsp": "-mcpu=cortex-m4", "helium": "-mcpu=cortex-m55"}


@pytest.mark.parametrize("family", ["gcc", "clang"])
@pytest.mark.parametrize(("tuned", "cpu"), [*CPUS.items(), ("avx2", "-mno-avx2")])
def test_all_the_kernels_of_a_target_compile_as_one_file(tuned, cpu, family):
    others = CPUS.keys() - {tuned}
    sources = [path for path in sorted(RUNTIME.glob("*/*.c")) if path.parent.name not in others]
    text = "".join(f'#include "{path}"\n' for path in sources)
    command = [
        *compiler(family, tuned != "avx2"),
        cpu,
        "-std=c99",
        *STRICT,
        "-fsyntax-only",
        f"-I{RUNTIME}",
        "-xc",
        "-",
    ]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
