"""Counts the instructions of the `portable` target on a Cortex-M4 under QEMU. They are not cycles.

    python bench/portable.py MODEL.tflite...

A model with the name of a baseline is compared with TensorFlow Lite Micro's reference kernels.
"""

import subprocess
import tempfile
from pathlib import Path

from common import ROOT, argument_parser

HARNESS = ROOT / "harness"

# TFLM 90b983c2 on the same board, built by GCC 12.2 at -O3: the sum over its operators, without dispatch.
REFERENCE_INSTRUCTIONS = {
    "kws": 48_567_007,
    "vww": 116_397_713,
    "resnet8": 131_926_974,
    "ad01": 1_950_274,
    "person_detect": 110_792_034,
}

COMPILER = (
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -mthumb -O2"
    " -nostartfiles -Tmps2-an386.ld -o image"
)
EMULATOR = (
    "qemu-system-arm -M mps2-an386 -display none -monitor none -serial null"
    " -icount shift=7,align=off,sleep=off -semihosting-config enable=on,target=native -kernel image"
)

# One inference on noise. results.bin gets the instructions and the bytes of stack, as 64-bit numbers.
DRIVER = """
#include "net.h"
#include "platform.h"
static uint8_t arena[NET_ARENA_BYTES] __attribute__((aligned(NET_ALIGNMENT)));
static net_context context = {.arena = arena};
static void run(void *status) { *(int *)status = net_run(&context); }
int main(void) {
  uint32_t noise = 1;
  for (size_t i = 0; i < sizeof arena; i++) arena[i] = (noise = noise * 1664525u + 1013904223u) >> 24;
  int status = net_init(&context);
  if (status != 0) return status;
  const platform_cost cost = platform_measure(run, &status);
  platform_open();
  platform_write(&cost, sizeof cost);
  return status;
}
"""


def call(command: list[str | Path], work: Path) -> None:
    subprocess.run(command, cwd=work, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def measure(snugc: Path, model: Path, work: Path) -> tuple[int, int]:
    call([snugc.resolve(), "compile", model.resolve(), "-o", ".", "--target", "portable"], work)
    (work / "driver.c").write_text(DRIVER)
    (work / "job.bin").touch()
    sources = [HARNESS / "board.c", *sorted(work.glob("*.[cS]"))]
    call([*COMPILER.split(), f"-I{HARNESS}", f"-L{HARNESS}", *sources, "-lm"], work)
    call([*EMULATOR.split()], work)
    cost = (work / "results.bin").read_bytes()
    return int.from_bytes(cost[:8], "little"), int.from_bytes(cost[8:16], "little")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    print("| model | instructions | stack, bytes | reference kernels | share |")
    print("| --- | --: | --: | --: | --: |")
    for model in options.models:
        with tempfile.TemporaryDirectory() as work:
            instructions, stack_bytes = measure(options.snugc, model, Path(work))
        reference = REFERENCE_INSTRUCTIONS.get(model.stem)
        comparison = f"{reference:,} | {instructions / reference:.1%}" if reference else " |"
        print(f"| {model.stem} | {instructions:,} | {stack_bytes} | {comparison} |", flush=True)


if __name__ == "__main__":
    main()
