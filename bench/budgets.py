"""Tight budgets on Cortex-M4, and the arithmetic that is repeated to meet them."""

import csv
from pathlib import Path

from common import analyze, arena_bytes, argument_parser, core_models, corpus, print_table


def measure(snugc: Path, goal: dict[str, str]) -> list[object]:
    flags = ["--target=cortex-m4", *(["--stream-input"] if goal["plan"] == "stream" else [])]
    model = core_models()[goal["model"]]
    default, tight = analyze(snugc, model, *flags), analyze(snugc, model, *flags, "--ram", goal["ram_bytes"])
    macs = tight["executed_macs"] / tight["macs"]
    time = tight["estimated_cycles"] / default["estimated_cycles"]
    sizes = (arena_bytes(default), int(goal["ram_bytes"]), arena_bytes(tight))
    return [goal["model"], goal["plan"], *sizes, f"{macs:.2f}x", f"{time:.2f}x"]


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    goals = csv.DictReader((corpus() / "models/budgets.csv").read_text().splitlines())
    header = ["model", "input", "default", "`--ram`", "arena", "of the model's MACs", "of the default's time"]
    print_table(header, (measure(snugc, goal) for goal in goals))


if __name__ == "__main__":
    main()
