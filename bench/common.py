"""What the benchmarks share: their flags, the corpus, running snugc, and Markdown tables."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--snugc", type=Path, default=ROOT / "build/release/snugc")
    return parser


def corpus() -> Path:
    if "SNUGC_CORPUS" not in os.environ:
        sys.exit("Set SNUGC_CORPUS to the folder that holds models/manifest.json; see bench/README.md.")
    return Path(os.environ["SNUGC_CORPUS"])


def core_models() -> dict[str, Path]:
    """The corpus's int8 TFLite models with common operators, by name."""
    folder = corpus() / "models"
    entries = json.loads((folder / "manifest.json").read_text())
    return {e["name"]: folder / e["file"] for e in entries if e["tier"] == "core" and "probe" not in e}


@dataclass
class Finished:
    status: int
    output: str
    cpu_seconds: float
    peak_bytes: int
    wall_seconds: float


def run(*command: object, allowed: Sequence[int] = (0,)) -> Finished:
    """Ends the benchmark if the command's status is not allowed."""
    # A child of this process would report our memory as its own peak.
    with tempfile.NamedTemporaryFile("r") as usage:
        words = ["time", "--quiet", "--output", usage.name, "--format", "%U %S %M", *map(str, command)]
        start = time.monotonic()
        process = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        wall_seconds = time.monotonic() - start
        user, system, peak_kib = usage.read().split()
    result = Finished(
        process.returncode, process.stdout, float(user) + float(system), int(peak_kib) << 10, wall_seconds
    )
    if result.status not in allowed:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.output}")
    return result


def analyze(snugc: Path, model: Path, *flags: object) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(run(snugc, "analyze", model, "--json", *flags).output)
    return report


def vela_summary(model: Path, flags: str) -> dict[str, str] | None:
    """None if Vela cannot compile the model."""
    with tempfile.TemporaryDirectory() as folder:
        vela = Path(sys.executable).with_name("vela")
        run(vela, model, "--config=Arm/vela.ini", *flags.split(), "--output-dir", folder, allowed=(0, 1))
        for summary in Path(folder).glob("*summary*.csv"):
            return next(csv.DictReader(summary.read_text().splitlines()))
    return None


def arena_bytes(report: dict[str, Any]) -> int:
    return sum(memory["bytes"] for memory in report["memories"] if memory["writable"])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row appears as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n| --- |{' ---: |' * (len(header) - 1)}")
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
