"""Fits the SRAM model of src/explore/sram.cc to the CACTI results that zigzag-dse ships, and gives its error.

Each figure is a power law in a memory's bytes, its width and its ports, with one factor for 22 nm.
"""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np
import yaml
from common import argument_parser, print_table

FIGURES: dict[str, Callable[[dict[str, Any]], float]] = {
    "read, pJ": lambda memory: 1000 * memory["cost"]["read_word"],
    "write, pJ": lambda memory: 1000 * memory["cost"]["write_word"],
    "area, mm²": lambda memory: memory["area"],
}


def main() -> None:
    argument_parser(__doc__).parse_args()
    pool = yaml.safe_load((files("zigzag") / "cacti/cacti_master/example_mem_pool.yaml").read_text())
    memories = [memory for memory in pool.values() if memory["memory_type"] == "sram"]
    ports = [
        sum(int(memory[kind]) for kind in ("ex_rd_port", "ex_wr_port", "rd_wr_port")) for memory in memories
    ]
    is_older = np.array(["technology" not in memory for memory in memories])
    sizes = [
        (np.e, m["size_byte"], m["IO_bus_width"], count / 2) for m, count in zip(memories, ports, strict=True)
    ]
    terms = np.column_stack([np.log(sizes), is_older])
    rows = []
    for name, figure_of in FIGURES.items():
        logarithms = np.log([figure_of(memory) for memory in memories])
        weights = np.linalg.lstsq(terms, logarithms)[0]
        errors = np.exp(np.abs(terms @ weights - logarithms))
        spreads = [f"{np.median(part):.2f}x, {part.max():.2f}x" for part in (errors, errors[~is_older])]
        rows.append(
            [name, f"{np.exp(weights[0]):.4g}", *(f"{power:.3f}" for power in weights[1:4]), *spreads]
        )
    spread = [f"median and worst error, all {len(memories)}", f"the {sum(~is_older)} at 22 nm"]
    print_table(["figure", "factor", "power of bytes", "of bits", "of ports / 2", *spread], rows)


if __name__ == "__main__":
    main()
