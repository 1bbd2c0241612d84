"""Flash on Cortex-M4, by default and under tight budgets, and what those cost in RAM and time."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from common import analyze, arena_bytes, argument_parser, corpus, print_table


def rows(snugc: Path, folder: Path) -> Iterator[list[object]]:
    files = {entry["name"]: entry["file"] for entry in json.loads((folder / "manifest.json").read_text())}
    for goal in csv.DictReader((folder / "costs.csv").read_text().splitlines()):
        if goal["topic"] != "flash" or not goal["flags"]:
            continue
        model, flags = folder / files[goal["model"]], goal["flags"].split()
        default, tight = (analyze(snugc, model, "--target=cortex-m4", *each) for each in ([], flags))
        ram = arena_bytes(tight) / arena_bytes(default)
        time = tight["estimated_cycles"] / default["estimated_cycles"]
        yield [
            goal["model"],
            default["flash_bytes"],
            flags[1],
            tight["flash_bytes"],
            f"{ram:.2f}x",
            f"{time:.2f}x",
        ]


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    header = ["model", "default", "`--flash`", "flash", "of the default's RAM", "of its time"]
    print_table(header, (row for suite in ("models", "formats") for row in rows(snugc, corpus() / suite)))


if __name__ == "__main__":
    main()
