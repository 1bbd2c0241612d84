"""Instructions on the ESP32, ESP32-S3, RISC-V and AArch64 under QEMU, beside the best peer's recorded count.

Nothing runs on silicon, and no peer runs here. It fails if an output differs from the corpus's.
"""

import csv
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import analyze, arena_bytes, argument_parser, corpus, print_table, run

MODELS = ["kws", "vww", "resnet8"]
# Each target's peer, as the start of its CPU and of its kernels in the records.
PEERS = {
    "esp32s3": ("xtensa", "ESP-NN", "ESP32-S3"),
    "esp32": ("xtensa", "ESP-NN", "generic"),
    "rv32imc": ("rv32imc", "muRISCV-NN", "scalar"),
    "rv32-zve32x": ("rv32imc_zve32x_zvl128b", "muRISCV-NN", "vector"),
    "aarch64": ("aarch64+dotprod", "XNNPACK", ""),
}


def recorded_peer(target: str, model: str) -> str:
    cpu, library, variant = PEERS[target]
    with (corpus() / "baselines/more-cpus.csv").open() as file:
        lines = [
            line
            for line in csv.DictReader(file)
            if (line["cpu"], line["model"]) == (cpu, model)
            and re.fullmatch(f"{library}.*{variant}", line["kernels"])
        ]
    if not lines:
        return ""
    best = min(lines, key=lambda line: int(line["instructions"]))
    return f"{library} {best['per_mac']}" + ("" if best["against_tflm"] == "exact" else ", not exact")


def instructions(snugc: Path, model: Path, entry: dict[str, Any], flags: list[str]) -> int:
    """Of the first of the corpus's runs."""

    def first_run(name: str, port: dict[str, Any]) -> Any:
        return np.fromfile(model.parent / name, port["dtype"]).reshape(-1, *port["shape"])[0]

    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder, f"{index}.npy") for index in range(len(entry["inputs"]))]
        for index, port in enumerate(entry["inputs"]):
            np.save(inputs[index], first_run(f"in{index}.bin", port))
        printed = run(snugc, "run", model, "-i", *inputs, "-o", folder, *flags).output
        for index, port in enumerate(entry["outputs"]):
            made = np.load(Path(folder, f"output{index}.npy"))
            if made.tobytes() != first_run(f"out{index}.bin", port).tobytes():
                sys.exit(f"Output {index} of {entry['name']} differs, with {' '.join(flags)}.")
    return int(re.findall(r"([\d,]+) instructions", printed)[0].replace(",", ""))


def rows(snugc: Path, entries: list[dict[str, Any]], target: str) -> Iterator[list[object]]:
    for entry in entries:
        model = corpus() / "models" / entry["file"]
        speed, size = (
            instructions(snugc, model, entry, ["--target", target, "--optimize", goal])
            for goal in ("speed", "size")
        )
        ram, m4_ram = (arena_bytes(analyze(snugc, model, "--target", cpu)) for cpu in (target, "cortex-m4"))
        yield [
            f"`{target}`",
            entry["name"],
            f"{speed / entry['macs']:.2f}",
            recorded_peer(target, entry["name"]),
            f"{size / speed - 1:+.0%}",
            f"{ram:,} ({ram / m4_ram:.2f}x)",
        ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help=f"default: {', '.join(MODELS)}")
    parser.add_argument("--target", action="append", choices=list(PEERS), help="default: all")
    options = parser.parse_args()
    known = {entry["name"]: entry for entry in json.loads((corpus() / "models/manifest.json").read_text())}
    if unknown := set(options.names) - known.keys():
        parser.error(f"unknown models {sorted(unknown)}; the models are {', '.join(known)}")
    entries = [known[name] for name in options.names or MODELS]
    print_table(
        ["target", "model", "`speed`, a MAC", "peer, recorded", "default plan", "its RAM (of `cortex-m4`'s)"],
        (row for target in options.target or PEERS for row in rows(options.snugc, entries, target)),
    )


if __name__ == "__main__":
    main()
