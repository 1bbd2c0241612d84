"""The tables of docs/camera.md: what ports, conversions and a sensor's pace cost on a Cortex-M4."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import analyze, arena_bytes, argument_parser, corpus, print_table, run

TARGET = "--target=cortex-m4"
SENSOR = "--image=rgb565:320x240"
LINE_RATE = "--line-rate=7200"
PIXEL_BYTES = {"gray": 1, "rgb888": 3, "rgb565": 2, "rgb565be": 2, "yuv422": 2}
Rows = Iterator[list[object]]


def model_named(name: str) -> Path:
    for folder in corpus() / "models", corpus() / "formats":
        for entry in json.loads((folder / "manifest.json").read_text()):
            if entry["name"] == name:
                return folder / str(entry["file"])
    raise KeyError(name)


def ports(snugc: Path) -> Rows:
    integers = "--input-type int8 --input-layout nhwc"
    for name, before, added in [
        ("mbv3_qdq", "", integers),
        ("onnx_yunet_qdq", "--stream-input", "--stream-output"),
        ("seanet_tconv_16x8", "--stream-input", "--stream-output"),
        ("nano_u", "--stream-input", "--stream-output"),
    ]:
        reports = [
            analyze(snugc, model_named(name), TARGET, *flags.split())
            for flags in (before, f"{before} {added}")
        ]
        yield [name + ", streamed" * bool(before), f"`{added}`", *map(arena_bytes, reports)]


def conversion_instructions(snugc: Path, model: str, name: str, resize: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        frame = np.random.default_rng(1).integers(0, 256, (240, 320, PIXEL_BYTES[name]), np.uint8)
        np.save(path := Path(folder, "frame.npy"), frame)
        flags = [TARGET, f"--image={name}:320x240", f"--image-resize={resize}", "--profile"]
        output = run(snugc, "run", model_named(model), "-i", path, "-o", folder, *flags).output
    return int(re.findall(rf"convert_image .* {resize} +\S+ +(\S+)", output)[0].replace(",", ""))


def conversions(snugc: Path) -> Rows:
    cases = [(model, resize) for model in ("yolo_fastest", "vww") for resize in ("nearest", "bilinear")]
    for name in PIXEL_BYTES:
        yield [f"`{name}`", *(conversion_instructions(snugc, model, name, resize) for model, resize in cases)]


def paces(snugc: Path) -> Rows:
    for name in "vww", "mcunet_vww", "yolo_fastest", "mcunet_320kb":
        model = model_named(name)
        flags = [TARGET, SENSOR, "--image-std=255"]
        paced = [analyze(snugc, model, *flags, LINE_RATE, f"--clock={mhz}MHz") for mhz in (64, 168, 480)]
        yield [
            name,
            *map(arena_bytes, [analyze(snugc, model, TARGET), analyze(snugc, model, *flags), *paced]),
        ]


def main() -> None:
    tables = {
        "ports": (["model", "flags", "without", "with"], ports),
        "conversions": (["format", "192x192 gray", "bilinear", "96x96 RGB", "bilinear"], conversions),
        "paces": (
            ["model", "its own input, whole", "lines that wait", "64 MHz", "168 MHz", "480 MHz"],
            paces,
        ),
    }
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=tables)
    arguments = parser.parse_args()
    for name, (header, rows) in tables.items():
        if arguments.only in (None, name):
            print_table(header, rows(arguments.snugc))


if __name__ == "__main__":
    main()
