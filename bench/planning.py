"""The time and memory that planning takes, for Cortex-M4.

scaling   synthetic networks of growing depth, image size and signal length
corpus    each model by default, and with a budget that no plan meets, which makes the planner try everything
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import ROOT, argument_parser, core_models, print_table, run

sys.path.append(str(ROOT / "tests/tflm"))
from tflite_model import Model

SAME, RELU = 0, 1
DOES_NOT_FIT = 4


def convolution(
    m: Any, x: Any, channels: int, size: int = 1, stride: int = 1, depthwise: bool = False
) -> Any:
    """An input of one row is a signal."""
    _, height, width, depth = x.shape
    window = (size if height > 1 else 1, size)
    shape = (1, *window, channels) if depthwise else (channels, *window, depth)
    weights = m.constant(shape, scale=0.002, zero_point=0)
    bias = m.tensor((channels,), "int32", data=[0] * channels, scale=x.scale * 0.002)
    y = m.tensor((1, -(-height // stride), -(-width // stride), channels), scale=0.05, zero_point=0)
    options = {"padding": SAME, "strideH": stride, "strideW": stride, "fusedActivationFunction": RELU}
    if depthwise:
        return m.apply(
            "DEPTHWISE_CONV_2D", [x, weights, bias], y, "DepthwiseConv2D", depthMultiplier=1, **options
        )
    return m.apply("CONV_2D", [x, weights, bias], y, "Conv2D", **options)


def network(height: int, width: int, stages: int, blocks: int) -> bytes:
    """MobileNetV2 in outline: each stage halves the image, and then has residual blocks of four operators."""
    m = Model(seed=1)
    x = m.input((1, height, width, 3))
    for stage in range(stages):
        channels = 8 * (stage + 1)
        x = convolution(m, x, channels, size=3, stride=2)
        for _ in range(blocks):
            wide = convolution(m, convolution(m, x, 4 * channels), 4 * channels, size=3, depthwise=True)
            x = m.apply("ADD", [x, convolution(m, wide, channels)], m.like(x, x.shape), "Add")
    return bytes(m.to_bytes(m.apply("MEAN", [x, m.integers([1, 2])], m.like(x, (1, x.shape[3])), "Reducer")))


def scaling_rows(snugc: Path) -> Iterator[list[object]]:
    cases = {f"{blocks * 12 + 4:,} operators": (64, 64, 3, blocks) for blocks in (25, 62, 125, 250)}
    cases |= {f"{16 * unit}x{9 * unit} image": (9 * unit, 16 * unit, 5, 2) for unit in (15, 30, 60, 120)}
    cases |= {f"{samples:,} samples": (1, samples, 5, 2) for samples in (20_000, 40_000, 80_000, 160_000)}
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.tflite"
        for name, arguments in cases.items():
            model.write_bytes(network(*arguments))
            result = run(snugc, "analyze", model, "--target", "cortex-m4", "--stream-input")
            yield [name, f"{result.cpu_seconds:.1f}", result.peak_bytes >> 20]


def corpus_rows(snugc: Path) -> Iterator[list[object]]:
    plans: list[list[str]] = [[], ["--stream-input"], ["--ram", "1"], ["--ram", "1", "--stream-input"]]
    for name, model in core_models().items():
        command = [snugc, "analyze", model, "--target", "cortex-m4"]
        yield [
            name,
            *(f"{run(*command, *plan, allowed=(0, DOES_NOT_FIT)).cpu_seconds:.1f}" for plan in plans),
        ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=["scaling", "corpus"])
    arguments = parser.parse_args()
    if arguments.part == "scaling":
        print_table(["network", "CPU seconds", "peak MiB"], scaling_rows(arguments.snugc))
    else:
        print_table(["CPU seconds", "default", "streamed", "budget", "both"], corpus_rows(arguments.snugc))


if __name__ == "__main__":
    main()
