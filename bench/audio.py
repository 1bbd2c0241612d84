"""Audio front ends and single transforms: instructions for one frame under QEMU. They are not cycles.

The benchmark ends with an error unless the fixed-point front ends equal TFLM over 1,000 frames, on each CPU.
"""

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, analyze, arena_bytes, argument_parser, corpus, print_table, run
from numpy.typing import NDArray

sys.path += [str(ROOT / "tests" / folder) for folder in ("tflm", "onnx", "cli")]
from audio_front_end import front_end, rfft
from onnx_model import Model as OnnxModel
from test_signal import sounds, tflm_runs
from test_spectra import log_mel
from tflite_model import Model

CPUS = ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc", "esp32"]
FRAMES = 1000


def instructions(snugc: Path, model: Path, cpu: str, samples: NDArray[Any], folder: Path) -> int:
    np.save(folder / "in.npy", samples)
    printed = run(snugc, "run", model, "--target", cpu, "-i", folder / "in.npy", "-o", folder / "out").output
    return int(re.findall(r"([\d,]+) instructions", printed)[0].replace(",", ""))


def row_of(snugc: Path, title: str, model: Path, folder: Path) -> list[object]:
    report = analyze(snugc, model, "--target", "cortex-m4")
    port = report["inputs"][0]
    noise = np.random.default_rng(0).normal(0, 3000, port["shape"]).astype(port["dtype"])
    counts = [instructions(snugc, model, cpu, noise, folder) for cpu in CPUS]
    return [title, *counts, arena_bytes(report), report["flash_bytes"]]


def check_against_tflm(snugc: Path, model: Path, folder: Path) -> None:
    samples = sounds(FRAMES, analyze(snugc, model)["inputs"][0]["shape"][1])
    (expected,) = tflm_runs(model, [samples], 1)
    np.save(folder / "in.npy", samples)
    for cpu in ["host", *CPUS]:
        run(snugc, "run", model, "--target", cpu, "-i", folder / "in.npy", "-o", folder / "out")
        if not np.array_equal(np.load(folder / "out/output0.npy"), expected):
            sys.exit(f"{model.name} differs from TFLM on {cpu}.")


def main() -> None:
    snugc = argument_parser(__doc__).parse_args().snugc
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def written(file: str, content: bytes) -> Path:
            (folder / file).write_bytes(content)
            return folder / file

        fixed = {
            "`audio_preprocessor.tflite`": corpus() / "models/no-reference/audio_preprocessor.tflite",
            "The same steps behind a framer, 320 samples a run": written(
                "own.tflite", front_end(480, 40, 320)
            ),
        }
        for model in fixed.values():
            check_against_tflm(snugc, model, folder)
        models = fixed | {"ONNX log-mel, 512 points to 40 bands": corpus() / "formats/log_mel/model.onnx"}
        m = OnnxModel()
        models["The same, 400 points"] = written("400.onnx", m.proto(log_mel(m, 400)).SerializeToString())
        for dtype, length in [
            ("int16", 512),
            ("int32", 512),
            ("float32", 512),
            ("float32", 480),
            ("float32", 882),
        ]:
            one = Model(0)
            content = one.to_bytes(rfft(one, one.input([length], dtype), length))
            models[f"Real FFT, {length} of {dtype}"] = written(f"{dtype}-{length}.tflite", content)
        header = ["one frame", *(f"`{cpu}`" for cpu in CPUS), "RAM", "flash"]
        print_table(header, (row_of(snugc, title, model, folder) for title, model in models.items()))

        m = OnnxModel()
        second = written("second.onnx", m.proto(log_mel(m, 16000)).SerializeToString())
        report = analyze(snugc, second, "--target", "cortex-m4", "--stream-input")
        sizes = [arena_bytes(report), report["outputs"][0]["bytes"], report["layerwise_bytes"]]
        print_table(["streamed", "RAM", "of which output", "layer by layer"], [["98 log-mel frames", *sizes]])


if __name__ == "__main__":
    main()
