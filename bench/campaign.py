"""Runs the tests of random graphs on many more of them. `make test` builds what it needs.

A failure names its test and its seed. To repeat it, set the variables that it prints, and run that test.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import ROOT, print_table, run

SEEDS_PER_ROUND = 1000
HERE = "*UnderEveryGoal:*KeepsPace*:*Stickified*:*/portable"
# The vector paths fuse multiplies and adds, so the tests of float layers would not be exact.
INTEGERS = "*UnderEveryGoal:*RandomPlans*/portable:*Fused*/portable:*AcrossMemories*/portable"


def generated_c(tests: str, settings: dict[str, str], first_round: int, graphs: int) -> tuple[int, int]:
    suite = "hop" if tests.startswith(("Hop.", "Mixtures.")) else "compiler"
    count = failures = 0
    while count < graphs:
        first_round += 1
        variables = [f"{name}={value}" for name, value in settings.items()]
        variables.append(f"SNUGC_FIRST_SEED={first_round * SEEDS_PER_ROUND}")
        with tempfile.NamedTemporaryFile() as results:
            flags = [f"--gtest_filter={tests}", "--gtest_brief=1", f"--gtest_output=json:{results.name}"]
            done = run(
                "env", *variables, ROOT / f"build/release/tests/{suite}/{suite}_test", *flags, allowed=(0, 1)
            )
            summary = json.load(results)
        count += sum(
            int(test.get("graphs", 0)) for suite in summary["testsuites"] for test in suite["testsuite"]
        )
        failures += summary["failures"]
        if summary["failures"]:
            print(*variables, "\n", done.output, file=sys.stderr, flush=True)
        if count == 0:
            break
    return count, failures


def sweeps(pattern: str, variable: str, _graphs: int) -> tuple[int, int]:
    flags = [f"--gtest_filter={pattern}", "--gtest_brief=1"]
    tests = ROOT / "build/release/tests/kernels/kernels_test"
    with tempfile.NamedTemporaryFile() as results:
        done = run(
            "env", f"{variable}=1", tests, *flags, f"--gtest_output=json:{results.name}", allowed=(0, 1)
        )
        summary = json.load(results)
    if summary["failures"]:
        print(done.output, file=sys.stderr, flush=True)
    return summary["tests"], summary["failures"]


def by_pytest(tests: list[str], variable: str, graphs_per_seed: int, graphs: int) -> tuple[int, int]:
    os.environ[variable] = str(graphs // graphs_per_seed + 1)
    with tempfile.TemporaryDirectory() as folder:
        done = run(ROOT / "build/venv/bin/pytest", "-q", *tests, "--basetemp", folder, allowed=(0, 1))
        count = len(
            {path.parent for path in Path(folder).rglob("model.*") if path.suffix in (".tflite", ".onnx")}
        )
    if done.status != 0:
        print(done.output, file=sys.stderr, flush=True)
    return count, max(len(re.findall("^(?:FAILED|ERROR) ", done.output, re.MULTILINE)), done.status)


EVERY_CPU = {"SNUGC_EVERY_CPU": "1"}
QUICK = {"SNUGC_NO_SANITIZERS": "1"}
AVX2 = {"SNUGC_LOCAL_TARGET": "host", "CC": "cc -march=native", **QUICK}
# What each compares, how, and on how many graphs.
PARTS: dict[str, tuple[str, Callable[[int], tuple[int, int]], int]] = {
    "boards": ("C on Cortex-M4 and M55, under QEMU", partial(generated_c, "*/cortex*", {}, 0), 1200),
    "processes": (
        "C on Xtensa, RISC-V, AArch64 and s390x, under QEMU",
        partial(generated_c, "*/esp32*:*/rv32*:*/aarch64:*/s390x", EVERY_CPU, 400),
        1000,
    ),
    "sweeps": (
        "Each kernel of those CPUs, as one graph for each kind",
        partial(sweeps, "*/Sweep.*/esp32*:*/Sweep.*/rv32*:*/Sweep.*/aarch64", "SNUGC_EVERY_CPU"),
        1,
    ),
    "inline": (
        "Each Cortex-M kernel as inline assembly, likewise",
        partial(sweeps, "*Sweep.*/cortex*", "SNUGC_INLINE_ASSEMBLY"),
        1,
    ),
    "gcc": ("Portable C by GCC, with sanitizers", partial(generated_c, HERE, {}, 100), 800),
    "clang": ("Portable C by clang", partial(generated_c, HERE, {"CC": "clang", **QUICK}, 200), 500),
    "avx2": ("C for AVX2", partial(generated_c, INTEGERS, AVX2, 300), 300),
    "windows": (
        "`--hop` and the whole window, interpreted",
        partial(generated_c, "Hop.Random*", {}, 500),
        6000,
    ),
    "hops": (
        "C with `--hop`, on each kind of CPU and an NPU",
        partial(generated_c, "Hop.*Code*", EVERY_CPU, 600),
        600,
    ),
    "mixtures": (
        "C on every CPU, under mixes of an NPU, `--hop`, `--flash`, `--ram` and streams",
        partial(generated_c, "Mixtures.*", {}, 700),
        3200,
    ),
    "tflm": (
        "The interpreter and TFLM",
        partial(by_pytest, ["tests/tflm", "-k", "test_interpreter"], "SNUGC_TFLM_SEEDS", 51),
        10000,
    ),
    "onnx": (
        "The interpreter and ONNX Runtime",
        partial(by_pytest, ["tests/onnx", "-k", "test_random_graph"], "SNUGC_ONNX_SEEDS", 3),
        7500,
    ),
    "serial": (
        "The self-test and --port, under mixes of flags",
        partial(by_pytest, ["tests/board", "-k", "test_random"], "SNUGC_BOARD_SEEDS", 1),
        300,
    ),
    "flags": (
        "Every command, under mixes of flags",
        partial(by_pytest, ["tests/cli/test_mixed_flags.py"], "SNUGC_FLAG_SEEDS", 1),
        1000,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of graphs")
    arguments = parser.parse_args()
    os.chdir(ROOT)
    parts = [PARTS[name] for name in arguments.parts]
    rows = [[title, *compare(int(graphs * arguments.scale))] for title, compare, graphs in parts]
    print_table(["compared", "graphs", "failures"], rows)
    sys.exit(any(row[2] for row in rows))


if __name__ == "__main__":
    main()
