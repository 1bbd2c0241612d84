"""Instructions and RAM for each hop of a sliding window on Cortex-M4, beside the whole window's."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import analyze, arena_bytes, argument_parser, corpus, print_table, run


def measure(snugc: Path, model: Path, *flags: str) -> tuple[int, int]:
    plan = ["--target=cortex-m4", *flags]
    report = analyze(snugc, model, *plan)
    port = report["inputs"][0]
    with tempfile.TemporaryDirectory() as folder:
        values = Path(folder) / "input.npy"
        np.save(values, np.random.default_rng(1).uniform(-3, 3, port["shape"]).astype(port["dtype"]))
        printed = run(snugc, "run", model, *plan, "-i", values, "-o", folder).output
    return int(re.findall(r"([\d,]+) instructions", printed)[0].replace(",", "")), arena_bytes(report)


def rows(snugc: Path, folder: Path) -> Iterator[list[object]]:
    for entry in json.loads((folder / "manifest.json").read_text()):
        model, hop = folder / entry["file"], entry["flags"]
        window = analyze(snugc, model, *hop)["window"]
        whole = measure(snugc, model)
        row: list[object] = [entry["name"], f"{window['hop_rows']} of {window['rows']:,}", *whole]
        for goal in "size", "speed":
            instructions, ram_bytes = measure(snugc, model, *hop, "--optimize", goal)
            row += [f"{instructions:,} ({whole[0] / instructions:.1f}x)", ram_bytes]
        yield row


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    header = ["model", "hop", "whole window", "RAM", "each hop", "RAM", "with `--optimize speed`", "RAM"]
    print_table(header, rows(snugc, corpus() / "windows"))


if __name__ == "__main__":
    main()
