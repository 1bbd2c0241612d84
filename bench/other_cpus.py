"""Instructions on the ESP32, ESP32-S3, RISC-V and AArch64 under QEMU, beside the best peer's recorded count.

Nothing runs on silicon, and no peer runs here. It fails if an output differs from the corpus's.
"""

import csv
import json
import re
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import analyze, arena_bytes, argument_parser, corpus, print_table, run

MODELS = ["kws", "vww", "resnet8"]
# Each target's peer, in the records: its CPU, its library, and the end of its kernels' name.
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


def entries_of(suite: str) -> list[dict[str, Any]]:
    folder = corpus() / suite
    return [
        entry | {"path": folder / entry["file"]}
        for entry in json.loads((folder / "manifest.json").read_text())
    ]


def instructions(snugc: Path, entry: dict[str, Any], flags: list[str]) -> int:
    """Of the first of the corpus's runs. A small model makes them all."""
    runs = entry["runs"] if entry.get("macs", 0) < 10_000_000 else 1

    def recorded(name: str, port: dict[str, Any]) -> Any:
        path = entry["path"].parents[1] / entry["name"] / name
        return np.fromfile(path, port["dtype"]).reshape(-1, *port["shape"])[:runs]

    content = bytearray(entry["path"].read_bytes())
    if probe := entry.get("probe"):  # an inner tensor takes the output's place
        struct.pack_into("<i", content, probe["file_offset"], probe["tensor"])
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, entry["path"].name)
        model.write_bytes(content)
        inputs = [Path(folder, f"{index}.npy") for index in range(len(entry["inputs"]))]
        for index, port in enumerate(entry["inputs"]):
            np.save(inputs[index], recorded(f"in{index}.bin", port))
        printed = run(snugc, "run", model, "-i", *inputs, "-o", folder, *flags).output
        for index, port in enumerate(entry["outputs"]):
            made = np.load(Path(folder, f"output{index}.npy"))
            if made.tobytes() != recorded(f"out{index}.bin", port).tobytes():
                sys.exit(f"Output {index} of {entry['name']} differs, with {' '.join(flags)}.")
    return int(re.findall(r"([\d,]+) instructions", printed)[0].replace(",", ""))


def check_core_tier(snugc: Path, targets: list[str]) -> None:
    entries = [
        entry for suite in ("cases", "models") for entry in entries_of(suite) if entry["tier"] == "core"
    ]
    print_table(
        ["exact, in instructions", *(f"`{target}`" for target in targets)],
        (
            [entry["name"], *(instructions(snugc, entry, ["--target", target]) for target in targets)]
            for entry in entries
        ),
    )


def rows(snugc: Path, entries: list[dict[str, Any]], target: str) -> Iterator[list[object]]:
    for entry in entries:
        speed, size = (
            instructions(snugc, entry, ["--target", target, "--optimize", goal]) for goal in ("speed", "size")
        )
        ram, m4_ram = (
            arena_bytes(analyze(snugc, entry["path"], "--target", cpu)) for cpu in (target, "cortex-m4")
        )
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
    parser.add_argument("--exact", action="store_true", help="run every core model and case instead")
    options = parser.parse_args()
    if options.exact:
        check_core_tier(options.snugc, options.target or list(PEERS))
        return
    known = {entry["name"]: entry for entry in entries_of("models")}
    if unknown := set(options.names) - known.keys():
        parser.error(f"unknown models {sorted(unknown)}; the models are {', '.join(known)}")
    entries = [known[name] for name in options.names or MODELS]
    print_table(
        ["target", "model", "`speed`, a MAC", "peer, recorded", "default plan", "its RAM (of `cortex-m4`'s)"],
        (row for target in options.target or PEERS for row in rows(options.snugc, entries, target)),
    )


if __name__ == "__main__":
    main()
