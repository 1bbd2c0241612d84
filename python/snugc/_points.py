"""One point of a sweep: what it is, and how it is measured."""

import hashlib
import json
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

from snugc import _core
from snugc._errors import DoesNotFit, Error
from snugc._models import analyze, explore

Cell: TypeAlias = str | int | float | bool | None
Row: TypeAlias = dict[str, Cell]

# What the Pareto front weighs, and then all that a row has.
PLAN_GOALS = ("ram_bytes", "estimated_cycles")
EXPLORE_GOALS = ("energy_pj", "latency_cycles", "area_mm2")
PLAN_FIGURES = (*PLAN_GOALS, "flash_bytes", "layerwise_bytes")
EXPLORE_FIGURES = ("energy_pj", "latency_cycles", "offchip_activation_bytes", "area_mm2")
FILE_OPTIONS = ("model", "front_end", "target", "accelerator", "mapping")


# A point that ends so says nothing of its options, and is tried again by the next call.
PASSING_STATUSES = ("crashed", "mismatched")


@dataclass(frozen=True)
class Point:
    options: Mapping[str, Any]  # with "model"; a name with a dot is a figure of the hardware
    digests: Mapping[str, str]  # of the files that they name, and of the model's data, by path
    version: str = _core.version

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the result."""
        text = json.dumps([self.version, self.options, self.digests], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()


@cache
def digest_of_version(path: str, *_stamp: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(path: str) -> str:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            return ""
        return digest_of_version(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return ""  # a built-in target, or a file whose point will report it


def data_paths(model: str) -> list[str]:
    try:
        return _core.data_paths(model)
    except Error:
        return []  # its point will report it


def mismatch(point: Point) -> Row | None:
    """A worker may have a disk of its own, and a file may be saved again during a sweep."""
    if point.version != _core.version:
        return failure("mismatched", f"its worker has snugc {_core.version}, not {point.version}")
    for path, digest in point.digests.items():
        if (found := digest_of(path)) != digest:
            return failure("mismatched", f"its worker finds {'another' if found else 'no'} file at {path}")
    return None


def failure(status: str, message: str) -> Row:
    return {"status": status, "message": message}


def measure(point: Point) -> Row:
    if refusal := mismatch(point):
        return refusal
    row = figures_of(point)
    return mismatch(point) or row


def figures_of(point: Point) -> Row:
    options = {name: value for name, value in point.options.items() if "." not in name}
    changes = {name: value for name, value in point.options.items() if "." in name}
    if changes:
        options["set"] = {**options.get("set", {}), **changes}
    model = options.pop("model")
    try:
        if "accelerator" in options:
            exploration = explore(model, **{"jobs": 1, **options})
            return {"status": "ok", **{name: getattr(exploration, name) for name in EXPLORE_FIGURES}}
        report = analyze(model, **options)
        return {"status": "ok", **{name: getattr(report, name) for name in PLAN_FIGURES}}
    except DoesNotFit as error:
        return failure("does not fit", str(error).splitlines()[0])
    except Error as error:
        return failure("failed", str(error))
    except MemoryError:
        return failure("crashed", "out of memory")
