"""A legacy uint8 TFLite model beside LiteRT: the largest difference, in steps, from its reference kernels.

The exit status is 1 if snugc is further from them than LiteRT's own default kernels are."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from common import argument_parser, corpus, print_table, run
from numpy.typing import NDArray

Image = NDArray[np.uint8]
IMAGES = 16


def litert(model: Path, image: Image, kernels: OpResolverType) -> NDArray[np.int64]:
    interpreter = Interpreter(str(model), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
    interpreter.invoke()
    return np.array(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), np.int64)


def differences(snugc: Path, model: Path, seed: int) -> list[int]:
    random = np.random.default_rng(seed)
    patches = np.kron(random.integers(0, 256, (1, 8, 8, 3)), np.ones((1, 16, 16, 1)))
    image = (patches + random.normal(0, 10, patches.shape)).clip(0, 255).astype(np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/image.npy", image)
        run(snugc, "run", model, "-i", f"{folder}/image.npy", "-o", f"{folder}/out")
        ours = np.load(f"{folder}/out/output0.npy")
    expected = litert(model, image, OpResolverType.BUILTIN_REF)
    return [int(abs(result - expected).max()) for result in (ours, litert(model, image, OpResolverType.AUTO))]


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    model = corpus() / "models/no-reference/mbv1_025_128_u8.tflite"
    ours, theirs = np.max([differences(snugc, model, seed) for seed in range(IMAGES)], axis=0).tolist()
    print_table(
        ["model", "images", "snugc", "LiteRT's default kernels"], [[model.stem, IMAGES, ours, theirs]]
    )
    sys.exit(int(ours > theirs))


if __name__ == "__main__":
    main()
