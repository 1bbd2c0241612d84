"""The Ethos-U back end, judged by a simulator that is not the project's: the corpus's tools/ethos-run.

table      SRAM, modelled cycles and weights beside Vela, which it runs too
streamed   SRAM with the input streamed
gate       the project's simulator on Vela's streams for the corpus, from both of its compilers
corpus     generated C for each integer model of the corpus, on every NPU
campaign   random graphs, as generated C and as .tflite files (needs `make test`)
"""

import argparse
import importlib.machinery
import importlib.util
import json
import os
import struct
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, analyze, arena_bytes, argument_parser, core_models, corpus, print_table, run

sys.path.append(str(ROOT / "tests/ethos"))
from ethos_files import NPUS, NpuFile, build_simulator, by_vela

# The --ram that each model is given on ethos-u55-128, ethos-u55-256 and ethos-u65-256.
BUDGETS = {
    "kws": (15200, 15200, 16960),
    "vww": (29712, 29712, 29712),
    "resnet8": (24592, 24960, 24960),
    "yolo_fastest": (48656, 48432, 48912),
    "mbv2_224_nchw": (220624, 214400, 224816),
}
GRAPHS_PER_ROUND = 100


@cache
def judge() -> Any:
    loader = importlib.machinery.SourceFileLoader("ethos_run", str(corpus() / "tools/ethos-run"))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec is not None
    sys.modules[loader.name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def judged(path: Path) -> tuple[int, int, int, int]:
    """SRAM, cycles, and the bytes of constants and of commands."""
    _, report = judge().Network(path.read_bytes()).invoke(None)
    return report.fast_bytes or report.arena_bytes, report.cycles, report.constant_bytes, report.command_bytes


def table(arguments: argparse.Namespace, folder: Path) -> int:
    def rows() -> Iterator[list[object]]:
        for column, npu in enumerate(NPUS[2:5]):
            for name, budgets in BUDGETS.items():
                if arguments.names and name not in arguments.names:
                    continue
                model = core_models()[name]
                mode = "Dedicated_Sram" if "u65" in npu else "Shared_Sram"
                flags = ["--npu", npu, "--memory-mode", mode, "--ram", budgets[column], "--format", "tflite"]
                seconds = run(arguments.snugc, "compile", model, "-o", folder, *flags).cpu_seconds
                ours, velas = (
                    judged(folder / "net.tflite"),
                    judged(by_vela(model, folder, npu, "--optimise=Size")),
                )
                pairs = [f"{vela:,} / {our:,}" for vela, our in zip(velas, ours, strict=True)]
                yield [name, npu, pairs[0], f"{velas[0] / ours[0]:.2f}x", *pairs[1:], f"{seconds:.1f}"]

    print_table(
        ["model", "NPU", "SRAM", "less by", "modelled cycles", "weights", "commands", "seconds"], rows()
    )
    return 0


def streamed(arguments: argparse.Namespace, _folder: Path) -> int:
    def row(name: str) -> list[object]:
        flags = [[], ["--stream-input"]]
        reports = [analyze(arguments.snugc, core_models()[name], "--npu", NPUS[2], *each) for each in flags]
        return [
            name,
            *(figure for each in reports for figure in (arena_bytes(each), each["estimated_cycles"])),
        ]

    print_table(
        ["model", "least SRAM", "estimated cycles", "streamed", "estimated cycles"], map(row, BUDGETS)
    )
    return 0


def entries(names: list[str], folder: Path) -> Iterator[tuple[dict[str, Any], Path, Path]]:
    """Each with its model, which may have an inner tensor as its output, and the folder of its data."""
    for suite in corpus() / "models", corpus() / "cases":
        for entry in json.loads((suite / "manifest.json").read_text()):
            if names and entry["name"] not in names:
                continue
            model = suite / entry["file"]
            if "probe" in entry:
                data = bytearray(model.read_bytes())
                struct.pack_into("<i", data, entry["probe"]["file_offset"], entry["probe"]["tensor"])
                model = folder / model.name
                model.write_bytes(data)
            yield entry, model, suite / entry["name"]


def runs_of(entry: dict[str, Any], data: Path, side: str) -> list[Any]:
    """For each tensor, an array whose first axis counts runs."""
    return [
        np.fromfile(data / f"{side}{index}.bin", port["dtype"]).reshape(entry["runs"], *port["shape"])
        for index, port in enumerate(entry[f"{side}puts"])
    ]


def gate(arguments: argparse.Namespace, folder: Path) -> int:
    """Where Vela's own result is not the reference's, the two simulators must agree."""
    simulator = build_simulator(folder)
    counts = dict.fromkeys(["the reference", "the other simulator alone", "neither"], 0)
    for number, (entry, model, data) in enumerate(entries(arguments.names, folder)):
        for core in ([], ["--debug-force-legacy-core"]) if entry["tier"] == "core" else ():
            path = by_vela(model, folder, NPUS[(number + len(core)) % len(NPUS)], "--optimise=Size", *core)
            if path is None or not (file := NpuFile(path)).runs_on_npu_alone:
                continue
            inputs, expected = (
                [each[0].tobytes() for each in runs_of(entry, data, side)] for side in ("in", "out")
            )
            outputs = file.run(simulator, folder, inputs)
            if outputs == expected:
                counts["the reference"] += 1
                continue
            try:
                agrees = outputs == judge().Network(path.read_bytes()).invoke(inputs)[0]
            except (judge().Violation, judge().NotModelled) as error:
                print(entry["name"], *core, "is not judged:", error, file=sys.stderr)
                continue
            print(
                entry["name"], *core, "is wrong as Vela compiles it" if agrees else "DIFFERS", file=sys.stderr
            )
            counts["the other simulator alone" if agrees else "neither"] += 1
    print_table(["streams that agree with", "count"], counts.items())
    return counts["neither"]


def whole_corpus(arguments: argparse.Namespace, folder: Path) -> int:
    def is_exact(entry: dict[str, Any], model: Path, data: Path, npu: str) -> bool:
        inputs = []
        for index, values in enumerate(runs_of(entry, data, "in")):
            inputs.append(folder / f"in{index}.npy")
            np.save(inputs[-1], values)
        flags = ["--npu", npu, "--target", arguments.cpu, *entry.get("flags", [])]
        done = run(
            arguments.snugc, "run", model, "-i", *inputs, "-o", folder / "out", *flags, allowed=range(256)
        )
        print(done.output if done.status else "", end="", file=sys.stderr)
        return done.status == 0 and all(
            np.abs(np.load(folder / f"out/output{index}.npy").ravel().astype(float) - expected.ravel()).max()
            <= entry.get("tolerance", 0) * np.abs(expected.astype(float)).max()
            for index, expected in enumerate(runs_of(entry, data, "out"))
        )

    failures = []

    def rows() -> Iterator[list[object]]:
        for entry, model, data in entries(arguments.names, folder):
            is_quantized = (
                entry["tier"] == "core" or "tolerance" in entry or entry["inputs"][0]["dtype"] != "float32"
            )
            if is_quantized:
                wrong = [npu for npu in arguments.npu or NPUS if not is_exact(entry, model, data, npu)]
                failures.extend(wrong)
                yield [entry["name"], "WRONG on " + ", ".join(wrong) if wrong else "as the reference"]

    print_table(["model", "generated C"], rows())
    return len(failures)


def is_judged_right(case: Path) -> bool:
    inputs, expected = (
        [path.read_bytes() for path in sorted(case.glob(f"{side}*.bin"))] for side in ("in", "out")
    )
    try:
        if judge().Network((case / "net.tflite").read_bytes()).invoke(inputs)[0] == expected:
            return True
        print("seed", case.name, "gives other bytes", file=sys.stderr)
    except (judge().Violation, judge().NotModelled) as error:
        print("seed", case.name, error, file=sys.stderr)
    return False


def campaign(arguments: argparse.Namespace, folder: Path) -> int:
    graphs = failed_rounds = files = wrong_files = 0
    for first in range(arguments.first_seed, arguments.first_seed + arguments.graphs, GRAPHS_PER_ROUND):
        cases = folder / str(first)
        os.environ.update(SNUGC_FIRST_SEED=str(first), SNUGC_NPU_FILES=str(cases), SNUGC_NO_SANITIZERS="1")
        test = ROOT / "build/release/tests/ethos/ethos_test"
        done = run(test, "--gtest_filter=*OnRandomGraphs", "--gtest_brief=1", allowed=(0, 1))
        print(done.output if done.status else f"{first}: exact", file=sys.stderr, flush=True)
        verdicts = [is_judged_right(case) for case in sorted(cases.glob("*"))]
        graphs, failed_rounds = graphs + GRAPHS_PER_ROUND, failed_rounds + done.status
        files, wrong_files = files + len(verdicts), wrong_files + verdicts.count(False)
    print_table(
        ["compared with the interpreter", "graphs", "failures"],
        [["Generated C", graphs, failed_rounds], ["The .tflite, on ethos-run", files, wrong_files]],
    )
    return failed_rounds + wrong_files


def main() -> None:
    parts = {"table": table, "streamed": streamed, "gate": gate, "corpus": whole_corpus, "campaign": campaign}
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*", help="for table, gate and corpus: only these models")
    parser.add_argument("--npu", action="append", choices=NPUS, help="for corpus; all by default")
    parser.add_argument("--cpu", default="portable", help="for corpus")
    parser.add_argument("--graphs", type=int, default=2000, help="for campaign")
    parser.add_argument("--first-seed", type=int, default=1000, help="for campaign")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(parts[arguments.part](arguments, Path(folder)) > 0)


if __name__ == "__main__":
    main()
