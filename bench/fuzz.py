"""Fuzzes each reader with libFuzzer, AddressSanitizer and UBSan, until a finding or for --minutes of CPU.

Inputs accumulate in build/fuzz/corpus, and findings in build/fuzz/findings. To repeat one:
SNUGC_READER=NAME build/fuzz/tests/fuzz/fuzz FILE
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT, print_table, run

BUILD = ROOT / "build/fuzz"
SEEDS = ROOT / "tests/fuzz/seeds"
MOST_INPUT_BYTES = 8192
# The tests that write models and arrays, which then serve as seeds too.
WRITERS = [
    "tests/tflm",
    "tests/onnx/test_random_graphs.py",
    "tests/onnx/test_operators.py",
    "tests/onnx/test_files.py",
]


def gather_seeds() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(ROOT / "build/venv/bin/pytest", *WRITERS, "-k", "not generated_code and not endless", "--basetemp", folder)
        for reader in "tflite", "onnx", "npy":
            (BUILD / "corpus" / reader).mkdir(parents=True)
            for index, path in enumerate(Path(folder).rglob(f"*.{reader}")):
                if path.stat().st_size <= MOST_INPUT_BYTES:
                    shutil.copy(path, BUILD / "corpus" / reader / f"seed{index}")


def fuzz(reader: str, minutes: float) -> list[object]:
    """Runs in rounds, so that a busy machine does not shorten it."""
    corpus, findings = BUILD / "corpus" / reader, BUILD / "findings"
    for folder in corpus, findings:
        folder.mkdir(parents=True, exist_ok=True)
    os.environ["SNUGC_READER"] = reader
    limits = [f"-max_len={MOST_INPUT_BYTES}", "-timeout=20", "-rss_limit_mb=2048", "-print_final_stats=1"]
    command = [
        BUILD / "tests/fuzz/fuzz",
        *limits,
        f"-artifact_prefix={findings}/{reader}-",
        corpus,
        SEEDS / reader,
    ]
    seconds, inputs, status = 0.0, 0, 0
    while status == 0 and seconds < 60 * minutes:
        done = run(*command, f"-max_total_time={int(60 * minutes - seconds) + 2}", allowed=range(256))
        (BUILD / f"{reader}.log").write_text(done.output)
        seconds, status = seconds + done.cpu_seconds, done.status
        inputs += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", done.output)))
    edges = int(re.findall(r"cov: (\d+)", "cov: 0" + done.output)[-1])
    return [
        reader,
        f"{seconds / 60:.1f}",
        inputs,
        edges,
        "none" if status == 0 else f"build/fuzz/{reader}.log",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("readers", nargs="*", default=sorted(path.name for path in SEEDS.iterdir()))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--no-build", action="store_true")
    arguments = parser.parse_args()
    os.chdir(ROOT)
    if not arguments.no_build:
        for step in "scripts/install-packages fuzz", "cmake --preset fuzz", "cmake --build --preset fuzz":
            subprocess.run(step.split(), check=True, stdout=sys.stderr)
    if not (BUILD / "corpus").exists():
        gather_seeds()
    rows = [fuzz(reader, arguments.minutes) for reader in arguments.readers]
    print_table(["reader", "CPU minutes", "inputs", "edges", "finding"], rows)
    sys.exit(any(row[-1] != "none" for row in rows))


if __name__ == "__main__":
    main()
