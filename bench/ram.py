"""RAM for each model on Cortex-M4, beside TensorFlow Lite Micro and Vela, which it runs too."""

import re
import sys
from pathlib import Path

from common import analyze, arena_bytes, argument_parser, core_models, print_table, run, vela_summary

PRINT_ALLOCATIONS = """import sys
from tflite_micro.python.tflite_micro import runtime
runtime.Interpreter.from_file(sys.argv[1], arena_size=1 << 25).print_allocations()"""


def tflm_bytes(model: Path) -> int:
    """The planned part of its arena, without the interpreter's own structures."""
    output = run(sys.executable, "-c", PRINT_ALLOCATIONS, model).output
    return int(re.findall(r"Arena allocation head (\d+) bytes", output)[0])


def vela_bytes(model: Path) -> int | None:
    system = "--accelerator-config ethos-u55-128 --system-config Ethos_U55_High_End_Embedded"
    summary = vela_summary(model, f"{system} --optimise Size --memory-mode Shared_Sram")
    return round(float(summary["sram_memory_used"]) * 1024) if summary else None


def measure(snugc: Path, name: str, model: Path) -> list[object]:
    resident, streamed = (
        arena_bytes(analyze(snugc, model, "--target", "cortex-m4", *flags))
        for flags in ([], ["--stream-input"])
    )
    tflm = tflm_bytes(model)
    ratios = (f"{tflm / ours:.1f}x" for ours in (resident, streamed))
    return [name, tflm, vela_bytes(model) or "fails", resident, streamed, *ratios]


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    print_table(
        ["model", "TFLM", "Vela", "snugc", "snugc, streamed", "TFLM / snugc", "TFLM / streamed"],
        (measure(snugc, name, model) for name, model in core_models().items()),
    )


if __name__ == "__main__":
    main()
