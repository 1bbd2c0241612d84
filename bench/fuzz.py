"""Fuzzes each reader with libFuzzer, AddressSanitizer and UBSan, until a finding or for --minutes of CPU.

Inputs accumulate in build/fuzz/corpus, and findings in build/fuzz/findings. To repeat one:
SNUGC_READER=NAME build/fuzz/tests/fuzz/fuzz FILE
"""

import argparse
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, print_table, run

BUILD = ROOT / "build/fuzz"
SEEDS = ROOT / "tests/fuzz/seeds"
MOST_INPUT_BYTES = 8192
DASHES = b"\n---\n"  # between the parts of an input
# The tests that write models and arrays, which then serve as seeds too.
WRITERS = [
    "tests/tflm",
    "tests/onnx/test_random_graphs.py",
    "tests/onnx/test_operators.py",
    "tests/onnx/test_files.py",
    "tests/onnx/test_exporters.py",
    "tests/onnx/test_spectra.py",
]


def gather_seeds() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(
            ROOT / "build/venv/bin/pytest",
            *WRITERS,
            "-k",
            "not generated_code and not endless",
            "--basetemp",
            folder,
        )
        for reader in "tflite", "onnx", "npy":
            (BUILD / "corpus" / reader).mkdir(parents=True)
            for index, path in enumerate(Path(folder).rglob(f"*.{reader}")):
                if path.stat().st_size <= MOST_INPUT_BYTES:
                    shutil.copy(path, BUILD / "corpus" / reader / f"seed{index}")


def gather_models_with_flags() -> None:
    """Each of the gathered models, after the flags of one of the seeds."""
    flags = [path.read_bytes().partition(DASHES)[0] for path in sorted((SEEDS / "options").iterdir())]
    models = [path for reader in ("tflite", "onnx") for path in sorted((BUILD / "corpus" / reader).iterdir())]
    (BUILD / "corpus/options").mkdir()
    for index, (lines, model) in enumerate(zip(itertools.cycle(flags), models)):
        (BUILD / f"corpus/options/seed{index}").write_bytes(lines + DASHES + model.read_bytes())


def cpu_seconds(process_id: int) -> float:
    fields = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def leaks_in(corpus: Path, log: Path) -> bool:
    """Runs each input once. Only a run that ends by itself is checked for leaks."""
    command = [str(BUILD / "tests/fuzz/fuzz"), "-runs=0", "-detect_leaks=0", str(corpus)]
    command.append(f"-artifact_prefix={BUILD}/findings/{corpus.name}-")
    with log.open("a") as file:
        return subprocess.run(command, stderr=file).returncode != 0


def fuzz(reader: str, minutes: float) -> list[object]:
    """It is stopped by its CPU time, so that a busy machine does not shorten it."""
    corpus, findings, log = BUILD / "corpus" / reader, BUILD / "findings", BUILD / f"{reader}.log"
    for folder in corpus, findings:
        folder.mkdir(parents=True, exist_ok=True)
    os.environ["SNUGC_READER"] = reader
    flags = [f"-max_len={MOST_INPUT_BYTES}", "-timeout=60", "-rss_limit_mb=2048", "-print_final_stats=1"]
    flags += ["-detect_leaks=0"]  # the check is slow, so leaks_in() makes it once
    flags += [f"-artifact_prefix={findings}/{reader}-", str(corpus), str(SEEDS / reader)]
    seconds = 0.0
    with log.open("w") as file, subprocess.Popen([BUILD / "tests/fuzz/fuzz", *flags], stderr=file) as process:
        while process.poll() is None:
            seconds = cpu_seconds(process.pid)
            if seconds >= 60 * minutes:
                process.send_signal(signal.SIGUSR1)
            time.sleep(1)
    text = log.read_text(errors="replace")
    inputs, edges = (
        int([0, *re.findall(rf"{name}: +(\d+)", text)][-1]) for name in ("executed_units", "cov")
    )
    return [
        reader,
        f"{seconds / 60:.1f}",
        inputs,
        edges,
        "none" if process.returncode == 0 and not leaks_in(corpus, log) else log.relative_to(ROOT),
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
        gather_models_with_flags()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = folder  # a fuzzer that is stopped leaves its files
        rows = [fuzz(reader, arguments.minutes) for reader in arguments.readers]
    print_table(["reader", "CPU minutes", "inputs", "edges", "finding"], rows)
    sys.exit(any(row[-1] != "none" for row in rows))


if __name__ == "__main__":
    main()
