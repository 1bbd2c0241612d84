"""A model's kernels are joined into one file, so no two that can meet there may define the same name."""

import subprocess
from pathlib import Path

import pytest
from command_line import STRICT, compiler

RUNTIME = Path(__file__).parents[2] / "runtime"
CPUS = {"avx2": "-march=native", "dsp": "-mcpu=cortex-m4", "helium": "-mcpu=cortex-m55"}
RISCV = (
    "clang-22 --target=riscv32 -march=rv32imc_zve32x -isystem /usr/lib/picolibc/riscv64-unknown-elf/include"
)
VECTOR_BUILDS = [
    ("neon", "aarch64-linux-gnu-gcc"),
    ("neon", "clang-22 --target=aarch64-linux-gnu -march=armv8.2-a+dotprod"),
    ("rvv", RISCV),
]


def check_as_one_file(tuned, command):
    others = {*CPUS, *dict(VECTOR_BUILDS)} - {tuned}
    sources = [path for path in sorted(RUNTIME.glob("*/*.c")) if path.parent.name not in others]
    text = "".join(f'#include "{path}"\n' for path in sources)
    flags = ["-std=c99", *STRICT, "-fsyntax-only", f"-I{RUNTIME}", "-xc", "-"]
    result = subprocess.run([*command, *flags], input=text, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("family", ["gcc", "clang"])
@pytest.mark.parametrize(("tuned", "cpu"), [*CPUS.items(), ("avx2", "-mno-avx2")])
def test_all_the_kernels_of_a_target_compile_as_one_file(tuned, cpu, family):
    check_as_one_file(tuned, [*compiler(family, tuned != "avx2"), cpu])


@pytest.mark.parametrize(("tuned", "command"), VECTOR_BUILDS)
def test_so_do_those_with_vector_intrinsics(tuned, command):
    check_as_one_file(tuned, command.split())
