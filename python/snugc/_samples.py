"""Calibration data: arrays, .npy files and images, read as they are needed."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np
import onnx
from numpy.typing import NDArray
from PIL import Image, ImageOps

from snugc._errors import InvalidInput
from snugc._float_model import Tensors
from snugc._options import PathLike
from snugc._table import shown

Source: TypeAlias = Callable[[], NDArray[Any]]  # of one input in one sample

IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


@dataclass(frozen=True)
class Pixels:
    """How an image's values, from 0 to 1, become the model's. Both lists are for red, green and blue."""

    mean: Sequence[float] = (0,)
    std: Sequence[float] = (1,)
    bgr: bool = False


@dataclass
class Input:
    name: str
    dtype: np.dtype[Any]
    shape: list[int]  # 0 for an axis that is still free

    def __str__(self) -> str:
        return f"the input '{shown(self.name)}', of {'x'.join(str(size or '?') for size in self.shape)}"

    def fits(self, shape: Sequence[int]) -> bool:
        sizes = zip(self.shape, shape, strict=False)
        return len(shape) == len(self.shape) and all(size > 0 and own in (0, size) for own, size in sizes)


class Samples(Sequence[Tensors]):
    def __init__(self, sources: list[dict[str, Source]]) -> None:
        self._sources = sources

    def __len__(self) -> int:
        return len(self._sources)

    @overload
    def __getitem__(self, index: int) -> Tensors: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> "Tensors | Samples":
        if isinstance(index, slice):
            return Samples(self._sources[index])
        return {name: source() for name, source in self._sources[index].items()}

    def split(self, step: int) -> tuple["Samples", "Samples"]:
        """The rest, and the last of each `step`: a sorted folder then gives both some of each class."""
        rest = [sources for index, sources in enumerate(self._sources, 1) if index % step != 0]
        return Samples(rest), self[step - 1 :: step]


def inputs_of(model: onnx.ModelProto, shapes: Mapping[str, Sequence[int]]) -> list[Input]:
    inputs = []
    for port in model.graph.input:
        tensor = port.type.tensor_type
        if not tensor.elem_type or not (tensor.HasField("shape") or port.name in shapes):
            raise InvalidInput(f"the input '{shown(port.name)}' has no shape; give it with --shape")
        shape = [max(axis.dim_value, 0) for axis in tensor.shape.dim]
        own = Input(port.name, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type), shape)
        if port.name in shapes:
            if tensor.HasField("shape") and not own.fits(shapes[port.name]):
                raise InvalidInput(f"--shape does not fit {own}")
            own.shape = list(shapes[port.name])
        if own.shape[:1] == [0]:
            own.shape[0] = 1  # a free batch
        inputs.append(own)
    if unknown := sorted(shapes.keys() - {port.name for port in inputs}):
        raise InvalidInput(f"--shape: the model has no input '{shown(unknown[0])}'")
    return inputs


def array_sources(array: NDArray[Any], origin: str, port: Input) -> list[Source]:
    """Fixes the input's free axes."""
    # Several samples or one, each with a batch of 1 or without.
    forms = (
        [array, array[None]] if array.ndim == 0 else [array, array[:, None], array[None], array[None, None]]
    )
    samples = next((form for form in forms if form.ndim > 0 and port.fits(form.shape[1:])), None)
    if samples is None:
        raise InvalidInput(f"{origin} is {'x'.join(map(str, array.shape))}, which is not samples of {port}")
    is_float = port.dtype.kind == "f"
    if array.dtype.kind not in ("f" if is_float else "biu"):
        advice = "; scale them as the model expects, and save floats" if is_float else ""
        raise InvalidInput(f"{origin} holds {array.dtype}, but {port} takes {port.dtype}{advice}")
    port.shape = list(samples.shape[1:])

    def read(index: int) -> NDArray[Any]:
        values = np.array(samples[index], port.dtype, order="C")
        if not np.isfinite(values).all():
            raise InvalidInput(f"sample {index} of {origin} holds infinity or NaN")
        return values

    return [partial(read, index) for index in range(len(samples))]


def npy_sources(path: Path, port: Input, is_mapped: bool) -> list[Source]:
    try:
        array = np.load(path, mmap_mode="r" if is_mapped else None, allow_pickle=False)
    except OSError as error:
        raise InvalidInput(f"cannot read {shown(str(path))}: {error.strerror}") from error
    except (ValueError, EOFError):
        array = None
    if not isinstance(array, np.ndarray):
        raise InvalidInput(f"{shown(str(path))} is not a .npy file of numbers")
    return array_sources(array, shown(str(path)), port)


def image_source(path: Path, port: Input, pixels: Pixels) -> Source:
    """The image's middle, at the input's size."""
    if len(port.shape) != 4 or port.shape[0] != 1 or not {port.shape[1], port.shape[3]} & {1, 3}:
        raise InvalidInput(f"{port} is not one image of 1 or 3 channels; give .npy files")
    if 0 in port.shape:
        raise InvalidInput(f"{port} has free axes; fix them with --shape")
    is_planar = port.shape[1] in (1, 3)
    channels, height, width = port.shape[1:] if is_planar else (port.shape[3], *port.shape[1:3])
    if not {len(pixels.mean), len(pixels.std)} <= {1, channels} or 0 in pixels.std:
        raise InvalidInput(
            f"--mean and --std take one number, or one for each channel of {port}; no --std is 0"
        )
    if port.dtype not in (np.float32, np.uint8):
        raise InvalidInput(f"{port} takes {port.dtype}; images are for float32 and uint8")

    def read() -> NDArray[Any]:
        try:
            with Image.open(path) as file:
                upright = ImageOps.exif_transpose(file)
                if upright.mode.startswith("I;16"):  # converting would clip it
                    upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
                image = ImageOps.fit(upright.convert("RGB" if channels == 3 else "L"), (width, height))
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise InvalidInput(f"cannot read the image {shown(str(path))}: {shown(str(error))}") from error
        values = np.asarray(image).reshape(1, height, width, channels)
        if port.dtype == np.float32:
            values = (values / 255 - np.array(pixels.mean)) / np.array(pixels.std)
        values = values[..., ::-1] if pixels.bgr else values
        return np.ascontiguousarray(values.transpose(0, 3, 1, 2) if is_planar else values, port.dtype)

    return read


def sources_of(data: PathLike | NDArray[Any], port: Input, pixels: Pixels) -> list[Source]:
    if isinstance(data, np.ndarray):
        return array_sources(data, "the array", port)
    if not Path(data).is_dir():
        return npy_sources(Path(data), port, is_mapped=True)
    sources: list[Source] = []
    for path in sorted(Path(data).rglob("*"), key=Path.as_posix):
        if path.name.startswith(".") or not path.is_file():
            continue
        if path.suffix.lower() == ".npy":
            sources += npy_sources(path, port, is_mapped=False)  # each map would hold a file open
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            sources.append(image_source(path, port, pixels))
    if not sources:
        raise InvalidInput(f"{shown(os.fspath(data))} has no .npy files and no images")
    return sources


def samples_of(data: Sequence[PathLike | NDArray[Any]], inputs: list[Input], pixels: Pixels) -> Samples:
    """Fixes the inputs' free axes."""
    if len(data) != len(inputs):
        names = ", ".join(f"'{shown(port.name)}'" for port in inputs)
        raise InvalidInput(f"--calibration takes a file or a folder for each input, in order: {names}")
    columns = [sources_of(item, port, pixels) for item, port in zip(data, inputs, strict=True)]
    if len({len(column) for column in columns}) > 1:
        counts = ", ".join(str(len(column)) for column in columns)
        raise InvalidInput(f"the inputs have unequal numbers of samples: {counts}")
    names_in_order = [port.name for port in inputs]
    return Samples([dict(zip(names_in_order, row, strict=True)) for row in zip(*columns, strict=True)])
