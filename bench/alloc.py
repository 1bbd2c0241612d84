"""The allocator on public instances. The peers' figures are those that the corpus records, not a run here."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import argument_parser, corpus, print_table, run


def rows(snugc: Path) -> Iterator[list[object]]:
    folder = corpus() / "alloc"
    with tempfile.TemporaryDirectory() as scratch:
        for entry in json.loads((folder / "manifest.json").read_text()):
            command = [snugc, "alloc", folder / entry["file"], "-o", Path(scratch) / "solved.csv"]
            fitted = run(*command, "--capacity", entry["goal_height"])
            least = run(*command)
            height = re.findall(r"in ([\d,]+) bytes", least.output)[0]
            yield [
                entry["file"].removesuffix(".csv").removesuffix(".1048576"),
                entry["buffers"],
                entry["best_known_height"],
                height + (", optimal" if "proved optimal" in least.output else ""),
                f"{least.cpu_seconds:.1f}",
                least.peak_bytes >> 20,
                f"{fitted.cpu_seconds:.2f}",
                entry["minimalloc_cpu_s"] or "none",
            ]


def main() -> None:
    header = ["instance", "buffers", "peers' best", "snugc", "s", "MiB", "s to fit", "MiniMalloc, s to fit"]
    print_table(header, rows(argument_parser(__doc__).parse_args().snugc))


if __name__ == "__main__":
    main()
