"""`snugc explore` beside ZigZag, which it runs too, on tpu_like; then what the wider searches gain."""

import json
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import argument_parser, corpus, print_table, run

WORKLOADS = ("resnet18", "mobilenetv2")
ZIGZAG = """import sys
from zigzag.api import get_hardware_performance_zigzag as estimate
energy, latency, _ = estimate(*sys.argv[1:4], dump_folder=sys.argv[4], loma_show_progress_bar=False)
print("TOTALS", energy, latency)"""


def files_of(name: str) -> list[Path]:
    paths = (f"workload/{name}.onnx", "hardware/tpu_like.yaml", "mapping/tpu_like.yaml")
    return [corpus() / "accelerators" / path for path in paths]


def explore(snugc: Path, name: str, flags: str, mapped: bool = True) -> dict[str, Any]:
    workload, hardware, mapping = files_of(name)
    files = [workload, f"--accelerator={hardware}", *([f"--mapping={mapping}"] if mapped else [])]
    done = run(snugc, "explore", *files, "--json", *flags.split())
    return {**json.loads(done.output), "seconds": done.cpu_seconds}


def race(snugc: Path, name: str) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        peer = run(sys.executable, "-c", ZIGZAG, *files_of(name), folder)
    energy_pj, cycles = map(float, re.findall(r"TOTALS (\S+) (\S+)", peer.output)[0])
    runs = [explore(snugc, name, "--compat=zigzag --locality=off") for _ in range(5)]
    seconds = statistics.median(result["seconds"] for result in runs)
    ratios = (f"{runs[0]['energy_pj'] / energy_pj:.6f}", f"{runs[0]['latency_cycles'] / cycles:.6f}")
    return [name, f"{peer.cpu_seconds:.0f}", f"{seconds:.2f}", f"{peer.cpu_seconds / seconds:.0f}x", *ratios]


def gain(snugc: Path, name: str, flags: str, mapped: bool) -> list[object]:
    result = explore(snugc, name, flags, mapped)
    figures = (result["energy_pj"] / 1e6, result["latency_cycles"], result["offchip_activation_bytes"])
    return [
        name,
        f"`{flags}`",
        "given" if mapped else "searched",
        *map(round, figures),
        f"{result['seconds']:.1f}",
    ]


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    cases = [
        (name, f"--compat=zigzag --objective=energy --locality={kind}", True)
        for name in WORKLOADS
        for kind in ("off", "layers")
    ]
    cases += [("mobilenetv2", "--locality=cascades", mapped) for mapped in (True, False)]
    cases += [
        ("mobilenetv2", f"--set=sram_2MB.size=256KiB --objective=energy --locality={kind}", False)
        for kind in ("layers", "cascades")
    ]
    header = ["workload", "flags", "mapping", "µJ", "cycles", "activation bytes off chip", "CPU s"]
    print_table(header, (gain(snugc, *case) for case in cases))
    header = ["workload", "ZigZag, CPU s", "snugc, CPU s", "faster by", "energy ratio", "latency ratio"]
    print_table(header, (race(snugc, name) for name in WORKLOADS))


if __name__ == "__main__":
    main()
