"""Fresh PyTorch exports, in float and quantised by ONNX Runtime, beside ONNX Runtime's own results.

The weights are seeded and random, and the batch-norm statistics are measured on random images.
The exit status is 1 if a result or a cost is beyond the limits in docs/arithmetic.md."""

import fnmatch
import logging
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import torch
import torchvision
from common import ROOT, analyze, arena_bytes, argument_parser, core_models, print_table, run
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import nn

Floats = NDArray[np.float32]

FLOAT_TOLERANCE = 2e-4  # of the largest value
COST_LIMIT = 1.1


class UNet(nn.Module):  # type: ignore[misc]
    """Two levels, of which one grows back by a transposed convolution and one by resizing."""

    def __init__(self) -> None:
        super().__init__()
        widths = [(3, 16), (16, 32), (32, 64), (64, 32), (48, 16)]
        self.blocks = nn.ModuleList(nn.Sequential(*self.layer(a, b), *self.layer(b, b)) for a, b in widths)
        self.grow = nn.ConvTranspose2d(64, 32, 2, stride=2)
        self.head = nn.Conv2d(16, 2, 1)

    @staticmethod
    def layer(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top = self.blocks[0](x)
        middle = self.blocks[1](nn.functional.max_pool2d(top, 2))
        x = self.blocks[2](nn.functional.max_pool2d(middle, 2))
        x = self.blocks[3](torch.cat([middle, self.grow(x)], 1))
        x = nn.functional.interpolate(x, scale_factor=2, mode="bilinear")
        return self.head(self.blocks[4](torch.cat([top, x], 1)))


# Each with the side of its image.
NETWORKS: dict[str, tuple[Callable[[], nn.Module], int]] = {
    "mobilenet_v2": (torchvision.models.mobilenet_v2, 224),
    "mobilenet_v3": (torchvision.models.mobilenet_v3_small, 224),
    "resnet18": (torchvision.models.resnet18, 224),
    "unet": (UNet, 96),
}

# The types of activations and weights, and whether each channel has a scale.
QUANTIZED_FORMS = {
    "int8_channel": (QuantType.QInt8, QuantType.QInt8, True),
    "int8_tensor": (QuantType.QInt8, QuantType.QInt8, False),
    "uint8_channel": (QuantType.QUInt8, QuantType.QInt8, True),
    "uint8_tensor": (QuantType.QUInt8, QuantType.QUInt8, False),
}
FORMS = ["float", "float_unfolded", *QUANTIZED_FORMS]


def images(count: int, side: int, seed: int) -> Floats:
    """Patches of colour with some noise, so that deep layers still tell them apart."""
    generator = torch.Generator().manual_seed(seed)
    coarse = nn.functional.interpolate(
        torch.randn(count, 3, 4, 4, generator=generator), side, mode="bilinear"
    )
    result: Floats = (coarse + 0.3 * torch.randn(coarse.shape, generator=generator)).numpy()
    return result


def make_network(name: str) -> nn.Module:
    torch.manual_seed(1)
    make, side = NETWORKS[name]
    network = make()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            nn.init.uniform_(module.weight, 0.5, 1.0)
            nn.init.uniform_(module.bias, 0.0, 1.0)
            module.momentum = None
        elif getattr(module, "bias", None) is not None:
            nn.init.kaiming_normal_(module.weight)
            nn.init.normal_(module.bias, std=0.1)
    with torch.no_grad():
        network.train()(torch.from_numpy(images(8, side, seed=1)))
    return network.eval()


class Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, side: int) -> None:
        self.feeds = ({"image": image[None]} for image in images(8, side, seed=1))

    def get_next(self) -> dict[str, Floats] | None:
        return next(self.feeds, None)


def export(folder: Path, name: str, form: str) -> Path:
    path, side = folder / f"{name}_{form}.onnx", NETWORKS[name][1]
    if path.exists():
        return path
    if form in QUANTIZED_FORMS:
        activations, weights, per_channel = QUANTIZED_FORMS[form]
        options = {"activation_type": activations, "weight_type": weights, "per_channel": per_channel}
        quantize_static(export(folder, name, "float"), path, Calibration(side), **options)
    else:
        example = (torch.zeros(1, 3, side, side),)
        options = {"input_names": ["image"], "optimize": form == "float", "verbose": False}
        torch.onnx.export(make_network(name), example, path, **options)
    return path


def reference(model: Path, image: Floats, *, integer_kernels: bool = False) -> Floats:
    options = ort.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    if not integer_kernels:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    result: Floats = ort.InferenceSession(model, options).run(None, {"image": image})[0]
    return result


def run_model(snugc: Path, model: Path, image: NDArray[Any], *flags: object) -> tuple[NDArray[Any], str]:
    with tempfile.TemporaryDirectory() as name:
        np.save(f"{name}/image.npy", image)
        printed = run(snugc, "run", model, "-i", f"{name}/image.npy", "-o", f"{name}/out", *flags).output
        return np.load(f"{name}/out/output0.npy"), printed


def compare(
    snugc: Path, folder: Path, name: str, form: str, executor: str, failures: list[str]
) -> list[object]:
    model, image = export(folder, name, form), images(1, NETWORKS[name][1], seed=2)
    expected = reference(model, image)

    def distance(result: Floats) -> float:
        return float(np.abs(result - expected).max() / np.abs(expected).max())

    ours = distance(run_model(snugc, model, image, "--stream-input", "--executor", executor)[0])
    if form in QUANTIZED_FORMS:
        limit = distance(reference(export(folder, name, "float"), image))
        peers = [f"{distance(reference(model, image, integer_kernels=True)):.3f}", f"{limit:.3f}"]
        imported = run(snugc, "analyze", model, "--no-cascade", "--dump", "import").output
        if re.search(r"(conv2d|dense)\(.* -> float32", imported):
            failures.append(f"{model.stem} has a layer that stays float")
    else:
        limit, peers = FLOAT_TOLERANCE, ["", ""]
    if not ours <= limit:
        failures.append(f"{model.stem} differs by {ours:.2g}, above {limit:.2g}")
    other = distance(reference(model, images(1, image.shape[-1], seed=3)))
    if other < 2 * limit:
        failures.append(f"{model.stem} hardly depends on its input, so a match proves little")
    return [model.stem, f"{ours:.2g}", *peers, f"{other:.2f}"]


def costs(snugc: Path, model: Path, image: NDArray[Any], target: str) -> tuple[int, int]:
    flags = ("--target", target, "--stream-input")
    [count] = re.findall(r"([\d,]+) instructions", run_model(snugc, model, image, *flags)[1])
    return arena_bytes(analyze(snugc, model, *flags)), int(count.replace(",", ""))


def compare_costs(snugc: Path, folder: Path, failures: list[str]) -> Iterator[list[object]]:
    image = images(1, 224, seed=2)
    for target in ("cortex-m4", "cortex-m55"):
        ours = costs(snugc, export(folder, "mobilenet_v2", "int8_channel"), image, target)
        theirs = costs(snugc, core_models()["mbv2_224_nchw"], (image * 30).astype(np.int8), target)
        for what, qdq, tflite in zip(("RAM", "instructions"), ours, theirs, strict=True):
            if qdq > COST_LIMIT * tflite:
                failures.append(f"the QDQ MobileNetV2 needs {qdq / tflite:.2f}x the {what} on {target}")
            yield [f"{target}, {what}", qdq, tflite, f"{qdq / tflite:.3f}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/exports", help="keeps the exports")
    parser.add_argument("--only", default="*", help="a glob of rows, such as 'unet_*', or 'costs'")
    parser.add_argument("--executor", default="aot", help="'interpreter' spares compiling the weights")
    arguments = parser.parse_args()
    snugc, folder = arguments.snugc, arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", FutureWarning)

    failures: list[str] = []
    rows = [(n, form) for n in NETWORKS for form in FORMS if fnmatch.fnmatch(f"{n}_{form}", arguments.only)]
    if rows:
        print_table(
            ["export", "snugc", "its integer kernels", "the float model", "another image"],
            (compare(snugc, folder, name, form, arguments.executor, failures) for name, form in rows),
        )
    if fnmatch.fnmatch("costs", arguments.only):
        print_table(["MobileNetV2", "QDQ", "mbv2_224_nchw", "ratio"], compare_costs(snugc, folder, failures))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
