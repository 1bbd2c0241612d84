"""`snugc quantize` beside ONNX Runtime's quantiser with its defaults, on samples that neither saw.

Our models run as generated C, and ONNX Runtime's in ONNX Runtime. The exit status is 1 if our SNR is
below its, if a convolution or dense layer is off the tuned integer kernels, or if --min-snr gains under 6 dB.
"""

import fnmatch
import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from common import analyze, arena_bytes, argument_parser, corpus, print_table, run
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, quantize_static
from PIL import Image
from safetensors.numpy import load_file

Floats = NDArray[np.float32]
Case = tuple[Path, Floats, Floats]  # a model, samples to calibrate on, and samples to judge by

GAIN_DB = 6
ASKED_GAIN_DB = 9  # the goal holds on the command's own held-back samples, and others differ from those
TARGETS = ["cortex-m4", "cortex-m55"]
# From scikit-image. No photograph is in both lists.
SEEN = ["astronaut.png", "coffee.png", "rocket.jpg", "ihc.png", "coins.png", "grass.png", "retina.jpg"]
UNSEEN = ["chelsea.png", "motorcycle_left.png", "camera.png", "brick.png"]


def crops(names: list[str], count: int, size: tuple[int, int]) -> Floats:
    """Random parts of the photographs, as NCHW from 0 to 1."""
    random, images = np.random.default_rng(1), []
    for index in range(count):
        photo = Image.open(str(files("skimage") / "data" / names[index % len(names)])).convert("RGB")
        width, height = np.array(size) * min(np.divide(photo.size, size)) * random.uniform(0.5, 1)
        left, top = random.uniform(0, photo.width - width), random.uniform(0, photo.height - height)
        images.append(np.asarray(photo.resize(size, box=(left, top, left + width, top + height))))
    return np.stack(images).transpose(0, 3, 1, 2)[:, None].astype(np.float32) / np.float32(255)


def pictured(model: Path, size: tuple[int, int], mean: list[float], std: list[float]) -> Case:
    offset, scale = (np.array(values, np.float32).reshape(-1, 1, 1) for values in (mean, std))
    return model, (crops(SEEN, 64, size) - offset) / scale, (crops(UNSEEN, 24, size) - offset) / scale


def corpus_model(name: str) -> Path:
    return corpus() / "models" / name / f"{name}.onnx"


def signals(name: str, *shape: int) -> Case:
    """A sample is a random blend of the corpus's few inputs of the model, each shifted at random."""
    stored = np.fromfile(corpus_model(name).with_name("in0.bin"), np.float32).reshape(-1, *shape)
    random = np.random.default_rng(1)
    samples = np.zeros((512, *shape), np.float32)
    for sample in samples:
        for values, share in zip(stored, random.dirichlet([0.3] * len(stored)), strict=True):
            sample += share * np.roll(values, random.integers(values.size))
    return corpus_model(name), samples[:256], samples[256:]


def resnet18(folder: Path) -> Case:
    """timm's trained weights, in the graph of its ResNet-18, with the batch normalisations unfolded."""
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *operands: str, **attributes: Any) -> str:
        nodes.append(onnx.helper.make_node(kind, operands, [f"{kind.lower()}{len(nodes)}"], **attributes))
        return str(nodes[-1].output[0])

    def conv(x: str, name: str, norm: str, stride: int = 1) -> str:
        pads = [weights[f"{name}.weight"].shape[-1] // 2] * 4
        x = add("Conv", x, f"{name}.weight", pads=pads, strides=[stride] * 2)
        parts = ("weight", "bias", "running_mean", "running_var")
        return add("BatchNormalization", x, *(f"{norm}.{part}" for part in parts))

    x = add("Relu", conv("image", "conv1", "bn1", 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{index}" for stage in (1, 2, 3, 4) for index in (0, 1)):
        shrinks = f"{block}.downsample.0.weight" in weights
        y = add("Relu", conv(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1))
        y = conv(y, f"{block}.conv2", f"{block}.bn2")
        skip = conv(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
        x = add("Relu", add("Add", y, skip))
    x = add("Gemm", add("Flatten", add("GlobalAveragePool", x)), "fc.weight", "fc.bias", transB=1)
    used = sorted({name for node in nodes for name in node.input} & weights.keys())
    graph = onnx.helper.make_graph(
        nodes,
        "resnet18",
        [onnx.helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, 224, 224])],
        [onnx.helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, 1000])],
        [onnx.numpy_helper.from_array(weights[name], name) for name in used],
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "resnet18.onnx")
    return pictured(folder / "resnet18.onnx", (224, 224), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


CASES: dict[str, Callable[[Path], Case]] = {
    "onnx_kws_f32": lambda _: signals("onnx_kws_f32", 1, 1960),
    "onnx_tcn": lambda _: signals("onnx_tcn", 1, 16, 24),
    "onnx_autoenc1d": lambda _: signals("onnx_autoenc1d", 1, 16, 16),
    "onnx_ultraface": lambda _: pictured(
        corpus_model("onnx_ultraface"), (320, 240), [127 / 255], [128 / 255]
    ),
    "resnet18.a1_in1k": resnet18,
}


def session_of(model: Path) -> ort.InferenceSession:
    options = ort.SessionOptions()
    # Its integer kernels saturate on AVX2, which would count against its quantiser.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    return ort.InferenceSession(model, options)


def by_onnx_runtime(model: Path, samples: Floats) -> list[Floats]:
    session = session_of(model)
    runs = [session.run(None, {session.get_inputs()[0].name: sample}) for sample in samples]
    return [np.stack(output) for output in zip(*runs, strict=True)]


def by_snugc(snugc: Path, model: Path, samples: Path) -> list[Floats]:
    run(snugc, "run", model, "-i", samples, "-o", model.with_suffix(""), "--optimize=speed", "--weights=bin")
    return [np.load(path) for path in sorted(model.with_suffix("").glob("output*.npy"))]


def snr_db(wanted: list[Floats], got: list[Floats]) -> float:
    """Of the worst output."""
    pairs = zip(wanted, got, strict=True)
    return min(
        20 * float(np.log10(np.linalg.norm(exact) / np.linalg.norm(exact - near))) for exact, near in pairs
    )


class Reader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, model: Path, samples: Floats) -> None:
        name = session_of(model).get_inputs()[0].name
        self.feeds = ({name: sample} for sample in samples)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self.feeds, None)


def untuned_layers(report: dict[str, Any]) -> list[str]:
    layers = [op for op in report["operators"] if op["macs"] > 0]
    return [
        f"{op['name']}: {op['kernel']}"
        for op in layers
        if op["general_cycles"] or re.search("portable|f32|float|hybrid", op["kernel"])
    ]


def quantized(snugc: Path, model: Path, data: Path, output: Path, *flags: str) -> tuple[float, str]:
    """The SNR that the command states, and all that it printed."""
    text = run(snugc, "quantize", model, "--calibration", data, "-o", output, *flags).output
    return min(map(float, re.findall(r"^SNR of .*: (\S+) dB$", text, re.MULTILINE))), text


def rows_of(snugc: Path, names: list[str], folder: Path, faults: list[str]) -> Iterator[list[object]]:
    for name in names:
        model, seen, unseen = CASES[name](folder)
        np.save(folder / "seen.npy", seen)
        np.save(folder / "unseen.npy", unseen)
        theirs, narrow, mixed = (folder / f"{name}_{form}.onnx" for form in ("theirs", "narrow", "mixed"))
        quantize_static(model, theirs, Reader(model, seen))
        stated_db, _ = quantized(snugc, model, folder / "seen.npy", narrow)
        _, text = quantized(
            snugc, model, folder / "seen.npy", mixed, f"--min-snr={stated_db + ASKED_GAIN_DB}"
        )
        wanted = by_onnx_runtime(model, unseen)
        theirs_db = snr_db(wanted, by_onnx_runtime(theirs, unseen))
        narrow_db, mixed_db = (
            snr_db(wanted, by_snugc(snugc, path, folder / "unseen.npy")) for path in (narrow, mixed)
        )
        reports = [analyze(snugc, path, "--target", target) for target in TARGETS for path in (narrow, mixed)]
        faults += [f"{name}: {layer}" for report in reports for layer in untuned_layers(report)]
        if narrow_db < theirs_db or mixed_db < narrow_db + GAIN_DB:
            faults.append(f"{name}: the SNR is too low")
        bits = re.findall(r"^ *\S+ +(8|16)  ", text, re.MULTILINE)
        yield [
            name,
            *(f"{snr:.1f}" for snr in (theirs_db, narrow_db, mixed_db)),
            f"{bits.count('16')} of {len(bits)}",
            text.count(", split"),
            f"{arena_bytes(reports[1]) / arena_bytes(reports[0]):.2f}",
            *(f"{reports[1][key] / reports[0][key]:.2f}" for key in ("flash_bytes", "estimated_cycles")),
        ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("models", nargs="?", default="*", help="a pattern of names")
    parser.add_argument("--keep", type=Path, help="a folder for the models and the samples")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    ort.set_default_logger_severity(3)
    os.environ |= {"SNUGC_PYTHON": sys.executable, "PYTHONPATH": str(arguments.snugc.parent / "python")}
    header = ["model", "ONNX Runtime", "`quantize`", "with `--min-snr`", "16-bit layers", "split"]
    header += ["RAM", "flash", "cycles"]
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        names = fnmatch.filter(CASES, arguments.models)
        print_table(header, rows_of(arguments.snugc, names, arguments.keep or Path(scratch), faults))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
