"""Times the `host` target beside LiteRT with XNNPACK, on one thread.

    python bench/host.py MODEL.tflite...

Both run on the same random input and take turns, so that a busy machine slows them alike. Each figure is the
median over the turns of the thread's CPU time for one inference.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from common import argument_parser

TURN_SECONDS = 0.005

# A run may overwrite its input, so each one is given it again, as LiteRT's is not.
DRIVER = """
#include <string.h>
#include "net.h"
static unsigned char arena[NET_ARENA_BYTES] __attribute__((aligned(64)));
static net_context context = {.arena = arena};
int start(void) { return net_init(&context); }
int infer(const void *input) {
  memcpy(net_input(&context, 0), input, NET_INPUT0_BYTES);
  return net_run(&context);
}
"""


def build(snugc: Path, model: Path, goal: str, cflags: list[str], work: Path) -> ctypes.CDLL:
    command = [snugc, "compile", model, "-o", work, "--target", "host", "--optimize", goal]
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    (work / "driver.c").write_text(DRIVER)
    sources = sorted(path.name for path in work.glob("*.[cS]"))
    # Otherwise the compiler must assume that another library replaces the kernels, and cannot inline them.
    shared = ["-shared", "-fPIC", "-fno-semantic-interposition", "-o", "net.so"]
    subprocess.run([os.environ.get("CC", "cc"), *cflags, *shared, *sources, "-lm"], cwd=work, check=True)
    library = ctypes.CDLL(str(work / "net.so"))
    if library.start() != 0:
        raise RuntimeError(f"{model}: net_init failed")
    return library


def seconds_each(run: Callable[[], object], count: int) -> float:
    run()  # The other contender has emptied the caches.
    start = time.thread_time()
    for _ in range(count):
        run()
    return (time.thread_time() - start) / count


def race(contenders: list[Callable[[], object]], turns: int) -> list[float]:
    counts = [max(1, round(TURN_SECONDS / seconds_each(run, 1))) for run in contenders]
    times = [[seconds_each(*pair) for pair in zip(contenders, counts, strict=True)] for _ in range(turns)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def compare(model: Path, options: argparse.Namespace, work: Path) -> str:
    peer = Interpreter(str(model), num_threads=1)
    peer.allocate_tensors()
    (port,) = peer.get_input_details()
    # Floats that are far from a model's usual inputs would saturate its activations.
    reach = 1 if port["dtype"] == np.float32 else 128
    data = np.random.default_rng(0).uniform(-reach, reach, port["shape"]).astype(port["dtype"])
    peer.set_tensor(port["index"], data)
    address = ctypes.c_void_p(data.ctypes.data)

    def contender(goal: str) -> Callable[[], object]:
        infer = build(options.snugc, model, goal, options.cflags.split(), work / goal).infer
        if infer(address) != 0:
            raise RuntimeError(f"{model}: net_run failed")
        return lambda: infer(address)

    theirs, *ours = race([peer.invoke, contender("speed"), contender("size")], options.turns)
    cells = [f"{seconds * 1e6:,.0f} | {theirs / seconds:.2f}x" for seconds in ours]
    return f"| {model.stem} | {theirs * 1e6:,.0f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="with one input each")
    parser.add_argument("--cflags", default="-O2 -march=native")
    parser.add_argument("--turns", type=int, default=51)
    options = parser.parse_args()
    print("| model | LiteRT, µs | `speed` plan, µs | ratio | `size` plan, µs | ratio |")
    print("| --- | --: | --: | --: | --: | --: |")
    for model in options.models:
        with tempfile.TemporaryDirectory() as work:
            print(compare(model, options, Path(work)), flush=True)


if __name__ == "__main__":
    main()
