"""What the wider searches of `snugc explore` gain; then ResNet-18 beside ZigZag, which it runs too."""

import csv
import json
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from common import ROOT, argument_parser, print_table, run

INPUTS = Path(str(files("zigzag") / "inputs"))
WORKLOADS = ("resnet18", "mobilenetv2")
MAPPINGS = {
    "aimc": "default_imc",
    "dimc": "default_imc",
    "eyeriss_like": "default",
    "generic_array_cacti": "default",
    "meta_prototype": "meta_prototype_like",
}
ZIGZAG = """import json, logging, sys
from zigzag.api import get_hardware_performance_zigzag as estimate
from zigzag.opt.loma.engine import NoValidLoopOrderingFoundException
logging.disable(logging.CRITICAL)
try:
    layers = estimate(*sys.argv[1:4], dump_folder=sys.argv[4], loma_show_progress_bar=False)[2][0][1]
except NoValidLoopOrderingFoundException:
    layers = []
print("LAYERS", json.dumps([{
    "name": layer.layer.name, "energy_pj": layer.energy_total, "latency_cycles": layer.latency_total2,
    "onloading_cycles": layer.data_onloading_cycle, "offloading_cycles": layer.data_offloading_cycle,
    "array_area_mm2": getattr(layer, "imc_area", ""), "cycle_ns": getattr(layer, "tclk", ""),
} for layer, _ in layers]))"""
DOES_NOT_FIT = 4
COMPATIBLE = ("--compat=zigzag", "--locality=off")


def files_of(workload: str, hardware: str = "tpu_like") -> list[Path]:
    mapping = MAPPINGS.get(hardware, hardware)
    return [
        INPUTS / f"workload/{workload}.onnx",
        INPUTS / f"hardware/{hardware}.yaml",
        INPUTS / f"mapping/{mapping}.yaml",
    ]


def explore(snugc: Path, paths: list[Path], *flags: str) -> dict[str, Any]:
    named = (f"--{kind}={path}" for kind, path in zip(("accelerator", "mapping"), paths[1:], strict=False))
    done = run(snugc, "explore", paths[0], *named, "--json", *flags)
    return {**json.loads(done.output), "seconds": done.cpu_seconds}


def zigzag(paths: list[Path]) -> tuple[list[dict[str, Any]], float]:
    """Its layers, or none if it cannot map them, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        done = run(sys.executable, "-c", ZIGZAG, *paths, folder)
    return json.loads(done.output.partition("LAYERS")[2].splitlines()[0]), done.cpu_seconds


def race(snugc: Path, hardware: str) -> list[object]:
    paths, repeats = files_of("resnet18", hardware), 100
    command = [snugc, "explore", paths[0], "--accelerator", paths[1], "--mapping", paths[2], *COMPATIBLE]
    layers, peer_seconds = zigzag(paths)
    if not layers:
        fits = run(*command, allowed=(0, DOES_NOT_FIT)).status == 0
        return [hardware, "no mapping", "a mapping" if fits else "no mapping", "", "", ""]
    ours = explore(snugc, paths, *COMPATIBLE)
    # One run is shorter than the timer's step.
    seconds = (
        run("sh", "-c", f'for _ in $(seq {repeats}); do "$@"; done', "sh", *command).cpu_seconds / repeats
    )
    ratios = (
        f"{ours[name] / sum(layer[name] for layer in layers):.6f}" for name in ("energy_pj", "latency_cycles")
    )
    return [hardware, f"{peer_seconds:.0f}", f"{seconds:.3f}", f"{peer_seconds / seconds:,.0f}x", *ratios]


def record() -> None:
    """What the tests hold snugc to."""
    sys.path.insert(0, str(ROOT / "tests/explore"))
    import variants

    rows = []
    for name in variants.HARDWARE:
        with tempfile.TemporaryDirectory() as folder:
            rows += [
                {"hardware": name, **layer} for layer in zigzag(variants.files_of(name, Path(folder)))[0]
            ]
    for name in "tpu_like", "tesla_npu_like":
        rows += [{"hardware": name, **layer} for layer in zigzag(files_of("resnet18", name))[0]]
    with (ROOT / "tests/explore/zigzag.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def gain(snugc: Path, name: str, flags: str, mapped: bool) -> list[object]:
    result = explore(snugc, files_of(name)[: 3 if mapped else 2], *flags.split())
    figures = (result["energy_pj"] / 1e6, result["latency_cycles"], result["offchip_activation_bytes"])
    return [
        name,
        f"`{flags}`",
        "given" if mapped else "searched",
        *map(round, figures),
        f"{result['seconds']:.1f}",
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--record", action="store_true", help="write tests/explore/zigzag.csv instead")
    stems = sorted(path.stem for path in INPUTS.glob("hardware/*.yaml"))
    parser.add_argument("accelerators", nargs="*", default=stems, help="ZigZag takes minutes for each")
    arguments = parser.parse_args()
    if arguments.record:
        record()
        return
    snugc = arguments.snugc
    cases = [
        (name, f"--compat=zigzag --objective=energy --locality={kind}", True)
        for name in WORKLOADS
        for kind in ("off", "layers")
    ]
    cases += [
        ("mobilenetv2", f"--objective={objective}", mapped)
        for mapped in (True, False)
        for objective in ("latency", "edp")
    ]
    cases += [
        ("mobilenetv2", f"--set=sram_2MB.size=256KiB --objective=energy --locality={kind}", False)
        for kind in ("layers", "cascades")
    ]
    header = ["workload", "flags", "mapping", "µJ", "cycles", "activation bytes off chip", "CPU s"]
    print_table(header, (gain(snugc, *case) for case in cases))
    header = ["accelerator", "ZigZag, CPU s", "snugc, CPU s", "faster by", "energy ratio", "latency ratio"]
    print_table(header, (race(snugc, name) for name in arguments.accelerators))


if __name__ == "__main__":
    main()
