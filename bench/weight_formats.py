"""Compares models that TFLM cannot run with LiteRT: those with hybrid or float16 weights.

    python bench/weight_formats.py MODEL.tflite...

Both run on the same random inputs, and snugc as generated C. A difference is a share of the largest value of
its output. The status is 1 if one is beyond the tolerance that docs/arithmetic.md gives.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from common import argument_parser, run

FLOAT_TOLERANCE = 1e-4
HYBRID_TOLERANCE = 5e-2


def compare(model: Path, snugc: Path, runs: int, work: Path) -> tuple[float, float]:
    """Returns the largest difference, and the model's tolerance."""
    peer = Interpreter(
        str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    peer.allocate_tensors()
    is_hybrid = any(tensor["dtype"] == np.int8 for tensor in peer.get_tensor_details())
    (port,) = peer.get_input_details()
    rng = np.random.default_rng(0)
    largest = 0.0
    for _ in range(runs):
        values = rng.uniform(-1, 1, port["shape"]).astype(np.float32)
        np.save(work / "input.npy", values)
        run(snugc, "run", model, "-i", work / "input.npy", "-o", work)
        peer.set_tensor(port["index"], values)
        peer.invoke()
        for index, output in enumerate(peer.get_output_details()):
            expected, actual = peer.get_tensor(output["index"]), np.load(work / f"output{index}.npy")
            largest = float(np.max([largest, abs(actual - expected).max() / abs(expected).max()]))
    return largest, HYBRID_TOLERANCE if is_hybrid else FLOAT_TOLERANCE


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="with one float input each")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| model | largest difference | tolerance |\n| --- | --: | --: |")
    holds = True
    for model in options.models:
        with tempfile.TemporaryDirectory() as work:
            difference, tolerance = compare(model, options.snugc, options.runs, Path(work))
        print(f"| {model.stem} | {difference:.1e} | {tolerance:.0e} |", flush=True)
        holds &= difference <= tolerance
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
