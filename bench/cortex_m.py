"""Modelled cycles on Cortex-M chips, beside the published records and TFLM with CMSIS-NN.

Nothing runs on silicon. It fails if the planner's estimate is more than 10% from the modelled cycles.
"""

import csv
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import analyze, argument_parser, core_models, corpus, print_table, run

MOST_ERROR = 0.1
GOALS = ("size", "speed")
MLPERF_TINY = ["kws", "vww", "resnet8", "ad01"]
TARGETS = ["stm32g0b1", "cortex-m3", "stm32l4r5-single", "stm32l4r5", "stm32u575", "stm32h7a3", "cortex-m55"]
RECORDED_AS = {"stm32l4r5-single": "stm32l4r5", "stm32l4r5": "stm32l4r5-dual"}


def peers(model: str, target: str) -> list[int | None]:
    """The cycles of CMSIS-NN and of the record, as they are kept with the corpus."""
    with (corpus() / "models/cycles.csv").open() as file:
        lines = {(line["model"], line["chip"]): line for line in csv.DictReader(file)}
    line = lines.get((model, RECORDED_AS.get(target, target)), {})
    return [int(line[key]) if line.get(key) else None for key in ("cmsis_nn_modelled", "best_published")]


def measure(snugc: Path, model: Path, flags: list[str]) -> tuple[int, int]:
    """The cycles of one run on noise, and their estimate."""
    report = analyze(snugc, model, *flags)
    noise = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder) / f"{index}.npy" for index in range(len(report["inputs"]))]
        for path, port in zip(inputs, report["inputs"], strict=True):
            np.save(path, noise.integers(-128, 128, port["shape"]).astype(port["dtype"]))
        printed = run(snugc, "run", model, "-i", *inputs, "-o", folder, *flags).output
    return int(re.findall(r"([\d,]+) cycles", printed)[0].replace(",", "")), report["estimated_cycles"]


def rows(snugc: Path, models: dict[str, Path], target: str, errors: list[float]) -> Iterator[list[object]]:
    for name, model in models.items():
        measured = [measure(snugc, model, ["--target", target, "--optimize", goal]) for goal in GOALS]
        errors.extend(estimate / cycles - 1 for cycles, estimate in measured)
        size, speed = (cycles for cycles, _ in measured)
        beside = [f"{peer:,} ({peer / speed:.2f}x)" if peer else "" for peer in peers(name, target)]
        yield [f"`{target}`", name, size, speed, *beside, f"{max(errors[-2:], key=abs):+.0%}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help="of the corpus (default: MLPerf Tiny's)")
    parser.add_argument("--target", action="append", help=f"default: {', '.join(TARGETS)}")
    options = parser.parse_args()
    known = core_models()
    if unknown := set(options.names) - known.keys():
        parser.error(f"unknown models {sorted(unknown)}; the models are {', '.join(known)}")
    models = {name: known[name] for name in options.names or MLPERF_TINY}
    errors: list[float] = []
    print_table(
        ["target", "model", *(f"`{goal}`" for goal in GOALS), "CMSIS-NN", "the record", "estimate"],
        (row for target in options.target or TARGETS for row in rows(options.snugc, models, target, errors)),
    )
    if max(map(abs, errors)) > MOST_ERROR:
        sys.exit(f"An estimate is more than {MOST_ERROR:.0%} off.")


if __name__ == "__main__":
    main()
