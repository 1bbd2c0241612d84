"""Instructions on Cortex-M under QEMU, beside the planner's estimate and TFLM with CMSIS-NN.

They are not cycles. It fails if an estimate is more than 10% from its count.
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


def peer_instructions() -> dict[tuple[str, str], int]:
    """By model and target, as recorded with the corpus on the same boards."""
    with (corpus() / "models/speed.csv").open() as file:
        return {(line["model"], line["cpu"]): int(line["instructions"]) for line in csv.DictReader(file)}


def count(snugc: Path, model: Path, flags: list[str]) -> tuple[int, int]:
    """The instructions of one run on noise, and their estimate."""
    report = analyze(snugc, model, *flags)
    noise = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder) / f"{index}.npy" for index in range(len(report["inputs"]))]
        for path, port in zip(inputs, report["inputs"], strict=True):
            np.save(path, noise.integers(-128, 128, port["shape"]).astype(port["dtype"]))
        printed = run(snugc, "run", model, "-i", *inputs, "-o", folder, *flags).output
    return int(re.findall(r"([\d,]+) instructions", printed)[0].replace(",", "")), report["estimated_cycles"]


def rows(snugc: Path, models: dict[str, Path], target: str, errors: list[float]) -> Iterator[list[object]]:
    peers = peer_instructions()
    for name, model in models.items():
        peer = peers.get((name, target))
        row: list[object] = [name, peer or ""]
        for goal in GOALS:
            instructions, estimate = count(snugc, model, ["--target", target, "--optimize", goal])
            errors.append(estimate / instructions - 1)
            row += [instructions, f"{peer / instructions:.2f}x" if peer else "", f"{errors[-1]:+.1%}"]
        yield row


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="MODEL", help="of the corpus (default: all of its core tier)"
    )
    parser.add_argument("--target", action="append", help="default: cortex-m4 and cortex-m55")
    options = parser.parse_args()
    known = core_models()
    if unknown := set(options.names) - known.keys():
        parser.error(f"unknown models {sorted(unknown)}; the models are {', '.join(known)}")
    models = {name: known[name] for name in options.names or known}
    errors: list[float] = []
    for target in options.target or ["cortex-m4", "cortex-m55"]:
        columns = [column for goal in GOALS for column in (f"`{goal}`", "speed-up", "estimate")]
        print_table([target, "TFLM + CMSIS-NN", *columns], rows(options.snugc, models, target, errors))
    if max(map(abs, errors)) > MOST_ERROR:
        sys.exit(f"An estimate is more than {MOST_ERROR:.0%} off.")


if __name__ == "__main__":
    main()
