"""`snugc quantize`."""

import math
from typing import Any

from snugc._command import Flags, exit_code_of, flags_of, named, value_of
from snugc._errors import InvalidInput
from snugc._quantize import quantize
from snugc._table import shown


def number_of(flag: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidInput(f"{flag}: '{shown(text)}' is not a number")
    return number


def shape_of(text: str) -> tuple[str, list[int]]:
    name, _, shape = text.rpartition("=")
    if not all(size.isdecimal() for size in shape.split("x")):
        raise InvalidInput(f"--shape takes NAME=SHAPE, as in image=1x3x224x224, not '{shown(text)}'")
    return name, [int(size) for size in shape.split("x")]


def run(flags: Flags) -> None:
    options: dict[str, Any] = {
        name: value_of(text) for name, text in named("--with", flags["--with"]).items()
    }
    for name in ("model", "calibration", "output", "min_snr", "mean", "std", "bgr", "shape"):
        if name in options:
            raise InvalidInput(f"--with does not take {name}")
    options |= {"shape": dict(map(shape_of, flags["--shape"])), "bgr": bool(flags["--bgr"])}
    for text in flags["--target"]:
        options["target"] = text
    for text in flags["--min-snr"]:
        options["min_snr"] = number_of("--min-snr", text)
    for flag in ("--mean", "--std"):
        for text in flags[flag]:
            options[flag[2:]] = [number_of(flag, part) for part in text.split(",")]
    (model,), (output,) = flags["--model"], flags["--output"]
    print(quantize(model, flags["--calibration"], output, **options))
    print(f"Wrote {output}")


def main(words: list[str]) -> int:
    return exit_code_of(run, flags_of(words))
