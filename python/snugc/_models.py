"""The commands that take a model. Each lets other threads run meanwhile."""

import io
import os
import tempfile
from pathlib import Path
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from snugc import _core
from snugc._errors import InvalidInput
from snugc._options import CompileOptions, ExploreOptions, PathLike, PlanOptions, settings_of
from snugc._results import Exploration, Report

Model: TypeAlias = PathLike | bytes | bytearray | memoryview


def source_of(model: Model) -> tuple[str, bytes | None]:
    if isinstance(model, bytes | bytearray | memoryview):
        return "model", bytes(model)
    return os.fspath(model), None


def analyze(model: Model, **options: Unpack[PlanOptions]) -> Report:
    """Plans a .tflite or .onnx model, given as a path or as its bytes, and writes nothing."""
    path, content = source_of(model)
    planned = _core.plan(path, content, None, settings_of(options))
    return Report(planned, planned.json(False), Path(path).name)


def compile(
    model: Model, output: PathLike, *, name: str | None = None, **options: Unpack[CompileOptions]
) -> Report:
    """Writes the model as C in the folder `output`."""
    path, content = source_of(model)
    planned = _core.plan(path, content, name, settings_of(options))
    return Report(planned, planned.write(os.fspath(output)), Path(path).name)


def npy_of(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def run(
    model: Model,
    *inputs: NDArray[Any],
    executor: Literal["aot", "interpreter"] = "aot",
    **options: Unpack[PlanOptions],
) -> list[NDArray[Any]]:
    """Gives the outputs of the generated C: built here, or run under QEMU for a Cortex-M target.

    Each array has its input's type and shape. A further leading axis counts consecutive runs.
    """
    if executor not in ("aot", "interpreter"):
        raise InvalidInput(f"executor is 'aot' or 'interpreter', not {executor!r}")
    files = [npy_of(array) for array in inputs]
    outputs = _core.run(*source_of(model), files, executor == "interpreter", settings_of(options))
    return [np.load(io.BytesIO(output)) for output in outputs]


def explore(workload: Model, accelerator: PathLike, **options: Unpack[ExploreOptions]) -> Exploration:
    """Estimates a model, or ZigZag's workload YAML, on the accelerator in ZigZag's hardware YAML."""
    path, content = source_of(workload)
    settings = settings_of({"accelerator": accelerator, **options})
    if content is None:
        return Exploration(_core.explore(path, settings))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path)
        copy.write_bytes(content)
        return Exploration(_core.explore(str(copy), settings))
