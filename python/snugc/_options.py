"""Keyword options, and their translation to the command's flags."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

PathLike: TypeAlias = str | os.PathLike[str]
Size: TypeAlias = int | str  # bytes, or with a unit, as in "64K"


class ImportOptions(TypedDict, total=False):
    shape: Mapping[str, Sequence[int]]
    carry: Sequence[str]
    constant: Mapping[str, float | str]
    outputs: Sequence[str]
    signature: str
    custom_ops: bool


class PlanOptions(ImportOptions, total=False):
    hop: int
    front_end: PathLike
    frame_step: int
    target: PathLike
    cpu: str
    npu: str
    system_config: str
    memory_mode: str
    optimize: Literal["size", "speed"]
    arena_cache_size: Size
    ram: Size | None
    flash: Size | None
    stream_input: bool
    stream_output: bool
    input_type: Literal["int8", "uint8", "int16"]
    output_type: Literal["int8", "uint8", "int16"]
    input_layout: Literal["nhwc"]
    image: str  # as in "rgb565:320x240"
    image_fit: Literal["crop", "stretch"]
    image_resize: Literal["nearest", "bilinear"]
    image_channels: Literal["rgb", "bgr"]
    image_mean: float | Sequence[float]
    image_std: float | Sequence[float]
    line_rate: float | str
    clock: float | str  # hertz, or with a unit, as in "64MHz"
    headroom: int
    no_cascade: bool
    preserve_input: bool
    external_io: bool
    assembly: Literal["file", "inline"]
    disable: Sequence[str]
    weights: Literal["c", "bin"]
    updatable: bool
    weight_layout: Literal["native", "zdnn"]
    eager_constants: bool


class CompileOptions(PlanOptions, total=False):
    format: Literal["c", "mlf"]
    executor: Literal["aot", "graph"]
    package: Literal["cmake", "zephyr", "esp-idf", "arduino", "platformio", "cmsis-pack"]
    pools: Literal["internal", "caller", "caller-io"]


class ExploreOptions(ImportOptions, total=False):
    mapping: PathLike | None
    set: Mapping[str, float | str | Sequence[int]]
    objective: Literal["latency", "energy", "edp"]
    locality: Literal["off", "layers", "cascades"]
    compat: Literal["zigzag"] | None
    lpf_limit: int
    jobs: int


def text_of(value: object) -> str:
    if isinstance(value, list | tuple):
        return "x".join(map(str, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def settings_of(options: Mapping[str, object]) -> list[tuple[str, str]]:
    settings: list[tuple[str, str]] = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            settings += [(flag, f"{key}={text_of(item)}") for key, item in value.items()]
        elif isinstance(value, list | tuple) and name in ("image_mean", "image_std"):
            settings.append((flag, ",".join(map(str, value))))
        elif isinstance(value, list | tuple):
            settings += [(flag, text_of(item)) for item in value]
        elif value is not None and value is not False:
            settings.append((flag, "" if value is True else text_of(value)))
    return settings
