"""Checks that two builds write the same files, dumps and exit statuses, as after a refactoring.

It compiles the corpus, if SNUGC_CORPUS names one, and seeded random graphs, for every target and mode. It
needs the packages of `make test`: run it with build/venv/bin/python.
"""

import hashlib
import importlib
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import ROOT, argument_parser, run

SUITES = ["models", "cases", "formats"]
DUMPS = [f"--dump={stage}" for stage in ("import", "simplify", "lower", "schedule", "place", "allocate")]
MODES = [
    "",
    "--optimize speed",
    "--stream-input",
    "--ram 12K",
    "--updatable",
    "--weight-layout zdnn",
    "--format mlf",
    "--format mlf --executor graph",
    "--package zephyr",
]
TWO_MEMORIES = """memories:
  - {name: near, size: 8K}
  - {name: far, size: 64M, bytes_per_cycle: 0.5}
  - {name: flash, size: 64M, read_only: true, bytes_per_cycle: 0.25, latency_cycles: 8}
"""

Digests = dict[str, str]


def corpus_models() -> Iterator[tuple[Path, list[str]]]:
    for suite in SUITES if "SNUGC_CORPUS" in os.environ else []:
        folder = Path(os.environ["SNUGC_CORPUS"]) / suite
        for entry in json.loads((folder / "manifest.json").read_text()):
            if "probe" not in entry:
                yield folder / entry["file"], entry.get("flags", [])


def random_models(count: int, folder: Path) -> Iterator[tuple[Path, list[str]]]:
    sys.path += [str(ROOT / "tests" / name) for name in ("cli", "onnx", "tflm")]
    draw_model = importlib.import_module("test_mixed_flags").draw_model
    for seed in range(count):
        (folder / str(seed)).mkdir(parents=True, exist_ok=True)
        yield draw_model(random.Random(seed), seed, folder / str(seed)), []


def built_in_cpus(snugc: Path) -> list[str]:
    return [
        each["name"]
        for each in json.loads(run(snugc, "targets", "--json").output)
        if each["name"] == each["cpu"]
    ]


def digests_of(snugc: Path, arguments: list[str]) -> Digests:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(snugc.resolve()), "compile", *arguments, "-o", "out", *DUMPS]
        result = subprocess.run(command, capture_output=True, cwd=folder)
        parts = {"text": result.stdout + result.stderr}
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        parts |= {str(path.relative_to(folder)): path.read_bytes() for path in files}
    digests = {name: hashlib.sha256(content).hexdigest()[:16] for name, content in parts.items()}
    return digests | {"status": str(result.returncode)}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("earlier", type=Path, help="the other build's snugc")
    parser.add_argument("--graphs", type=int, default=300, help="how many random ones")
    parser.add_argument("--share", type=float, default=1, help="of all the combinations, drawn with a seed")
    parser.add_argument("--work", type=Path, default=ROOT / "build/same-output", help="holds earlier results")
    options = parser.parse_args()

    models = [*corpus_models(), *random_models(options.graphs, options.work / "graphs")]
    (options.work / "two.yaml").write_text(TWO_MEMORIES)
    draw = random.Random(0)
    cases = [
        [str(model), *flags, *plan]
        for model, flags in models
        for target in built_in_cpus(options.earlier)
        for plan in [
            *(["--target", target, *mode.split()] for mode in MODES),
            ["--target", str(options.work / "two.yaml"), "--cpu", target],
        ]
        if draw.random() < options.share
    ]
    record = options.work / f"{hashlib.sha256(options.earlier.read_bytes()).hexdigest()[:16]}.json"
    known: dict[str, Digests] = json.loads(record.read_text()) if record.exists() else {}

    def differences(case: list[str]) -> list[str]:
        key = " ".join(case)
        before = known[key] = known.get(key) or digests_of(options.earlier, case)
        after = before if options.snugc.samefile(options.earlier) else digests_of(options.snugc, case)
        names = sorted(name for name in before | after if before.get(name) != after.get(name))
        if names:
            print(f"{key}: {', '.join(names)}", flush=True)
        return names

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        different = sum(map(bool, pool.map(differences, cases)))
    record.write_text(json.dumps(known))
    refused = sum(known[" ".join(case)]["status"] != "0" for case in cases)
    print(f"{different} of {len(cases)} compiles differ; the earlier build refused {refused}")
    sys.exit(different > 0 or refused == len(cases))


if __name__ == "__main__":
    main()
