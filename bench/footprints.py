"""The report's flash and stack, beside what GCC links and what a run uses under QEMU.

Builds each model of the corpus, and fails if an estimate is below its measurement.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import argument_parser, corpus, print_table, run

CPU_FLAGS = {"cortex-m4": ["-mfpu=fpv4-sp-d16"], "cortex-m55": []}
ROOTS = ["init", "input", "output", "run", "step", "running"]


def linked_bytes(folder: Path, target: str) -> int:
    compiler = ["arm-none-eabi-gcc", "-mthumb", "-mfloat-abi=hard", f"-mcpu={target}", *CPU_FLAGS[target]]
    flags = ["-O2", "-ffunction-sections", "-fdata-sections", "-nostartfiles", "-Wl,--gc-sections,-e,net_run"]
    roots = [f"-Wl,-u,net_{name}" for name in ROOTS]
    run(*compiler, *flags, *roots, *folder.glob("*.[cS]"), "-lm", "-o", folder / "image")
    return sum(map(int, run("arm-none-eabi-size", folder / "image").output.splitlines()[1].split()[:2]))


def measure(snugc: Path, model: Path, target: str, flags: list[str]) -> tuple[int, int, int, int] | None:
    with tempfile.TemporaryDirectory() as name:
        folder, plan = Path(name), [model, "--target", target, *flags]
        if run(snugc, "compile", *plan, "-o", folder, allowed=(0, 2, 3)).status != 0:
            return None
        report = json.loads((folder / "report.json").read_text())
        inputs = [folder / f"in{index}.npy" for index in range(len(report["inputs"]))]
        for path, port in zip(inputs, report["inputs"], strict=True):
            np.save(path, np.ones(port["shape"], port["dtype"]))
        printed = run(snugc, "run", *plan, "-i", *inputs, "-o", folder / "results", allowed=(0, 2, 4)).output
        used = re.search(r"([\d,]+) bytes of stack", printed)
        stack_bytes = int(used[1].replace(",", "")) if used else 0
        return report["flash_bytes"], linked_bytes(folder, target), report["stack_bytes"], stack_bytes


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--suite", default="models", help="a folder of the corpus")
    arguments = parser.parse_args()
    folder = corpus() / arguments.suite
    entries = [entry for entry in json.loads((folder / "manifest.json").read_text()) if "probe" not in entry]
    jobs = [(entry, target) for entry in entries for target in CPU_FLAGS]
    too_low = []

    def rows() -> Iterator[list[object]]:
        with ThreadPoolExecutor(2) as pool:
            results = pool.map(
                lambda job: measure(
                    arguments.snugc, folder / job[0]["file"], job[1], job[0].get("flags", [])
                ),
                jobs,
            )
            for (entry, target), figures in zip(jobs, results, strict=True):
                if figures and (figures[0] < figures[1] or figures[2] < figures[3]):
                    too_low.append(f"{entry['name']} on {target}")
                if figures:
                    yield [entry["name"], target, *figures]

    print_table(["model", "CPU", "`flash_bytes`", "linked", "`stack_bytes`", "used"], rows())
    if too_low:
        sys.exit(f"Too low for {', '.join(too_low)}")


if __name__ == "__main__":
    main()
